package io.ps4j.examples.data;

import java.util.Arrays;

/**
 * A label and its features. A feature has a key, which names its row in a sparse table, a value,
 * which is 1 for a category, and a field: the column that it came from. Immutable.
 */
public final class Example {
  /** Fields are numbered below this, which bounds the input of a network. Higher ones wrap. */
  public static final int MAX_FIELDS = 64;

  private static final long BIAS = Keys.of("bias");

  private final float label;
  private final long[] keys;
  private final float[] values;
  private final byte[] fields;

  private Example(float label, long[] keys, float[] values, byte[] fields) {
    this.label = label;
    this.keys = keys;
    this.values = values;
    this.fields = fields;
  }

  public float label() {
    return label;
  }

  /** Returns the number of features. */
  public int size() {
    return keys.length;
  }

  public long key(int feature) {
    return keys[feature];
  }

  public float value(int feature) {
    return values[feature];
  }

  public int field(int feature) {
    return fields[feature];
  }

  /** Collects the features of one example after another. Not thread-safe. */
  public static final class Builder {
    private long[] keys = new long[16];
    private float[] values = new float[16];
    private byte[] fields = new byte[16];
    private int size;

    /** Adds a feature. */
    public Builder add(int field, long key, float value) {
      if (size == keys.length) {
        keys = Arrays.copyOf(keys, 2 * size);
        values = Arrays.copyOf(values, 2 * size);
        fields = Arrays.copyOf(fields, 2 * size);
      }
      keys[size] = key;
      values[size] = value;
      fields[size++] = (byte) Math.floorMod(field, MAX_FIELDS);
      return this;
    }

    /** Adds the feature that is always 1, so that its weight is the model's intercept. */
    public Builder addBias() {
      return add(0, BIAS, 1);
    }

    /** Returns the example, and empties this builder for the next. */
    public Example build(float label) {
      int count = size;
      size = 0;
      return new Example(
          label,
          Arrays.copyOf(keys, count),
          Arrays.copyOf(values, count),
          Arrays.copyOf(fields, count));
    }
  }
}
