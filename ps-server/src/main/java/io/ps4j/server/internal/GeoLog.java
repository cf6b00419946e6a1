package io.ps4j.server.internal;

import io.ps4j.table.internal.MemoryBudget;
import io.ps4j.table.internal.SparseStore;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;

/** For each geo worker, the keys of one table that have been pushed to since it last asked. */
final class GeoLog {
  private static final int MAX_READERS = 4096;

  private record Name(String job, int rank) {}

  /** One worker's keys. Its own lock guards its last answer, and comes before a shard's. */
  static final class Reader {
    final Map<Shard, ChangedKeys> byShard = new LinkedHashMap<>();
    OptionalLong lastSequence = OptionalLong.empty();
    long[] lastKeys = SparseStore.NO_KEYS;
  }

  private final Shards shards;
  private final Map<Name, Reader> readers = new ConcurrentHashMap<>();

  GeoLog(Shards shards) {
    this.shards = shards;
  }

  /** Under the shard's lock. */
  void record(Shard shard, long[] keys, int from, int to, long shardRows) {
    if (!readers.isEmpty()) {
      for (Reader reader : readers.values()) {
        Objects.requireNonNull(reader.byShard.get(shard)).record(keys, from, to, shardRows);
      }
    }
  }

  /** A reader that was not tracked may have missed anything, unless it is said to be new. */
  Reader readerOf(String job, int rank, boolean isNew, MemoryBudget budget) {
    Name name = new Name(job, rank);
    if (readers.size() >= MAX_READERS && !readers.containsKey(name)) {
      throw Refusal.invalid("a table has at most " + MAX_READERS + " geo workers over all jobs");
    }
    return readers.computeIfAbsent(
        name,
        any -> {
          Reader reader = new Reader();
          shards.owned.forEach(shard -> reader.byShard.put(shard, new ChangedKeys(budget.rows())));
          if (!isNew) {
            reader.byShard.values().forEach(ChangedKeys::giveUp);
          }
          return reader;
        });
  }

  /** For when the table is dropped or replaced. Gives the memory back. */
  void giveUp() {
    readers
        .values()
        .forEach(reader -> reader.byShard.forEach((shard, keys) -> shard.access(keys::giveUp)));
  }
}
