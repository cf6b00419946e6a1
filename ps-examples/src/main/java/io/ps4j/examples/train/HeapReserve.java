package io.ps4j.examples.train;

import java.lang.ref.SoftReference;

/**
 * Stops training while there is still memory to stop with. Embedded servers grow in the trainer's
 * heap, and once that is full, no thread can even report it. The JVM frees a soft reference first.
 */
final class HeapReserve {
  private final Runtime runtime = Runtime.getRuntime();
  private final int bytes = (int) Math.min(16 << 20, runtime.maxMemory() / 12);
  private SoftReference<byte[]> reserve = new SoftReference<>(new byte[bytes]);

  void check() {
    if (reserve.get() != null) {
      return;
    }
    // A soft reference may also be freed for lying idle.
    System.gc();
    if (runtime.maxMemory() - runtime.totalMemory() + runtime.freeMemory() < 3L * bytes) {
      throw TrainingException.heapFull();
    }
    reserve = new SoftReference<>(new byte[bytes]);
  }
}
