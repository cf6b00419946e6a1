package io.ps4j.table.internal;

/** The keys of one request, grouped by shard, with a row of floats for each. Made to be reused. */
public final class RowBatch {
  public long[] keys = new long[0];

  /** The row of {@code keys[i]} starts at {@code values[places[i] * dim]}. */
  public int[] places = new int[0];

  public float[] values = new float[0];

  /** Where a store has found each key. */
  int[] rows = new int[0];

  /** Makes room, and may forget the contents. */
  public void reserve(int keyCount, int floatCount) {
    if (rows.length < keyCount) {
      keys = new long[keyCount];
      places = new int[keyCount];
      rows = new int[keyCount];
    }
    if (values.length < floatCount) {
      values = new float[floatCount];
    }
  }
}
