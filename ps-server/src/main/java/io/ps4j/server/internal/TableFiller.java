package io.ps4j.server.internal;

import io.ps4j.proto.internal.DenseLayout;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.table.internal.RowBlock;
import io.ps4j.table.internal.SparseContents;
import io.ps4j.table.internal.Store;
import io.ps4j.table.internal.checkpoint.TableReader;

/** Puts a checkpoint's rows into a table, and passes over those of other servers. */
final class TableFiller implements TableReader {
  private interface RowAction {
    void run(SparseContents contents, int i);
  }

  private final HostedTable table;
  private final Shards shards;
  private final boolean overdraw;

  /** {@code overdraw} is for rows that have been counted, and are known to fit in the end. */
  TableFiller(HostedTable table, Host host, boolean overdraw) {
    this.table = table;
    this.shards = host.shards();
    this.overdraw = overdraw;
  }

  /** Under another count of shards, a saved shard either goes into one of ours or is scattered. */
  @Override
  public void expect(int savedShard, int savedShardCount, int rows) {
    int count = shards.map.shardCount();
    Shard shard = savedShardCount % count == 0 ? shards.find(savedShard % count) : null;
    if (shard != null && table instanceof HostedTable.Sparse sparse) {
      int expected = (int) Math.min(Integer.MAX_VALUE, (long) rows * (savedShardCount / count));
      shard.access(() -> sparse.store(shard).contents().expect(expected));
    }
  }

  @Override
  public void removed(RowBlock block) {
    forEachOwnRow(block, (contents, i) -> contents.remove(block.plane, block.keys[i]));
  }

  @Override
  public void rows(RowBlock block) {
    forEachOwnRow(
        block,
        (contents, i) -> {
          if (!contents.restore(block, i, overdraw)) {
            throw new Refusal(ErrorKind.FULL, "table " + table.spec.name() + " does not fit");
          }
        });
  }

  @Override
  public void dense(long first, int count, float[] row) {
    HostedTable.Dense dense = (HostedTable.Dense) table;
    for (DenseLayout.Piece piece : dense.layout.pieces()) {
      Shard shard = shards.find(piece.shard());
      if (shard != null
          && first < piece.start() + piece.length()
          && piece.start() < first + count) {
        shard.access(() -> undropped(dense.store(shard)).restore(first, count, row));
      }
    }
  }

  private void forEachOwnRow(RowBlock block, RowAction action) {
    HostedTable.Sparse sparse = (HostedTable.Sparse) table;
    for (int next = 0; next < block.count; ) {
      int from = next;
      int to = shards.endOfRun(block.keys, from, block.count, sparse.mixKeys);
      Shard shard = shards.find(shards.map.shardOf(block.keys[from], sparse.mixKeys));
      if (shard != null) {
        shard.access(
            () -> {
              SparseContents contents = undropped(sparse.store(shard)).contents();
              for (int i = from; i < to; i++) {
                action.run(contents, i);
              }
            });
      }
      next = to;
    }
  }

  /** Rows put into a dropped table would never be given back to the budget. */
  private <T extends Store> T undropped(T store) {
    if (table.access() == HostedTable.Access.DROPPED) {
      table.checkReadable();
    }
    return store;
  }
}
