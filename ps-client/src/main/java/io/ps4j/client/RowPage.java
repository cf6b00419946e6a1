package io.ps4j.client;

/** Some rows of a {@link Scan}. Its arrays are the caller's to keep. Implemented only by ps4j. */
public interface RowPage {
  /** At least one key. */
  long[] keys();

  /** The row of {@code keys()[i]} starts at {@code i * width()}. */
  float[] values();

  /** The floats in a row. */
  int width();
}
