package io.ps4j.table.internal;

import java.util.Arrays;

/** Rows on their way to or from a checkpoint. Made to be reused. */
public final class RowBlock {
  /** The two sets of keys in a sparse table. */
  public enum Plane {
    ROWS,

    /** Keys that await admission, each with one float: its count. */
    SIGHTINGS
  }

  /** The flag of a row whose key the checkpoint before also has. */
  public static final byte REPLACES = 1;

  /** The flag of a CTR row that is followed by its embedding. */
  public static final byte EXTENDED = 2;

  public Plane plane = Plane.ROWS;
  public int count;
  public long[] keys = new long[0];
  public long[] ages = new long[0];
  public byte[] flags = new byte[0];

  /** Row i has the floats from {@code starts[i]} up to {@code starts[i + 1]}. */
  public int[] starts = new int[1];

  public float[] floats = new float[0];

  /** Makes room for this much in all, and keeps the contents. */
  public void reserve(int rows, int floatCount) {
    if (keys.length < rows) {
      int room = Math.max(rows, 2 * keys.length);
      keys = Arrays.copyOf(keys, room);
      ages = Arrays.copyOf(ages, room);
      flags = Arrays.copyOf(flags, room);
      starts = Arrays.copyOf(starts, room + 1);
    }
    if (floats.length < floatCount) {
      floats = Arrays.copyOf(floats, Math.max(floatCount, 2 * floats.length));
    }
  }

  public int floatCount() {
    return starts[count];
  }

  /** Adds the row whose floats have been written at {@link #floatCount()}. */
  void add(long key, long age, int flag, int width) {
    keys[count] = key;
    ages[count] = age;
    flags[count] = (byte) flag;
    starts[count + 1] = starts[count] + width;
    count++;
  }
}
