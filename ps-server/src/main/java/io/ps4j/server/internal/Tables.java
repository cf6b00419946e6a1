package io.ps4j.server.internal;

import io.ps4j.proto.internal.SpecCodec;
import io.ps4j.proto.v1.CreateTableRequest;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.TableInfo;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.TableSpec;
import io.ps4j.table.internal.MemoryBudget;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The tables of one server. Thread-safe. */
final class Tables {
  private static final Logger LOG = LoggerFactory.getLogger(Tables.class);

  /** What a table's part of a shard takes before it has rows. The budget does not count this. */
  private static final int EMPTY_STORE_BYTES = 3 << 10;

  /** The heap keeps this much for those parts beside the budget, and a sixteenth of that on top. */
  private static final long ROOM_FOR_EMPTY_STORES = 48 << 20;

  private final Shards shards;
  private final MemoryBudget budget;
  final Bounds bounds;
  private final Map<Integer, HostedTable> byId = new ConcurrentHashMap<>();
  private final Map<Long, HostedTable> byUid = new ConcurrentHashMap<>();

  /** Ids are not used twice, so a plain stub cannot mistake a new table for a dropped one. */
  private int nextId;

  private Consumer<HostedTable> onAdded = any -> {};

  private volatile @Nullable String awaitedRestore;

  Tables(Shards shards, MemoryBudget budget, Bounds bounds) {
    this.bounds = bounds;
    this.shards = shards;
    this.budget = budget;
  }

  synchronized void onAdded(Consumer<HostedTable> listener) {
    onAdded = listener;
  }

  /** Makes all calls wait, for this reason, until it is set to null. */
  void awaitRestore(@Nullable String reason) {
    awaitedRestore = reason;
  }

  void checkRestored() {
    String reason = awaitedRestore;
    if (reason != null) {
      throw new Refusal(ErrorKind.BUSY, reason);
    }
  }

  static Refusal gone() {
    return new Refusal(
        ErrorKind.TABLE_GONE, "the table is gone: it was dropped, or the server has restarted");
  }

  /** The table that the request names. */
  HostedTable of(PsRequestMessage request) {
    if (!request.hasTableId()) {
      throw Refusal.invalid("the request needs a table_id");
    }
    checkRestored();
    HostedTable table = byId.get(request.getTableId());
    if (request.hasTableUid() && (table == null || table.uid != request.getTableUid())) {
      throw gone();
    }
    if (table == null) {
      throw Refusal.invalid(
          "no table has the id %s; this server has %s"
              .formatted(
                  Integer.toUnsignedString(request.getTableId()),
                  byId.isEmpty()
                      ? "none"
                      : all().stream()
                          .map(known -> known.id + " (" + known.spec.name() + ")")
                          .toList()));
    }
    table.availability.checkReadable();
    if (request.hasTableUid() && table.restoredAtMillis > request.getRestoredAtMillis()) {
      throw new Refusal(
          ErrorKind.TABLE_GONE,
          "it has restarted from a checkpoint, and lost its latest changes to the table; load %s to take all servers back, or open the table again to go on as it is"
              .formatted(table.restoredFrom));
    }
    return table;
  }

  /** The table that the request names, whatever its state, or null. */
  @Nullable HostedTable find(PsRequestMessage request) {
    return request.hasTableId() ? byId.get(request.getTableId()) : null;
  }

  boolean awaitsRestore() {
    return awaitedRestore != null;
  }

  Optional<HostedTable> byName(String name) {
    return byId.values().stream().filter(table -> table.spec.name().equals(name)).findAny();
  }

  Optional<HostedTable> byUid(long uid) {
    return Optional.ofNullable(byUid.get(uid));
  }

  HostedTable.Sparse sparse(PsRequestMessage request) {
    return asSparse(of(request));
  }

  static HostedTable.Sparse asSparse(HostedTable table) {
    if (table instanceof HostedTable.Sparse sparse) {
      return sparse;
    }
    throw table.invalid("it is dense, and the command is for sparse tables");
  }

  HostedTable.Dense dense(PsRequestMessage request) {
    HostedTable table = of(request);
    if (table instanceof HostedTable.Dense dense) {
      return dense;
    }
    throw table.invalid("it is sparse, and the command is for dense tables");
  }

