package io.ps4j.examples.reader;

import java.util.Arrays;

/**
 * Counts distinct values in bounded memory by keeping the smallest of their hashes: exactly up to
 * 1,024 values, and to about 3% beyond.
 */
final class DistinctCounter {
  private static final int KEPT = 1024;

  private long[] smallest = new long[4];
  private int size;

  /** Adds a value by its well-mixed hash. */
  void add(long hash) {
    long positive = hash >>> 1;
    if (size == KEPT && positive >= smallest[KEPT - 1]) {
      return;
    }
    int at = -Arrays.binarySearch(smallest, 0, size, positive) - 1;
    if (at < 0) {
      return;
    }
    if (size == smallest.length && size < KEPT) {
      smallest = Arrays.copyOf(smallest, 2 * size);
    }
    size = Math.min(size + 1, KEPT);
    System.arraycopy(smallest, at, smallest, at + 1, size - at - 1);
    smallest[at] = positive;
  }

  double count() {
    return size < KEPT ? size : (KEPT - 1) * (0x1p63 / smallest[KEPT - 1]);
  }
}
