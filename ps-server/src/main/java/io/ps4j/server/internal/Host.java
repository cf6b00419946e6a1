package io.ps4j.server.internal;

import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.ShardMap;
import io.ps4j.proto.v1.JobReport;
import io.ps4j.table.internal.MemoryBudget;
import io.ps4j.table.internal.checkpoint.CheckpointDirectory;
import io.ps4j.table.internal.checkpoint.CheckpointException;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * What a server's jobs work on.
 *
 * @param turn lets one save, load or sweep at a time work on the tables
 */
record Host(Shards shards, Tables tables, MemoryBudget budget, DataDirectory files, Lock turn) {
  /** One empty shard with no bound on its memory, which no client can reach. */
  static Host scratch(Bounds bounds, DataDirectory files) {
    var shards = new Shards(ShardMap.interleaved(List.of(Address.DEFAULT), 1), 0);
    MemoryBudget budget = MemoryBudget.unbounded();
    return new Host(shards, new Tables(shards, budget, bounds), budget, files, new ReentrantLock());
  }

  /** What this server tells the lead at the first stage of a job. */
  JobReport survey() {
    return JobReport.newBuilder()
        .addAllStates(tables.all().stream().map(TableReports::state).toList())
        .build();
  }

  /** See {@link Shards#under}. */
  Host under(ShardMap map) {
    return new Host(shards.under(map), tables, budget, files, turn);
  }

  CheckpointException notShared(CheckpointDirectory directory) {
    return new CheckpointException(
        "%s is not the directory that server %d sees; all servers must share it, as over NFS"
            .formatted(directory.root(), shards.map.lead()));
  }
}
