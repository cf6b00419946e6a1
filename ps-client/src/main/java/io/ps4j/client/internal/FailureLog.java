package io.ps4j.client.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The async changes that have failed. The next flush reports each, and so does the next flush of
 * the thread that made the call, which would otherwise take its own push for applied. Thread-safe.
 */
final class FailureLog {
  /** More would only repeat the same trouble, and fill the heap of a caller that never flushes. */
  private static final int MAX_FOR_A_THREAD = 16;

  private static final class Failure {
    final RuntimeException cause;
    final CallFuture<?> future;
    boolean reported;

    Failure(RuntimeException cause, CallFuture<?> future) {
      this.cause = cause;
      this.future = future;
    }
  }

  private final List<Failure> failures = new ArrayList<>();

  synchronized void add(RuntimeException cause, CallFuture<?> future) {
    List<Failure> alike =
        failures.stream().filter(kept -> ownerOf(kept.future) == ownerOf(future)).toList();
    if (alike.size() >= MAX_FOR_A_THREAD) {
      // Close reports only what nobody has seen, so that kind is dropped last.
      failures.remove(
          alike.stream()
              .skip(1)
              .filter(kept -> kept.reported || kept.future.isWatched())
              .findFirst()
              .orElse(alike.get(alike.size() - 1)));
    }
    failures.add(new Failure(cause, future));
  }

  /** Throws the first failure that is news to the thread, with the others attached. */
  void reportTo(Thread flusher) {
    report(failure -> !failure.reported || ownerOf(failure.future) == flusher, flusher);
  }

  void reportUnseen() {
    report(failure -> !failure.reported && !failure.future.isWatched(), Thread.currentThread());
  }

  private void report(Predicate<Failure> due, Thread reader) {
    List<RuntimeException> causes;
    synchronized (this) {
      causes = failures.stream().filter(due).map(failure -> failure.cause).distinct().toList();
      failures.forEach(failure -> failure.reported = true);
      failures.removeIf(
          failure -> ownerOf(failure.future) == null || ownerOf(failure.future) == reader);
    }
    if (!causes.isEmpty()) {
      causes.stream().skip(1).forEach(causes.get(0)::addSuppressed);
      throw causes.get(0);
    }
  }

  /** The thread that made the call, if it may yet flush. */
  private static @Nullable Thread ownerOf(CallFuture<?> future) {
    return future.caller.isAlive() && !Threads.isOwn(future.caller) ? future.caller : null;
  }
}
