package io.ps4j.server.internal;

import io.ps4j.proto.internal.ShardMap;
import io.ps4j.proto.internal.SpecCodec;
import io.ps4j.proto.v1.CreateTableRequest;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.Proposal;
import io.ps4j.proto.v1.TableEntry;
import io.ps4j.proto.v1.TableInfo;
import io.ps4j.proto.v1.Topology;
import io.ps4j.server.internal.council.Council;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.TableSpec;
import io.ps4j.table.internal.DenseStore;
import io.ps4j.table.internal.MemoryBudget;
import java.io.IOException;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The tables of an elastic cluster, which are whatever its topology says. Thread-safe. */
final class AgreedTables {
  private static final Logger LOG = LoggerFactory.getLogger(AgreedTables.class);

  private final Host host;
  private final Council council;

  AgreedTables(Host host, Council council) {
    this.host = host;
    this.council = council;
  }

  /** What callers can repeat is put off while the servers cannot agree. */
  static CompletableFuture<Topology> propose(Council council, Proposal.Builder proposal) {
    return council
        .propose(proposal.build())
        .handleAsync( // the answer takes a stream's lock, which the council's threads must not
            (topology, failure) -> {
              Throwable cause =
                  failure instanceof CompletionException ? failure.getCause() : failure;
              if (cause instanceof IOException) {
                throw new Refusal(
                    ErrorKind.BUSY, "the servers cannot agree just now: " + cause.getMessage());
              }
              if (cause != null) {
                throw Refusal.of(cause);
              }
              return topology;
            },
            Waiters.WAKER);
  }

  CompletableFuture<Topology> catchUp() {
    host.tables().checkRestored();
    return propose(council, Proposal.newBuilder().setRead(true));
  }

  CompletableFuture<TableInfo> create(CreateTableRequest request) {
    host.tables().checkRestored();
    var wanted = request.getTable().toBuilder();
    TableSpec spec = SpecCodec.decode(wanted.getDefinition());
    if (host.tables().byName(spec.name()).isEmpty()) {
      checkRoomFor(spec);
    }
    if (!wanted.hasUid()) {
      wanted.setUid(ThreadLocalRandom.current().nextLong());
    }
    return propose(council, Proposal.newBuilder().setCreateTable(wanted))
        .thenApply(
            any -> {
              HostedTable table = host.tables().byName(spec.name()).orElseThrow(Tables::gone);
              return Tables.open(table, spec, request.getTable());
            });
  }

  CompletableFuture<Topology> drop(long uid) {
    host.tables().checkRestored();
    host.shards().seal.check();
    return propose(council, Proposal.newBuilder().setDropTable(uid));
  }

  /** Makes and discards tables. {@code fit} gives a new one its stores before anyone can use it. */
  void adopt(Topology topology, Consumer<HostedTable> fit) {
    Tables tables = host.tables();
    Set<Long> uids =
        topology.getTablesList().stream()
            .map(entry -> entry.getTable().getUid())
            .collect(Collectors.toSet());
    for (HostedTable table : tables.all()) {
      if (!uids.contains(table.uid)) {
        tables.discard(table);
        LOG.info("dropped table {}", table.spec.name());
      }
    }
    for (TableEntry entry : topology.getTablesList()) {
      TableInfo info = entry.getTable();
      Optional<HostedTable> known = tables.byUid(info.getUid());
      HostedTable table = known.orElseGet(() -> newTable(info));
      table.availability.setLost(entry.getLostShardsList(), topology.getLastCheckpoint());
      table.followLoads(entry);
      if (known.isEmpty()) {
        fit.accept(table);
        table.establish();
        tables.install(table);
        LOG.info("created table {}: {}", table.id, table.spec);
      }
    }
  }

  private HostedTable newTable(TableInfo info) {
    TableSpec spec = SpecCodec.decode(info.getDefinition());
    return HostedTable.of(spec, info.getId(), info.getUid(), host.shards(), host.budget());
  }

  /** This server stands for all: they hold about as much, and are meant to have equal budgets. */
  private void checkRoomFor(TableSpec spec) {
    host.shards().seal.check();
    host.tables().checkRoomFor(spec);
    if (spec instanceof DenseSpec dense) {
      ShardMap map = host.shards().map;
      int servers = Math.max(1, map.presentRanks().length);
      int copies = Math.min(servers, council.topology().getReplicas());
      long needed = DenseStore.bytesFor(dense, dense.length()) / servers * copies;
      MemoryBudget budget = host.budget();
      if (needed > budget.rows().free()) {
        throw Budgets.noRoom("table " + spec.name(), needed, budget.rows().free(), budget);
      }
    }
  }
}