  List<HostedTable> all() {
    return byId.values().stream().sorted(Comparator.comparingInt(table -> table.id)).toList();
  }

  synchronized TableInfo create(CreateTableRequest request) {
    TableInfo wanted = request.getTable();
    TableSpec spec = SpecCodec.decode(wanted.getDefinition());
    return open(byName(spec.name()).orElseGet(() -> add(spec, request)), spec, wanted);
  }

  /** Refuses a table that is not the one that the caller means. */
  static TableInfo open(HostedTable table, TableSpec spec, TableInfo wanted) {
    if (table.availability.access() == Availability.Access.LOADING) {
      table.availability.checkReadable();
    }
    if (!table.spec.equals(spec)) {
      throw Refusal.invalid(
          "table %s exists as %s, which differs from %s".formatted(spec.name(), table.spec, spec));
    }
    if ((wanted.hasId() && wanted.getId() != table.id)
        || (wanted.hasUid() && wanted.getUid() != table.uid)) {
      throw table.invalid(
          "another table of this name is here, with id %d and uid %s; drop it and start again"
              .formatted(table.id, Long.toUnsignedString(table.uid)));
    }
    if (wanted.getEstablished()) {
      table.establish();
    }
    return table.info();
  }

  synchronized void drop(long uid) {
    shards.seal.check();
    byUid(uid)
        .ifPresent(
            table -> {
              discard(table);
              LOG.info("dropped table {}", table.spec.name());
            });
  }

  synchronized void discard(HostedTable table) {
    byId.remove(table.id, table);
    byUid.remove(table.uid, table);
    table.setAccess(Availability.Access.DROPPED);
    table.release();
  }

  synchronized void install(HostedTable table) {
    checkFree(table.spec, table.id);
    byId.put(table.id, table);
    byUid.put(table.uid, table);
    nextId = Math.max(nextId, table.id + 1);
    onAdded.accept(table);
  }

  private HostedTable add(TableSpec spec, CreateTableRequest request) {
    shards.seal.check();
    TableInfo wanted = request.getTable();
    int id = wanted.hasId() ? wanted.getId() : Math.max(nextId, request.getMinId());
    checkFree(spec, id);
    checkRoomFor(spec);
    // Blocks are made at first use, so without this check a huge table would fail only later.
    long needed = spec instanceof DenseSpec dense ? HostedTable.Dense.bytesFor(dense, shards) : 0;
    if (!budget.rows().tryCharge(needed)) {
      throw Budgets.noRoom("table " + spec.name(), needed, budget.rows().free(), budget);
    }
    HostedTable table;
    try {
      long uid = wanted.hasUid() ? wanted.getUid() : ThreadLocalRandom.current().nextLong();
      table = HostedTable.of(spec, id, uid, shards, budget);
    } finally {
      budget.rows().refund(needed); // the table has charged for itself
    }
    install(table);
    LOG.info("created table {}: {}", id, spec);
    return table;
  }

  /** For a table that a caller creates. A checkpoint's are loaded whatever the limits. */
  void checkRoomFor(TableSpec spec) {
    bounds.checkNewTable(spec, byId.size());
    checkRoomFor(1);
  }

  /** Refuses more tables than the heap has room for, however empty they are. */
  void checkRoomFor(long moreTables) {
    int held = Math.max(1, shards.held.size());
    long most = (ROOM_FOR_EMPTY_STORES + budget.limit() / 16) / EMPTY_STORE_BYTES / held;
    if (byId.size() + moreTables > most) {
      throw new Refusal(
          ErrorKind.FULL,
          "with %d shards and a budget of %s it holds at most %d tables; raise --memory, or use fewer --shards"
              .formatted(held, Budgets.describe(budget.limit()), most));
    }
  }

  private void checkFree(TableSpec spec, int id) {
    if (id < 0 || id == Integer.MAX_VALUE) {
      throw Refusal.invalid(
          "a table id must be below 2^31 - 1, got " + Integer.toUnsignedString(id));
    }
    HostedTable holder = byName(spec.name()).orElse(byId.get(id));
    if (holder != null) {
      throw Refusal.invalid(
          "table %s cannot have the id %d, since table %s has been made with the id %d"
              .formatted(spec.name(), id, holder.spec.name(), holder.id));
    }
  }
}
