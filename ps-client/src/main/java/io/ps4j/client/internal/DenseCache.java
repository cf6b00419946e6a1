package io.ps4j.client.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Answers the async mode's dense pulls from a copy that is renewed in the background. */
final class DenseCache {
  /** Bounds the staleness for a worker that seldom pushes. */
  private static final long MAX_AGE_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** What was so when a fetch began: the time, and this worker's pushes queued and ended. */
  private record Fetch(long nanos, long queued, long ended, CompletableFuture<DenseCopy> copy) {}

  private final Calls calls;
  private final DenseTransfers table;
  private final MergeQueue pushes;
  private final Merging settings;
  private @Nullable Fetch current;
  private @Nullable Fetch next;
  private @Nullable DenseCopy spare;

  /** A copy is no good if it was begun before this time, or before this many pushes had ended. */
  private volatile long notBeforeNanos = System.nanoTime();

  private volatile long notBeforeEnded;

  DenseCache(Calls calls, DenseTransfers table, MergeQueue pushes, Merging settings) {
    this.calls = calls;
    this.table = table;
    this.pushes = pushes;
    this.settings = settings;
  }

  /** Later pulls will have all that is queued now, once that has been applied. */
  void expire() {
    notBeforeEnded = pushes.queued();
    notBeforeNanos = System.nanoTime();
  }

  synchronized void pull(Regions into) {
    table.checkTarget(into);
    Fetch ahead = next;
    if (ahead != null && (ahead.copy.isDone() || !isFresh(current))) {
      next = null;
      if (ahead.copy.handle((copy, failure) -> failure == null).join()) {
        use(ahead); // a failure shows in the next fetch that is waited for
      }
    }
    Fetch fetch = current;
    if (fetch == null || !isFresh(fetch)) {
      fetch = begin(steps -> CompletableFuture.completedFuture(steps.get()));
      use(fetch);
    } else if (next == null && isAgeing(fetch)) {
      next = begin(calls::startReadingSteps);
    }
    fetch.copy.join().writeTo(into);
  }

  private boolean isFresh(@Nullable Fetch fetch) {
    return fetch != null
        && pushes.queued() - fetch.queued < settings.pullDenseLimit()
        && System.nanoTime() - fetch.nanos < MAX_AGE_NANOS
        && fetch.nanos - notBeforeNanos > 0
        && fetch.ended >= Math.max(notBeforeEnded, pushes.acknowledged());
  }

  private boolean isAgeing(Fetch fetch) {
    return pushes.ended() > fetch.ended
        || 2 * (pushes.queued() - fetch.queued) >= settings.pullDenseLimit()
        || System.nanoTime() - fetch.nanos >= settings.dense().interval().toNanos();
  }

  private Fetch begin(Function<Supplier<DenseCopy>, CompletableFuture<DenseCopy>> runner) {
    DenseCopy target = spare != null ? spare : new DenseCopy(table.ref());
    spare = null;
    return new Fetch(
        System.nanoTime(),
        pushes.queued(),
        pushes.ended(),
        runner.apply(() -> calls.run(table.pull(target.regions()).then(() -> target))));
  }

  private void use(Fetch fetch) {
    spare = current == null ? null : current.copy.join();
    current = fetch;
  }
}
