package io.ps4j.server.internal;

import io.ps4j.proto.internal.DenseLayout;
import io.ps4j.proto.internal.DenseLayout.Piece;
import io.ps4j.proto.internal.SpecCodec;
import io.ps4j.proto.v1.LoadedClock;
import io.ps4j.proto.v1.TableEntry;
import io.ps4j.proto.v1.TableInfo;
import io.ps4j.server.internal.Availability.Access;
import io.ps4j.table.Admission;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import io.ps4j.table.internal.AgeClock;
import io.ps4j.table.internal.DenseStore;
import io.ps4j.table.internal.MemoryBudget;
import io.ps4j.table.internal.SparseStore;
import io.ps4j.table.internal.Store;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** This server's part of one table: a store for each of its shards, under that shard's lock. */
abstract sealed class HostedTable {
  final TableSpec spec;
  final int id;
  final long uid;
  final Availability availability;
  final Shards shards;
  private final MemoryBudget budget;

  /** A store that is no longer held stays here, empty, for those who look without the lock. */
  private final Store[] stores;

  private final boolean[] held;
  private volatile boolean established;
  private LoadedClock loadedClock = LoadedClock.getDefaultInstance();

  volatile AgeClock clock = new AgeClock(System::nanoTime);

  /** The generation that the stores tell their changes from, or 0. */
  volatile long baseId;

  /** The last generation for serving, if the table has CTR rows, or 0. */
  volatile long servingBaseId;

  /** When and from which checkpoint it was restored after a crash, or 0 and nothing. */
  volatile long restoredAtMillis;

  volatile String restoredFrom = "";

  final long createdAtMillis = System.currentTimeMillis();

  /** The time of the checkpoint that this part was last saved to or loaded from, or 0. */
  volatile long savedAtMillis;

  /** As far as they have been {@link #collectEvictions collected}. */
  final AtomicLong evictions = new AtomicLong();

  private HostedTable(TableSpec spec, int id, long uid, Shards shards, MemoryBudget budget) {
    this.budget = budget;
    this.spec = spec;
    this.id = id;
    this.uid = uid;
    this.shards = shards;
    availability = new Availability(spec.name(), shards);
    stores = new Store[shards.map.shardCount()];
    held = new boolean[stores.length];
  }

  /** An empty table. A dense one is charged to the budget at once, whether it has room or not. */
  static HostedTable of(TableSpec spec, int id, long uid, Shards shards, MemoryBudget budget) {
    HostedTable table =
        spec instanceof SparseSpec sparse
            ? new Sparse(sparse, id, uid, shards, budget)
            : new Dense((DenseSpec) spec, id, uid, shards, budget);
    shards.owned.forEach(shard -> table.setHeld(shard, true));
    return table;
  }

  abstract Store newStore(Shard shard, MemoryBudget budget);

  /** Makes the shard's store, or releases it. Like the next two, only under the shard's lock. */
  final void setHeld(Shard shard, boolean isHeld) {
    if (isHeld && !holds(shard) && !availability.isDropped()) {
      stores[shard.number] = newStore(shard, budget);
      held[shard.number] = true;
    } else if (!isHeld && holds(shard)) {
      collectEvictions(shard);
      store(shard).release();
      held[shard.number] = false;
    }
  }

  /** Moves the store's count to the table, which outlives it. */
  final void collectEvictions(Shard shard) {
    if (store(shard) instanceof SparseStore sparse) {
      evictions.addAndGet(sparse.contents().takeEvictions());
    }
  }

  final boolean holds(Shard shard) {
    return held[shard.number];
  }

  /** Takes in what a topology says of its loads. Only one thread at a time may call it. */
  final void followLoads(TableEntry entry) {
    if (!entry.getClock().equals(loadedClock)) {
      loadedClock = entry.getClock();
      restartClock();
    }
    restoredFrom = entry.getTable().getRestoredFrom();
    restoredAtMillis = entry.getTable().getRestoredAtMillis();
    availability.setMarked(entry.getLoading());
  }

  /** A new one, since until now the copies of other servers' shards kept the old one going. */
  private void restartClock() {
    AgeClock fresh = new AgeClock(System::nanoTime);
    fresh.holdAt(loadedClock.getMicros());
    if (!loadedClock.getHeld()) {
      fresh.resume();
    }
    clock = fresh;
    for (Shard shard : shards.all) {
      synchronized (shard) {
        if (holds(shard) && store(shard) instanceof SparseStore sparse) {
          sparse.useClock(fresh);
        }
      }
    }
  }

  /** Whatever the table's access is. Like the next two, only under the shard's lock. */
  Store store(Shard shard) {
    return stores[shard.number];
  }

