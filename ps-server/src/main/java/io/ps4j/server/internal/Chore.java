package io.ps4j.server.internal;

import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Work on a thread of its own, which runs when woken, and again until it is done. Thread-safe. */
final class Chore {
  static final long RETRY_MILLIS = 50;

  private static final Logger LOG = LoggerFactory.getLogger(Chore.class);

  private final ScheduledThreadPoolExecutor thread;
  private final BooleanSupplier work;
  private final AtomicBoolean due = new AtomicBoolean();

  /** The work returns true, or throws, if there may be more to do. */
  Chore(String threadName, BooleanSupplier work) {
    thread = Daemons.timer(threadName);
    this.work = work;
  }

  void wake() {
    wakeIn(0);
  }

  void close() {
    thread.shutdown();
  }

  private void wakeIn(long millis) {
    if (due.compareAndSet(false, true)) {
      Future<?> unused = thread.schedule(this::run, millis, TimeUnit.MILLISECONDS);
    }
  }

  private void run() {
    due.set(false);
    try {
      if (!work.getAsBoolean()) {
        return;
      }
    } catch (RuntimeException | OutOfMemoryError failure) {
      LOG.debug("will try again: {}", Refusal.of(failure).getMessage());
    }
    wakeIn(RETRY_MILLIS);
  }
}
