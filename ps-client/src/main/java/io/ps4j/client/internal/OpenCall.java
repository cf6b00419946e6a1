package io.ps4j.client.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/** A call as those who wait for it see it: flush, stop and close. Thread-safe. */
final class OpenCall {
  /** It takes several round trips, each of which is a call of its own. */
  final boolean hasSteps;

  /** It waits for a handler in another worker. */
  final boolean isMessage;

  private final @Nullable CompletableFuture<?> future;
  private final CountDownLatch ending = new CountDownLatch(1);

  /** A blocking call has no future. */
  OpenCall(boolean hasSteps, @Nullable CompletableFuture<?> future) {
    this(hasSteps, false, future);
  }

  OpenCall(boolean hasSteps, boolean isMessage, @Nullable CompletableFuture<?> future) {
    this.isMessage = isMessage;
    this.hasSteps = hasSteps;
    this.future = future;
  }

  /** The caller must complete the future next. */
  void end() {
    ending.countDown();
  }

  /** For a call that was refused, but that a waiter may already have seen. */
  void abandon() {
    if (future != null) {
      future.cancel(false);
    }
    end();
  }

  /** Needs no timeout of its own: the lanes fail every request at its call's deadline. */
  @SuppressWarnings("ThreadPriorityCheck") // waking this thread may have displaced the other one
  void await() {
    try {
      ending.await();
    } catch (InterruptedException interrupt) {
      throw Call.interrupted("the wait for the calls in flight");
    }
    // The future is a few instructions from done. To complete or join it here would run the user's
    // callbacks on this thread, and they may block.
    while (future != null && !future.isDone()) {
      Thread.yield();
    }
  }
}
