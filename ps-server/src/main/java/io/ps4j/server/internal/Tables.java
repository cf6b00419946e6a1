package io.ps4j.server.internal;

import io.ps4j.proto.internal.DenseLayout;
import io.ps4j.proto.internal.SpecCodec;
import io.ps4j.proto.v1.CreateTableRequest;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.TableInfo;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import io.ps4j.table.internal.DenseStore;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The tables of one server. Thread-safe. */
final class Tables {
  private static final Logger LOG = LoggerFactory.getLogger(Tables.class);

  /** The rest of the heap is for messages, and for the collector to work in. */
  private static final double DENSE_SHARE_OF_HEAP = 0.8;

  private final Shards shards;
  private final Map<Integer, HostedTable> byId = new ConcurrentHashMap<>();

  /** Ids are not used twice, so a plain stub cannot mistake a new table for a dropped one. */
  private int nextId;

  Tables(Shards shards) {
    this.shards = shards;
  }

  /** The table that the request names. */
  HostedTable of(PsRequestMessage request) {
    if (!request.hasTableId()) {
      throw Refusal.invalid("the request needs a table_id");
    }
    HostedTable table = byId.get(request.getTableId());
    if (request.hasTableUid() && (table == null || table.uid != request.getTableUid())) {
      throw new Refusal(
          ErrorKind.TABLE_GONE, "the table is gone: it was dropped, or the server has restarted");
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
    return table;
  }

  HostedTable.Sparse sparse(PsRequestMessage request) {
    HostedTable table = of(request);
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
    HostedTable table =
        byId.values().stream()
            .filter(known -> known.spec.name().equals(spec.name()))
            .findAny()
            .orElseGet(() -> add(spec, request));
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
    for (HostedTable table : all()) {
      if (table.uid == uid) {
        byId.remove(table.id);
        LOG.info("dropped table {}", table.spec.name());
      }
    }
  }

  private HostedTable add(TableSpec spec, CreateTableRequest request) {
    TableInfo wanted = request.getTable();
    int id = wanted.hasId() ? wanted.getId() : Math.max(nextId, request.getMinId());
    if (id < 0 || id == Integer.MAX_VALUE) {
      throw Refusal.invalid(
          "a table id must be below 2^31 - 1, got " + Integer.toUnsignedString(id));
    }
    HostedTable holder = byId.get(id);
    if (holder != null) {
      throw Refusal.invalid(
          "table %s cannot have the id %d, which %s has"
              .formatted(spec.name(), id, holder.spec.name()));
    }
    long uid = wanted.hasUid() ? wanted.getUid() : ThreadLocalRandom.current().nextLong();
    HostedTable table =
        spec instanceof SparseSpec sparse
            ? new HostedTable.Sparse(sparse, id, uid, shards)
            : newDense((DenseSpec) spec, id, uid);
    byId.put(id, table);
    nextId = Math.max(nextId, id + 1);
    LOG.info("created table {}: {}", id, spec);
    return table;
  }

  /** Blocks are made at first use, so without this check a huge table would fail only later. */
  private HostedTable newDense(DenseSpec spec, int id, long uid) {
    var layout = new DenseLayout(spec.length(), shards.map);
    long needed =
        layout.pieces().stream()
            .filter(piece -> shards.map.ownerOf(piece.shard()) == shards.rank)
            .mapToLong(piece -> DenseStore.bytesFor(spec, piece.length()))
            .sum();
    long taken =
        byId.values().stream()
            .mapToLong(
                table ->
                    table instanceof HostedTable.Dense dense
                        ? dense.fullBytes
                        : table.usage().getBytes())
            .sum();
    long free = (long) (Runtime.getRuntime().maxMemory() * DENSE_SHARE_OF_HEAP) - taken;
    if (needed > free) {
      throw new Refusal(
          ErrorKind.FULL,
          "table %s needs %d MiB here, and the heap has room for %d MiB; raise -Xmx or add servers"
              .formatted(spec.name(), needed >> 20, Math.max(0, free) >> 20));
    }
    return new HostedTable.Dense(spec, id, uid, shards, layout, needed);
  }
}
