package io.ps4j.cli.bench;

import java.util.Arrays;
import java.util.BitSet;
import java.util.SplittableRandom;

/** Batches of distinct, uniform, unsorted keys, drawn before timing and the same in every run. */
final class Batches {
  static final int COUNT = 1024;

  private final int[][] rows = new int[COUNT][];
  private final long[][] keys = new long[COUNT][];

  Batches(int tableRows, int keysPerBatch) {
    var random = new SplittableRandom(1);
    var taken = new BitSet(tableRows);
    for (int batch = 0; batch < COUNT; batch++) {
      int[] drawn = new int[keysPerBatch];
      for (int count = 0; count < keysPerBatch; ) {
        int row = random.nextInt(tableRows);
        if (!taken.get(row)) {
          taken.set(row);
          drawn[count++] = row;
        }
      }
      taken.clear();
      rows[batch] = drawn;
      keys[batch] = keysOf(drawn);
    }
  }

  static long bytes(int keysPerBatch) {
    return (long) COUNT * keysPerBatch * (Long.BYTES + Integer.BYTES);
  }

  /** Row i has the key splitmix64(i), which is the first number of this generator with seed i. */
  static long[] keysOf(int[] rows) {
    return Arrays.stream(rows).mapToLong(row -> new SplittableRandom(row).nextLong()).toArray();
  }

  int[] rows(int batch) {
    return rows[batch];
  }

  long[] keys(int batch) {
    return keys[batch];
  }
}
