package io.ps4j.client;

/**
 * What a {@link SparseTable#withCache cache} has done. A repeated key counts each time. Immutable,
 * and implemented only by ps4j.
 */
public interface CacheStats {
  /** The keys that it has answered. */
  long hits();

  /** The keys that it has passed on to the servers. */
  long misses();

  /** The rows that it holds now, some of which may be too old to use. */
  int rows();
}
