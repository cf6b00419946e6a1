package io.ps4j.examples.train;

import java.lang.ref.SoftReference;

/**
 * Stops training while there is still memory to stop with. Embedded servers grow in the trainer's
 * heap, and once that is full, no thread can even report it. The JVM frees a soft reference first.
 */
final class HeapReserve {
  private static final int BYTES = (int) Math.min(16 << 20, Runtime.getRuntime().maxMemory() / 12);

  /** One for all the workers in this process. */
  private static SoftReference<byte[]> reserve = new SoftReference<>(new byte[BYTES]);

  private HeapReserve() {}

  static synchronized void check() {
    if (reserve.get() != null) {
      return;
    }
    // A soft reference may also be freed for lying idle.
    System.gc();
    Runtime runtime = Runtime.getRuntime();
    if (runtime.maxMemory() - runtime.totalMemory() + runtime.freeMemory() < 3L * BYTES) {
      throw TrainingException.heapFull();
    }
    reserve = new SoftReference<>(new byte[BYTES]);
  }
}
