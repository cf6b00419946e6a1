package io.ps4j.server.internal;

import io.ps4j.table.DenseSpec;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import io.ps4j.table.internal.MemoryBudget;
import io.ps4j.table.internal.RowBlock;
import io.ps4j.table.internal.SparseContents;
import io.ps4j.table.internal.SparseStore;
import io.ps4j.table.internal.checkpoint.TableReader;

/** Works out the memory that a table will need here once it is loaded, and stores nothing. */
final class Census implements TableReader {
  private final TableSpec spec;
  private final Shards shards;
  private final boolean mixKeys;

  /** By shard. */
  private final long[] rows;

  private final long[] embeddings;
  private final long[] sightings;

  Census(TableSpec spec, Shards shards) {
    this.spec = spec;
    this.shards = shards;
    mixKeys = spec instanceof SparseSpec sparse && sparse.mixKeys();
    rows = new long[shards.map.shardCount()];
    embeddings = new long[rows.length];
    sightings = new long[rows.length];
  }

  /** For deltas that go on top of this table. */
  synchronized void startFrom(HostedTable table) {
    if (table instanceof HostedTable.Sparse sparse) {
      for (Shard shard : shards.owned) {
        shard.access(
            () -> {
              SparseStore store = sparse.store(shard);
              rows[shard.number] = store.rows();
              embeddings[shard.number] = store.contents().embeddings();
              sightings[shard.number] = store.contents().awaitingAdmission();
            });
      }
    }
  }

  synchronized long bytes() {
    if (!(spec instanceof SparseSpec sparse)) {
      return HostedTable.Dense.bytesFor((DenseSpec) spec, shards);
    }
    var shapes = new SparseContents(sparse, MemoryBudget.unbounded());
    // A delta does not say whether an embedding is new, so there may be fewer than were counted.
    return shards.owned.stream()
        .mapToInt(shard -> shard.number)
        .mapToLong(i -> shapes.bytesFor(rows[i], Math.min(rows[i], embeddings[i]), sightings[i]))
        .sum();
  }

  @Override
  public void expect(int savedShard, int savedShardCount, int count) {}

  @Override
  public synchronized void removed(RowBlock block) {
    for (int i = 0; i < block.count; i++) {
      countsOf(block)[shards.map.shardOf(block.keys[i], mixKeys)]--;
    }
  }

  @Override
  public synchronized void rows(RowBlock block) {
    for (int i = 0; i < block.count; i++) {
      int shard = shards.map.shardOf(block.keys[i], mixKeys);
      countsOf(block)[shard] += (block.flags[i] & RowBlock.REPLACES) == 0 ? 1 : 0;
      embeddings[shard] += (block.flags[i] & RowBlock.EXTENDED) == 0 ? 0 : 1;
    }
  }

  @Override
  public void dense(long first, int count, float[] row) {}

  private long[] countsOf(RowBlock block) {
    return block.plane == RowBlock.Plane.ROWS ? rows : sightings;
  }
}
