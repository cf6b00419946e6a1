package io.ps4j.server.internal;

import io.ps4j.table.internal.MemoryBudget;
import io.ps4j.table.internal.SparseStore;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** For each geo worker, the keys of one table that have been pushed to since it last asked. */
final class GeoLog {
  /*
   * A worker that it does not know is sent every row. So it is always safe to forget one, and it
   * forgets those that have not asked for long whenever another comes.
   */

  static final int MAX_READERS = 4096;

  private record Name(String job, int rank) {}

  /** One worker's keys. Its own lock guards its last answer, and comes before a shard's. */
  static final class Reader {
    final Map<Shard, ChangedKeys> byShard = new LinkedHashMap<>();
    OptionalLong lastSequence = OptionalLong.empty();
    long[] lastKeys = SparseStore.NO_KEYS;
    boolean hasMore;
    private volatile long askedNanos;

    /** Takes each shard's lock in turn. */
    void forEachSet(Consumer<ChangedKeys> action) {
      byShard.forEach((shard, keys) -> shard.access(() -> action.accept(keys)));
    }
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
  synchronized Reader readerOf(String job, int rank, boolean isNew, MemoryBudget budget) {
    Name name = new Name(job, rank);
    Reader reader = readers.get(name);
    if (reader == null) {
      makeRoom();
      reader = new Reader();
      for (Shard shard : shards.owned) {
        ChangedKeys keys = new ChangedKeys(budget.rows());
        if (!isNew) {
          keys.giveUp();
        }
        reader.byShard.put(shard, keys);
      }
      readers.put(name, reader);
    }
    reader.askedNanos = System.nanoTime();
    return reader;
  }

  synchronized void forget(String job, int rank) {
    forget(new Name(job, rank));
  }

  /** For when the table is dropped or replaced. Gives the memory back. */
  synchronized void giveUp() {
    readers.keySet().forEach(this::forget);
  }

  private void makeRoom() {
    long now = System.nanoTime();
    readers.forEach(
        (name, reader) -> {
          if (now - reader.askedNanos > Sessions.LEASE.toNanos()) {
            forget(name);
          }
        });
    if (readers.size() >= MAX_READERS) {
      readers.entrySet().stream()
          .max(Comparator.comparingLong(entry -> now - entry.getValue().askedNanos))
          .ifPresent(idlest -> forget(idlest.getKey()));
    }
  }

  private void forget(Name name) {
    Reader reader = readers.remove(name);
    if (reader != null) {
      reader.forEachSet(ChangedKeys::clear);
    }
  }
}
