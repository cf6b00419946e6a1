package io.ps4j.server.internal;

import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;

/** Has long work rest for a third of its time while calls want the cores. One thread uses it. */
final class Pace {
  private static final long STINT_NANOS = TimeUnit.MILLISECONDS.toNanos(8);

  private final LongSupplier nanoClock;
  private final LongConsumer rest;
  private long stintBegunNanos;
  private boolean sawCalls;

  Pace(LongSupplier nanoClock, LongConsumer rest) {
    this.nanoClock = nanoClock;
    this.rest = rest;
    stintBegunNanos = nanoClock.getAsLong();
  }

  /** The caller holds no lock. */
  void afterStep(boolean callsCame) {
    sawCalls |= callsCame;
    if (nanoClock.getAsLong() - stintBegunNanos >= STINT_NANOS) {
      if (sawCalls) {
        rest.accept(STINT_NANOS / 2);
      }
      sawCalls = false;
      stintBegunNanos = nanoClock.getAsLong();
    }
  }
}