  Store toRead(Shard shard) {
    availability.checkReadable();
    availability.checkServed(shard);
    return store(shard);
  }

  Store toChange(Shard shard) {
    availability.checkChangeable();
    availability.checkServed(shard);
    return store(shard);
  }

  /** Returns once no call is at work under the old access. A dropped table stays dropped. */
  final void setAccess(Access next) {
    availability.set(next);
    forEachStore(any -> {});
  }

  /** Takes each shard's lock in turn. */
  final void forEachStore(Consumer<Store> action) {
    forEachStore(shards.owned, action);
  }

  final void forEachStore(List<Shard> some, Consumer<Store> action) {
    for (Shard shard : some) {
      shard.access(
          () -> {
            if (holds(shard)) {
              action.accept(store(shard));
            }
          });
    }
  }

  /** Takes over the stores of a table with an equal spec, which gets these in return. */
  final void swapWith(HostedTable other) {
    for (Shard shard : other.shards.owned) {
      shard.change(
          () -> {
            if (!availability.isDropped()) {
              collectEvictions(shard);
              Store old = stores[shard.number];
              stores[shard.number] = other.stores[shard.number];
              other.stores[shard.number] = old;
              other.held[shard.number] = held[shard.number];
              held[shard.number] = true;
            }
          });
    }
  }

  /** Gives its memory back to the budget. */
  void release() {
    shards.all.forEach(shard -> shard.access(() -> setHeld(shard, false)));
  }

  /** The same for these shards, which it must serve, and which get new stores by a swap. */
  final void release(List<Shard> served) {
    served.forEach(shard -> shard.change(() -> setHeld(shard, false)));
  }

  /** Makes the next save a full one, as after a move: only a primary knows what was saved. */
  final void forgetCheckpoints() {
    baseId = 0;
    servingBaseId = 0;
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
        .setRestoredAtMillis(restoredAtMillis)
        .setRestoredFrom(restoredFrom)
        .build();
  }

  final boolean hasCtrRows() {
    return spec instanceof SparseSpec sparse && sparse.ctr().isPresent();
  }

  final Refusal invalid(String problem) {
    return Refusal.invalid("table " + spec.name() + ": " + problem);
  }

  static final class Sparse extends HostedTable {
    final SparseSpec sparseSpec;
    final int pullDim;
    final int pushDim;
    final int dimWithState;
    final boolean mixKeys;
    final boolean countsSightings;
    final GeoLog geo;

    private Sparse(SparseSpec spec, int id, long uid, Shards shards, MemoryBudget budget) {
      super(spec, id, uid, shards, budget);
      sparseSpec = spec;
      pullDim = spec.pullDim();
      pushDim = spec.pushDim();
      dimWithState = spec.dimWithState();
      mixKeys = spec.mixKeys();
      geo = new GeoLog(shards, uid, budget);
      countsSightings = !spec.admission().equals(Admission.always());
    }

    @Override
    Store newStore(Shard shard, MemoryBudget budget) {
      return new SparseStore(sparseSpec, budget, clock);
    }

    @Override
    void release() {
      super.release();
      geo.giveUp();
    }

    @Override
    SparseStore store(Shard shard) {
      return (SparseStore) super.store(shard);
    }

    @Override
    SparseStore toRead(Shard shard) {
      return (SparseStore) super.toRead(shard);
    }

    @Override
    SparseStore toChange(Shard shard) {
      return (SparseStore) super.toChange(shard);
    }
  }

  static final class Dense extends HostedTable {
    final DenseLayout layout;

    private Dense(DenseSpec spec, int id, long uid, Shards shards, MemoryBudget budget) {
      super(spec, id, uid, shards, budget);
      layout = new DenseLayout(spec.length(), shards.map);
    }

    /** The memory that this server's part of such a table takes. */
    static long bytesFor(DenseSpec spec, Shards shards) {
      return new DenseLayout(spec.length(), shards.map)
          .pieces().stream()
              .filter(piece -> shards.map.ownerOf(piece.shard()) == shards.rank)
              .mapToLong(piece -> DenseStore.bytesFor(spec, piece.length()))
              .sum();
    }

    @Override
    Store newStore(Shard shard, MemoryBudget budget) {
      Piece piece = layout.pieceOf(shard.number);
      return piece == null
          ? new DenseStore((DenseSpec) spec, 0, 0, budget)
          : new DenseStore((DenseSpec) spec, piece.start(), piece.length(), budget);
    }

    @Override
    DenseStore store(Shard shard) {
      return (DenseStore) super.store(shard);
    }

    @Override
    DenseStore toRead(Shard shard) {
      return (DenseStore) super.toRead(shard);
    }

    @Override
    DenseStore toChange(Shard shard) {
      return (DenseStore) super.toChange(shard);
    }
  }
}
