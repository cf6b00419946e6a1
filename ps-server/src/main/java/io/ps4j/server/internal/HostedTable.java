package io.ps4j.server.internal;

import io.ps4j.proto.internal.DenseLayout;
import io.ps4j.proto.internal.DenseLayout.Piece;
import io.ps4j.proto.internal.SpecCodec;
import io.ps4j.proto.v1.TableInfo;
import io.ps4j.proto.v1.TableUsage;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import io.ps4j.table.internal.DenseStore;
import io.ps4j.table.internal.SparseStore;
import io.ps4j.table.internal.Store;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** This server's part of one table: a store for each of its shards, under that shard's lock. */
abstract sealed class HostedTable {
  final TableSpec spec;
  final int id;
  final long uid;
  private final Shards shards;
  private final Store[] stores;
  private volatile boolean established;

  private HostedTable(TableSpec spec, int id, long uid, Shards shards, IntFunction<Store> storeOf) {
    this.spec = spec;
    this.id = id;
    this.uid = uid;
    this.shards = shards;
    stores = new Store[shards.map.shardCount()];
    shards.owned.forEach(shard -> stores[shard.number] = storeOf.apply(shard.number));
  }

  Store store(Shard shard) {
    return stores[shard.number];
  }

  final void establish() {
    established = true;
  }

  final TableInfo info() {
    return TableInfo.newBuilder()
        .setDefinition(SpecCodec.encode(spec))
        .setId(id)
        .setUid(uid)
        .setEstablished(established)
        .build();
  }

  final TableUsage usage() {
    var usage = TableUsage.newBuilder().setTable(info());
    for (Shard shard : shards.owned) {
      Store store = store(shard);
      shard.access(
          () ->
              usage
                  .setRows(usage.getRows() + store.rows())
                  .setBytes(usage.getBytes() + store.bytes())
                  .setLearningRate(store.learningRate()));
    }
    return usage.build();
  }

  final Refusal invalid(String problem) {
    return Refusal.invalid("table " + spec.name() + ": " + problem);
  }

  static final class Sparse extends HostedTable {
    final int dim;
    final boolean mixKeys;

    Sparse(SparseSpec spec, int id, long uid, Shards shards) {
      super(spec, id, uid, shards, shard -> new SparseStore(spec));
      dim = spec.dim();
      mixKeys = spec.mixKeys();
    }

    @Override
    SparseStore store(Shard shard) {
      return (SparseStore) super.store(shard);
    }
  }

  static final class Dense extends HostedTable {
    final DenseLayout layout;

    /** The memory that it will take here once every element has been used. */
    final long fullBytes;

    Dense(DenseSpec spec, int id, long uid, Shards shards, DenseLayout layout, long fullBytes) {
      super(spec, id, uid, shards, shard -> storeFor(spec, layout.pieceOf(shard)));
      this.layout = layout;
      this.fullBytes = fullBytes;
    }

    private static DenseStore storeFor(DenseSpec spec, @Nullable Piece piece) {
      return piece == null
          ? new DenseStore(spec, 0, 0)
          : new DenseStore(spec, piece.start(), piece.length());
    }

    @Override
    DenseStore store(Shard shard) {
      return (DenseStore) super.store(shard);
    }
  }
}
