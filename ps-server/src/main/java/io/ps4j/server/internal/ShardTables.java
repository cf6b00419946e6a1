package io.ps4j.server.internal;

import io.ps4j.table.internal.Hashing;
import io.ps4j.table.internal.Journal;
import io.ps4j.table.internal.Store;
import io.ps4j.table.internal.Sweep;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.Function;

/** One shard's stores of all tables, as a part of its state. The shard's lock guards it. */
final class ShardTables implements Replicated {
  private static final int LEAST_BATCH_BYTES = 16 << 10;

  final Tables tables;
  private final Shard shard;
  private final Consumer<HostedTable.Sparse> onRemovals;

  /** Those whose journals have entries. */
  private final List<HostedTable> changed = new ArrayList<>();

  private long bytesAdded;

  ShardTables(Shard shard, Tables tables, Consumer<HostedTable.Sparse> onRemovals) {
    this.shard = shard;
    this.tables = tables;
    this.onRemovals = onRemovals;
  }

  /** Gives a table a store here or takes it away, with a journal if the notes are wanted. */
  void fit(HostedTable table, boolean isHeld) {
    changed.remove(table);
    table.setHeld(shard, isHeld);
    if (table.holds(shard)) {
      table.store(shard).keepJournal(shard.notes.areWanted() ? keeperOf(table) : null);
    }
  }

  /** Rises whenever a replayed change has taken more memory. */
  long bytesAdded() {
    return bytesAdded;
  }

  void fitAll(boolean isHeld) {
    tables.all().forEach(table -> fit(table, isHeld));
  }

  /** Moves what the journals have into the shard's notes. */
  void noteChanges() {
    while (!changed.isEmpty()) {
      HostedTable table = changed.get(changed.size() - 1);
      Journal journal = table.store(shard).journal();
      if (journal != null) {
        note(table, journal::write);
        journal.restart();
      }
      changed.remove(changed.size() - 1);
    }
  }

  /** Notes all rows, a few at each step. It is good until the term ends. */
  Sweep retelling() {
    return inTurn(tables.all(), Journal::retelling);
  }

  /** The same for tables whose stores a load has replaced, and of which the copies know nothing. */
  Sweep retellingAfresh(List<HostedTable> loaded) {
    loaded.forEach(table -> fit(table, true));
    return inTurn(loaded, Journal::retellingAfresh);
  }

  /** Takes steps until the notes are worth a round trip. False once the retelling has ended. */
  boolean noteBatchOf(Sweep retelling) {
    boolean more;
    do {
      more = retelling.step();
      noteChanges();
    } while (more && shard.notes.size() < LEAST_BATCH_BYTES);
    return more;
  }

  private Journal.Keeper keeperOf(HostedTable table) {
    return new Journal.Keeper() {
      @Override
      public void onFirstEntry() {
        changed.add(table);
      }

      @Override
      public void writeNow(Consumer<Journal.Room> record) {
        noteChanges();
        note(table, record);
      }
    };
  }

  private void note(HostedTable table, Consumer<Journal.Room> record) {
    shard.notes.add(
        Kind.TABLES,
        () -> {
          shard.notes.take(Long.BYTES).putLong(table.uid);
          record.accept(shard.notes);
        });
  }

  private Sweep inTurn(List<HostedTable> some, Function<Journal, Sweep> sweepOf) {
    Queue<Sweep> open = new ArrayDeque<>();
    for (HostedTable table : some) {
      Journal journal = table.holds(shard) ? table.store(shard).journal() : null;
      if (journal != null) {
        open.add(sweepOf.apply(journal));
      }
    }
    return () -> {
      if (!open.isEmpty() && !open.element().step()) {
        open.remove();
      }
      return !open.isEmpty();
    };
  }

  /** The sender's topology has come first, so a table that is not here has been dropped. */
  @Override
  public void replay(ByteBuffer change) {
    HostedTable table = tables.byUid(change.getLong()).orElse(null);
    if (table != null && table.holds(shard)) {
      Store store = table.store(shard);
      long before = store.rows();
      long bytes = store.bytes();
      if (!store.replay(change) && !shard.isLearner()) { // a learner gets those rows later
        throw new IllegalStateException(
            "table " + table.spec.name() + " lacks rows that the primary has");
      }
      bytesAdded += Math.max(0, store.bytes() - bytes);
      if (store.rows() < before && table instanceof HostedTable.Sparse sparse) {
        onRemovals.accept(sparse);
      }
    }
  }

  /** Rows are too many for one change, and follow by {@link #retelling}. */
  @Override
  public void retell() {}

  @Override
  public void wipe() {
    fitAll(false);
    fitAll(true);
  }

  @Override
  public long digest() {
    return tables.all().stream()
        .filter(table -> table.holds(shard))
        .mapToLong(table -> Hashing.mix(table.uid + table.store(shard).digest()))
        .sum();
  }
}
