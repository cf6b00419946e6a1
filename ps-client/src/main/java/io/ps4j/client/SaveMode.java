package io.ps4j.client;

/**
 * Which rows a save writes. A delta builds on the newest checkpoint in its directory, and a table
 * is saved whole instead if that is not the last one that it was saved to or loaded from.
 */
public enum SaveMode {
  /** Every row. Paddle's mode 0, and the default. */
  FULL,

  /** What has changed or been removed. Loading it gives exactly what a full save would have. */
  DELTA,

  /** The CTR rows that score high enough, and other tables in full. Paddle's mode 2. */
  SERVING_BASE,

  /** Those CTR rows whose score has also risen enough, and a delta of others. Paddle's mode 1. */
  SERVING_DELTA,

  /** Every row; then each CTR row has gone unseen for one more day. Paddle's mode 3. */
  FULL_THEN_AGE
}
