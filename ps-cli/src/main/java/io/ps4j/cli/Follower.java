package io.ps4j.cli;

import io.ps4j.client.LoadResult;
import io.ps4j.client.PsException;
import io.ps4j.client.PsFullException;
import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.PsUnreachableException;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The loop of {@code load --follow}: it outlives failures that pass, and ends on the others. */
final class Follower {
  /** A checkpoint that was pruned under a load is not tried again, but a damaged one is. */
  private static final int SAME_FAILURE_TRIES = 5;

  /** Gives a failure time to pass, however often the follower looks otherwise. */
  private static final long SHORTEST_RETRY_MILLIS = 250;

  private final String directory;
  private final Supplier<LoadResult> load;
  private final Consumer<LoadResult> results;
  private final Consumer<String> notes;

  /** What the user was last told, so that nothing is said twice in a row. */
  private String said = "";

  private int sameFailures;

  Follower(
      String directory,
      Supplier<LoadResult> load,
      Consumer<LoadResult> results,
      Consumer<String> notes) {
    this.directory = directory;
    this.load = load;
    this.results = results;
    this.notes = notes;
  }

  /** Ends only by throwing. */
  void run(Duration every) throws InterruptedException {
    while (true) {
      Thread.sleep(look() ? every.toMillis() : Math.max(every.toMillis(), SHORTEST_RETRY_MILLIS));
    }
  }

  /** Loads once. Returns false after a failure that may pass, and throws any other. */
  boolean look() {
    try {
      report(load.get());
      return true;
    } catch (PsInvalidCallException | PsFullException lasting) {
      throw lasting;
    } catch (PsUnreachableException | PsTimeoutException serverAway) {
      say(retrying(serverAway));
    } catch (PsException failure) {
      say(retrying(failure));
      if (++sameFailures == SAME_FAILURE_TRIES) {
        throw failure;
      }
    }
    return false;
  }

  private void report(LoadResult result) {
    String upToDate = "the tables are those of " + result.checkpoint();
    if (result.changed()) {
      results.accept(result);
      said = upToDate;
    } else {
      say(result.checkpoint().isEmpty() ? "waiting for a checkpoint in " + directory : upToDate);
    }
  }

  private void say(String note) {
    if (!note.equals(said)) {
      notes.accept(note);
      said = note;
      sameFailures = 0;
    }
  }

  private static String retrying(PsException failure) {
    return failure.getMessage() + "; trying again";
  }
}
