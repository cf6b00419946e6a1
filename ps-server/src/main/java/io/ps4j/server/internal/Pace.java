package io.ps4j.server.internal;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;

/** Has long work rest between its steps while calls want the cores. One thread uses it. */
final class Pace {
  private static final long STINT_NANOS = TimeUnit.MILLISECONDS.toNanos(8);
  private static final long LONGEST_REST_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private final int restPerWork;
  private final LongSupplier calls;
  private final LongSupplier nanoClock;
  private final LongConsumer rest;
  private long stintBegunNanos;
  private long callsSeen;

  /** It rests {@code restPerWork} times as long as it has worked, if the calls' count has risen. */
  Pace(int restPerWork, LongSupplier calls, LongSupplier nanoClock, LongConsumer rest) {
    this.restPerWork = restPerWork;
    this.calls = calls;
    this.nanoClock = nanoClock;
    this.rest = rest;
    stintBegunNanos = nanoClock.getAsLong();
    callsSeen = calls.getAsLong();
  }

  static Pace forCallsTo(List<Shard> shards, int restPerWork) {
    return inRealTime(restPerWork, () -> shards.stream().mapToLong(Shard::calls).sum());
  }

  /** For work that cannot see the calls which it holds up. */
  static Pace always(int restPerWork) {
    return inRealTime(restPerWork, new AtomicLong()::incrementAndGet);
  }

  /** The caller holds no shard's lock. */
  void afterStep() {
    long workedNanos = nanoClock.getAsLong() - stintBegunNanos;
    if (workedNanos >= STINT_NANOS) {
      long before = callsSeen;
      callsSeen = calls.getAsLong();
      if (callsSeen > before) {
        rest.accept(Math.min(LONGEST_REST_NANOS, restPerWork * workedNanos));
      }
      stintBegunNanos = nanoClock.getAsLong();
    }
  }

  private static Pace inRealTime(int restPerWork, LongSupplier calls) {
    return new Pace(restPerWork, calls, System::nanoTime, LockSupport::parkNanos);
  }
}
