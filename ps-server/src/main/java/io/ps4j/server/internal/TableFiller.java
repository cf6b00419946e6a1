package io.ps4j.server.internal;

import io.ps4j.proto.internal.DenseLayout;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.table.internal.RowBlock;
import io.ps4j.table.internal.SparseContents;
import io.ps4j.table.internal.SparseStore;
import io.ps4j.table.internal.Store;
import io.ps4j.table.internal.checkpoint.Manifest;
import io.ps4j.table.internal.checkpoint.TableReader;
import org.jspecify.annotations.Nullable;

/**
 * Puts a checkpoint's rows into a table, and passes over those of other servers. A load that fails
 * leaves that table dropped or unavailable, so its copies need not know how far it came.
 */
final class TableFiller implements TableReader {
  private interface RunAction {
    void run(SparseContents contents, int from, int to);
  }

  /** No row takes less, with its index entry. */
  private static final int LEAST_ROW_BYTES = 19;

  private final HostedTable table;
  private final Manifest.Table saved;
  private final Shards shards;
  private final @Nullable Reservation reserved;

  /** An index is paid for only with its rows, so a guess may not make it much too large. */
  private final long mostExpectedRows;

  /** With a reservation, the rows have been counted, and none is refused. */
  TableFiller(HostedTable table, Manifest.Table saved, Host host, @Nullable Reservation reserved) {
    this.table = table;
    this.saved = saved;
    this.shards = host.shards();
    this.reserved = reserved;
    long shardBytes = host.budget().limit() / Math.max(1, shards.owned.size());
    this.mostExpectedRows =
        Math.min(Integer.MAX_VALUE, Math.min(shardBytes, saved.memoryBytes()) / LEAST_ROW_BYTES);
  }

  /** Under another count of shards, a saved shard either goes into one of ours or is scattered. */
  @Override
  public void expect(int savedShard, int savedShardCount, int rows) {
    int count = shards.map.shardCount();
    Shard shard = savedShardCount % count == 0 ? shards.find(savedShard % count) : null;
    if (shard != null && table instanceof HostedTable.Sparse sparse) {
      int expected = (int) Math.min(mostExpectedRows, (long) rows * (savedShardCount / count));
      shard.visit(() -> sparse.store(shard).contents().expect(expected, savedShardCount == count));
    }
  }

  @Override
  public void totals(int shard, int shardCount, int rows, int embeddings) {}

  /** Where the table is cut differently, no shard can tell which of them was its own. */
  @Override
  public void source(Manifest save, int savedShard, String source, long sequence) {
    if (!save.generation().equals(saved.storedIn())) {
      return; // the newest save has them all
    }
    boolean sameCut =
        table instanceof HostedTable.Sparse
            ? save.founders().size() == shards.map.shardCount()
            : save.founders().equals(shards.map.founders());
    for (Shard shard : shards.owned) {
      if (!sameCut || shard.number == savedShard) {
        shard.visit(() -> undropped(shard, table.store(shard)).sources().restore(source, sequence));
      }
    }
  }

  @Override
  public void removed(RowBlock block) {
    forEachOwnRun(
        block,
        (contents, from, to) -> {
          for (int i = from; i < to; i++) {
            contents.remove(block.plane, block.keys[i]);
          }
        });
  }

  @Override
  public void rows(RowBlock block) {
    forEachOwnRun(
        block,
        (contents, from, to) -> {
          if (!contents.restore(block, from, to, reserved != null)) {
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
        shard.visit(() -> undropped(shard, dense.store(shard)).restore(first, count, row));
      }
    }
  }

  private void forEachOwnRun(RowBlock block, RunAction action) {
    HostedTable.Sparse sparse = (HostedTable.Sparse) table;
    for (int next = 0; next < block.count; ) {
      int from = next;
      int to = shards.endOfRun(block.keys, from, block.count, sparse.mixKeys);
      Shard shard = shards.find(shards.map.shardOf(block.keys[from], sparse.mixKeys));
      if (shard != null) {
        shard.visit(
            () -> {
              SparseStore store = undropped(shard, sparse.store(shard));
              long before = reserved == null ? 0 : store.bytes();
              action.run(store.contents(), from, to);
              if (reserved != null && store.bytes() > before) {
                reserved.handOver(store.bytes() - before);
              }
            });
      }
      next = to;
    }
  }

  /** Rows put into a dropped table or shard would never be given back to the budget. */
  private <T extends Store> T undropped(Shard shard, T store) {
    shard.checkServed();
    if (table.availability.isDropped()) {
      table.availability.checkReadable();
    }
    return store;
  }
}
