package io.ps4j.client.internal;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Runs async steps and collectives in the order of their calls, which all workers must share.
 * Thread-safe.
 */
final class Turns {
  private record Failure(RuntimeException cause, CallFuture<?> future) {}

  /** Apart from the user's future, so that a callback on that cannot hold up the next turn. */
  private CompletableFuture<?> lastOver = CompletableFuture.allOf();

  private Runnable awaitLast = () -> {};
  private @Nullable Failure failure;

  synchronized CompletableFuture<Void> start(Runnable steps) {
    var future = new CallFuture<Void>();
    var call = new OpenCall(true, future);
    var over = new CompletableFuture<Boolean>();
    CompletableFuture<?> unused =
        lastOver.thenRunAsync(() -> take(steps, over, call, future), Threads.CALLBACKS);
    lastOver = over;
    awaitLast = call::await;
    return future;
  }

  /** What waits for every turn that has been started by now. */
  synchronized Runnable last() {
    return awaitLast;
  }

  /** Throws it once. One that the user has seen may since have been mended by another call. */
  synchronized void reportUnseenFailure() {
    Failure kept = failure;
    failure = null;
    if (kept != null && !kept.future.isWatched()) {
      throw kept.cause;
    }
  }

  private void take(
      Runnable steps, CompletableFuture<Boolean> over, OpenCall call, CallFuture<Void> future) {
    Throwable thrown = null;
    try {
      steps.run();
    } catch (RuntimeException cause) {
      keep(new Failure(cause, future));
      thrown = cause;
    } catch (Error fatal) {
      thrown = fatal;
    }
    over.complete(true);
    call.end();
    if (thrown == null) {
      future.complete(null);
    } else {
      future.completeExceptionally(thrown);
    }
  }

  private synchronized void keep(Failure next) {
    if (failure == null || failure.future.isWatched()) {
      failure = next;
    }
  }
}
