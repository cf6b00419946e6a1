package io.ps4j.table;

/** How the servers store a table's weights. Calls and optimizer state use floats either way. */
public enum WeightType {
  /** Four bytes a weight. This is the default. */
  FLOAT32,

  /**
   * Two bytes a weight, with a float's range and 8 of its 24 significant bits. A step is rounded
   * stochastically, so that updates smaller than the last bit still count on average. The rounding
   * depends on the seed, the key, the column and the row's step count alone. Initial values and
   * values that are set are rounded to the nearest.
   */
  BFLOAT16
}
