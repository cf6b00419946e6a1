package io.ps4j.client.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Short waits, between which a call looks whether it should go on. An interrupt fails it. */
final class Waits {
  private static final long LOOK_UP_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  private Waits() {}

  /** Whether the future has ended by then, in any way. */
  static boolean until(String name, Future<?> future, long deadlineNanos) {
    try {
      future.get(deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
      return true;
    } catch (ExecutionException failed) {
      return true;
    } catch (TimeoutException notYet) {
      return false;
    } catch (InterruptedException interrupt) {
      throw Call.interrupted(name);
    }
  }

  /** As {@link #until}, but only until it is time to look up. */
  static boolean briefly(String name, Future<?> future) {
    return until(name, future, System.nanoTime() + LOOK_UP_NANOS);
  }

  static void pause(String name, long nanos) {
    try {
      TimeUnit.NANOSECONDS.sleep(nanos);
    } catch (InterruptedException interrupt) {
      throw Call.interrupted(name);
    }
  }

  static boolean isPast(long deadlineNanos) {
    return System.nanoTime() - deadlineNanos >= 0;
  }

  /** The result of a future that has ended, or its own exception. */
  static <T> T outcome(CompletableFuture<T> ended) {
    try {
      return ended.join();
    } catch (CompletionException wrapped) {
      throw wrapped.getCause() instanceof RuntimeException cause ? cause : wrapped;
    }
  }
}
