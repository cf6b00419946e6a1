package io.ps4j.client;

import java.util.List;

/** What the servers said of themselves. Immutable, and implemented only by ps4j. */
public interface ClusterStatus {
  /** The version of the shard map. */
  long epoch();

  /** The number of shards, fixed when the cluster was formed. */
  int shardCount();

  /** Every server by rank, also those that did not answer. */
  List<ServerStatus> servers();

  /** Every table by id, counted on the servers that answered. */
  List<TableStats> tables();

  /** What an operator should act on, such as skewed keys or a lost table, one sentence each. */
  List<String> warnings();
}
