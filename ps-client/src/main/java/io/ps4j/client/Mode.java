package io.ps4j.client;

import static io.ps4j.client.internal.Arguments.require;

import io.ps4j.client.internal.Merging;
import io.ps4j.client.internal.ModeSettings;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * When a worker's pushes reach the servers, and what {@link PsClient#step()} waits for. Immutable:
 * each {@code with} method returns a copy, and throws {@link IllegalArgumentException} for a value
 * out of range or a setting that this mode does not have.
 *
 * <p>A loop of pull, push and step runs unchanged in every mode. In async, half-async and geo mode,
 * a call that changes a table other than by a push waits for the earlier pushes before it starts,
 * also if it is an async one.
 */
public final class Mode {
  final ModeSettings settings;

  private Mode(ModeSettings settings) {
    this.settings = settings;
  }

  /** Each push goes out at once, unmerged, and a step only flushes. This is the default. */
  public static Mode direct() {
    return new Mode(new ModeSettings.Direct());
  }

  /**
   * Paddle's async mode. A push returns once it is queued; its future, or a flush, tells when it
   * has been applied, and a later step reports its failure. Each table's pushes are summed in
   * batches, and a row takes one step a batch. A blocking dense pull reads a copy that is renewed
   * in the background. No worker waits for another.
   */
  public static Mode async() {
    return new Mode(Merging.DEFAULTS);
  }

  /**
   * The threads that share a client step together: their pushes are summed, and the last to call
   * {@code step} sends them. A step waits for each thread that has pushed in the round, or for
   * {@link #withThreads}. No worker waits for another.
   */
  public static Mode halfAsync() {
    return new Mode(new ModeSettings.HalfAsync(0, false));
  }

  /**
   * A push only stages its gradients. Once every worker that has not left has called {@code step},
   * the servers sum the round's gradients in rank order and take one step, and the calls return.
   * The same workers and batches give the same bits on any number of servers.
   */
  public static Mode sync() {
    return new Mode(new ModeSettings.Sync(false));
  }

  /**
   * Each push goes out at once, and a step returns only when it leaves this worker at most {@code
   * steps} ahead of the slowest. With 0, each step is a barrier.
   */
  public static Mode boundedStaleness(int steps) {
    require(steps >= 0, "staleness must not be negative", steps);
    return new Mode(new ModeSettings.BoundedStaleness(steps));
  }

  /**
   * Each worker runs the optimizer on a local copy of the rows that it uses, and at every {@code
   * steps}th step sends its changes and fetches the others'. A flush sends all that is left, and
   * later pulls fetch afresh. It is for tables without CTR rows or admission, and no worker waits
   * for another.
   */
  public static Mode geo(int steps) {
    require(steps >= 1, "geo needs at least 1 step between exchanges", steps);
    return new Mode(new ModeSettings.Geo(steps, false));
  }

  /**
   * Takes a mean instead of a sum, which is the default: over a round's workers in sync mode, its
   * threads in half-async, a batch's pushes in async, and the workers' changes in geo.
   */
  public Mode withMean(boolean mean) {
    if (settings instanceof Merging merging) {
      return new Mode(merging.withMean(mean));
    } else if (settings instanceof ModeSettings.HalfAsync half) {
      return new Mode(new ModeSettings.HalfAsync(half.threads(), mean));
    } else if (settings instanceof ModeSettings.Geo geo) {
      return new Mode(new ModeSettings.Geo(geo.steps(), mean));
    }
    as(ModeSettings.Sync.class, "a mean");
    return new Mode(new ModeSettings.Sync(mean));
  }

  /**
   * For async: a sparse batch leaves when it has {@code limit} pushes, or when its first has waited
   * {@code interval}. The defaults are 12 and 10 ms. An interval above the client's timeout counts
   * as that.
   */
  public Mode withSparseMerging(int limit, Duration interval) {
    Merging merging = as(Merging.class, "merging");
    return new Mode(merging.withBatches(batches(limit, interval), merging.dense()));
  }

  /** For async: as {@link #withSparseMerging}, for dense tables. */
  public Mode withDenseMerging(int limit, Duration interval) {
    Merging merging = as(Merging.class, "merging");
    return new Mode(merging.withBatches(merging.sparse(), batches(limit, interval)));
  }

  /** For async: a push waits while its table has this many queued. The default is 13. */
  public Mode withMaxQueuedCalls(int calls) {
    require(calls >= 1, "at least 1 call must be able to queue", calls);
    Merging merging = as(Merging.class, "queued calls");
    return new Mode(merging.withLimits(calls, merging.threads(), merging.pullDenseLimit()));
  }

  /** For async: how many tables can merge and send at once. The default is 6. */
  public Mode withMergeThreads(int threads) {
    require(threads >= 1, "merging needs at least 1 thread", threads);
    Merging merging = as(Merging.class, "merge threads");
    return new Mode(
        merging.withLimits(merging.maxQueuedCalls(), threads, merging.pullDenseLimit()));
  }

  /**
   * For async: a dense pull's copy is renewed at the latest after this many pushes to its table, a
   * second, a flush, or the end of an async push. The default is 12, and with 0 each pull goes to
   * the servers.
   */
  public Mode withPullDenseLimit(int pushes) {
    require(pushes >= 0, "the limit must not be negative", pushes);
    Merging merging = as(Merging.class, "dense pulls");
    return new Mode(merging.withLimits(merging.maxQueuedCalls(), merging.threads(), pushes));
  }

  /**
   * For half-async: a step waits for this many threads, less those that have ended or called {@link
   * PsClient#finishThread()}.
   */
  public Mode withThreads(int threads) {
    require(threads >= 1, "half-async needs at least 1 thread", threads);
    return new Mode(
        new ModeSettings.HalfAsync(threads, as(ModeSettings.HalfAsync.class, "threads").mean()));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Mode that && settings.equals(that.settings);
  }

  @Override
  public int hashCode() {
    return settings.hashCode();
  }

  @Override
  public String toString() {
    return settings.toString();
  }

  private <T extends ModeSettings> T as(Class<T> kind, String setting) {
    if (!kind.isInstance(settings)) {
      throw new IllegalArgumentException("the mode " + this + " has no setting for " + setting);
    }
    return kind.cast(settings);
  }

  private static Merging.Batches batches(int limit, Duration interval) {
    require(limit >= 1, "a batch needs at least 1 push", limit);
    require(
        !interval.isNegative() && interval.toDays() < 1,
        "the interval must be from 0 to under a day",
        interval);
    return new Merging.Batches(limit, interval);
  }
}
