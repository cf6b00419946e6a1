package io.ps4j.server.internal;

import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;

/** Has long work rest between its steps while calls want the cores. One thread uses it. */
final class Pace {
  private static final long STINT_NANOS = TimeUnit.MILLISECONDS.toNanos(8);
  private static final long LONGEST_REST_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private final int restPerWork;
  private final LongSupplier nanoClock;
  private final LongConsumer rest;
  private long stintBegunNanos;
  private boolean sawCalls;

  /** It rests {@code restPerWork} times as long as it has worked. */
  Pace(int restPerWork, LongSupplier nanoClock, LongConsumer rest) {
    this.restPerWork = restPerWork;
    this.nanoClock = nanoClock;
    this.rest = rest;
    stintBegunNanos = nanoClock.getAsLong();
  }

  /** The caller holds no shard's lock. */
  void afterStep(boolean callsCame) {
    sawCalls |= callsCame;
    long workedNanos = nanoClock.getAsLong() - stintBegunNanos;
    if (workedNanos >= STINT_NANOS) {
      if (sawCalls) {
        rest.accept(Math.min(LONGEST_REST_NANOS, restPerWork * workedNanos));
      }
      sawCalls = false;
      stintBegunNanos = nanoClock.getAsLong();
    }
  }
}
