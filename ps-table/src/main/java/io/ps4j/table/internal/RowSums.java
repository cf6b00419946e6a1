package io.ps4j.table.internal;

import io.ps4j.table.SparseSpec;
import java.util.Arrays;

/** Sums pushed rows by key, in the order in which they are added. Not thread-safe. */
public final class RowSums {
  private final int width;

  /** A CTR push starts with its slot, which is not summed, and its counts, which are not scaled. */
  private final int firstSummed;

  private final int firstGradient;
  private final KeyIndex index = new KeyIndex();
  private long[] keys = new long[0];
  private float[] sums = new float[0];
  private int count;

  public RowSums(SparseSpec spec) {
    width = spec.pushDim();
    firstSummed = spec.ctr().isPresent() ? 1 : 0;
    firstGradient = width - spec.dim();
  }

  /** Adds {@code rows} finite rows. A sum that would overflow stays at the largest float. */
  public void add(long[] moreKeys, float[] values, int rows) {
    reserve((long) count + rows);
    for (int i = 0; i < rows; i++) {
      int row = index.find(moreKeys[i]);
      if (row == KeyIndex.ABSENT) {
        index.add(moreKeys[i], count);
        keys[count] = moreKeys[i];
        System.arraycopy(values, i * width, sums, count++ * width, width);
      } else {
        Floats.add(
            sums, row * width + firstSummed, values, i * width + firstSummed, width - firstSummed);
      }
    }
  }

  /** Turns the gradients into means over this many contributions. */
  public void divideBy(int contributions) {
    for (int row = 0; row < count; row++) {
      Floats.divide(sums, row * width + firstGradient, (row + 1) * width, contributions);
    }
  }

  /** The number of distinct keys. */
  public int count() {
    return count;
  }

  /** In the order of their first coming. Like {@link #sums}, its own array, and perhaps longer. */
  public long[] keys() {
    return keys;
  }

  public float[] sums() {
    return sums;
  }

  private void reserve(long rows) {
    long most = (Integer.MAX_VALUE - 8L) / width;
    if (rows > most) {
      throw new IllegalArgumentException(
          "%d rows of %d floats are more than can wait to be sent".formatted(rows, width));
    }
    if (rows > keys.length) {
      int room = (int) Math.min(most, Math.max(rows, 2L * keys.length));
      sums = Arrays.copyOf(sums, room * width);
      keys = Arrays.copyOf(keys, room);
    }
  }
}
