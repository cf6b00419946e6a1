package io.ps4j.client.internal;

import io.ps4j.client.PsFullException;
import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.PushId;
import io.ps4j.proto.v1.PushName;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Keeps each source's pushes to a table in order. A shard passes over any push below the highest
 * that it has seen, so one that overtook another, or went on after a failed one, would lose that.
 * Thread-safe.
 */
final class NamedPushes {
  private record Source(long tableUid, String name) {}

  /**
   * A source's last push hands the next its gaps: the sequences that have failed and not been
   * repeated. A source with none is forgotten.
   */
  private final Map<Source, CompletableFuture<NavigableSet<Long>>> last = new ConcurrentHashMap<>();

  /** The same push under this name. Once the source's earlier ones have ended it runs the step. */
  Operation<Void> inTurn(TableRef table, PushId id, Operation<Void> push, Runnable firstStep) {
    var name = PushName.newBuilder().setSource(id.source()).setSequence(id.sequence()).build();
    var source = new Source(table.uid(), id.source());
    return push.marked(message -> message.setPushName(name))
        .withPrelude(
            call -> {
              takeTurn(source, id.sequence(), call);
              firstStep.run();
            });
  }

  /** The servers are about to forget these sources of the table, or with null of every table. */
  void forget(@Nullable TableRef table, String prefix) {
    last.keySet()
        .removeIf(
            one -> (table == null || one.tableUid == table.uid()) && one.name.startsWith(prefix));
  }

  private void takeTurn(Source source, long sequence, Call call) {
    var mine = new CompletableFuture<NavigableSet<Long>>();
    var before = last.put(source, mine);
    CompletableFuture<NavigableSet<Long>> earlier =
        before != null ? before : CompletableFuture.completedFuture(new TreeSet<>());
    CompletableFuture<?> unused =
        call.settled.thenAcceptBoth(
            earlier,
            (ended, gaps) -> {
              if (isApplied(call)) {
                gaps.remove(sequence);
              } else {
                gaps.add(sequence);
              }
              if (gaps.isEmpty()) {
                last.remove(source, mine);
              }
              mine.complete(gaps);
            });
    NavigableSet<Long> gaps = await(earlier, call);
    if (gaps.lower(sequence) != null) {
      throw new PsInvalidCallException(
          "%s was not sent: push %d of source %s has failed; repeat the pushes from there to %d"
              .formatted(call.name, gaps.first(), source.name, sequence));
    }
  }

  /** One that only left keys out has been applied everywhere, and a repeat would not mend it. */
  private static boolean isApplied(Call call) {
    RuntimeException failure = call.failure();
    return failure == null || (failure instanceof PsFullException full && full.keys().length > 0);
  }

  /** The earlier push ends by its own deadline, which comes before this one's. */
  private static <T> T await(CompletableFuture<T> earlier, Call call) {
    try {
      return earlier.get();
    } catch (InterruptedException interrupt) {
      throw Call.interrupted(call.name);
    } catch (ExecutionException impossible) {
      throw new AssertionError(impossible);
    }
  }
}
