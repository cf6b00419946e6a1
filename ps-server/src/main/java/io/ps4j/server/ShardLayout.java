package io.ps4j.server;

/** How a new cluster deals its shards to its servers. A key is in shard {@code key mod shards}. */
public enum ShardLayout {
  /** Shard i is on server {@code i mod servers}, as in early Paddle. This is the default. */
  INTERLEAVED,

  /** Shard i is on server {@code i / ceil(shards / servers)}, as in later Paddle. */
  CONSECUTIVE
}
