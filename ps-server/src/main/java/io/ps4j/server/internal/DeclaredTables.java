package io.ps4j.server.internal;

import io.ps4j.client.PsException;
import io.ps4j.client.PsFullException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.PsUnreachableException;
import io.ps4j.client.internal.ClientSettings;
import io.ps4j.client.internal.Cluster;
import io.ps4j.client.internal.OtherServers;
import io.ps4j.client.internal.security.Credentials;
import io.ps4j.proto.internal.SpecCodec;
import io.ps4j.proto.v1.CreateTableRequest;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.Proposal;
import io.ps4j.proto.v1.TableEntry;
import io.ps4j.proto.v1.TableInfo;
import io.ps4j.proto.v1.Topology;
import io.ps4j.server.internal.council.Council;
import io.ps4j.table.TableSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates the tables that the operator has declared. */
final class DeclaredTables {
  /*
   * A table is made only if no server has it, so one that this server has lost stays lost. In a
   * fixed cluster rank 0 makes it, by the client's steps (see Catalog), and the others only compare.
   * In an elastic one each server proposes it, but not before any restore has ended.
   *
   * Whoever makes the tables puts off listings meanwhile, so a worker that is early waits for its
   * table, and cannot take its id. The others do so while they restore, since a table that is being
   * loaded looks half-made.
   *
   * A table that differs is only logged. To stop here would cost the cluster a server, and this one
   * the mark of its clean stop, which the restore has used up.
   */
  private static final Logger LOG = LoggerFactory.getLogger(DeclaredTables.class);
  private static final long PAUSE_MILLIS = 100;
  private static final Duration PATIENCE = Duration.ofSeconds(20);
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(3);
  private static final String WAITING = "the declared tables are not there yet";

  private final Host host;
  private final Admin admin;
  private final @Nullable Council council;
  private final boolean creates;
  private final OtherServers others;
  private final ScheduledThreadPoolExecutor timer = Daemons.timer("ps4j-declare");
  private final long startNanos = System.nanoTime();

  /** This and the next belong to the one round that runs at a time. */
  private final List<TableSpec> pending;

  private final Credentials credentials;
  private boolean warned;
  private @Nullable Cluster lines;

  DeclaredTables(
      List<TableSpec> specs,
      Host host,
      Admin admin,
      @Nullable Elastic elastic,
      Credentials credentials) {
    this.credentials = credentials;
    this.host = host;
    this.admin = admin;
    council = elastic == null ? null : elastic.replication.council;
    creates = elastic != null || host.shards().rank == 0;
    others = new OtherServers(host.shards().map.servers().size(), this::lines);
    pending = new ArrayList<>(specs);
    admin.putOffListing(specs.isEmpty() ? null : WAITING);
  }

  /** The server takes calls, and has restored what it had to. */
  void start() {
    if (!creates) {
      admin.putOffListing(null);
    }
    if (pending.isEmpty()) {
      return;
    }
    if (council == null && host.shards().map.servers().size() == 1) {
      round(); // it has nobody to wait for
    } else {
      timer.execute(this::round);
    }
  }

  synchronized void close() {
    timer.shutdown();
    if (lines != null) {
      lines.abort();
    }
  }

  /** Goes in the declared order, which thus gives the ids. */
  private void round() {
    while (!pending.isEmpty() && !timer.isShutdown()) {
      TableSpec spec = pending.get(0);
      try {
        settle(spec);
      } catch (PsUnreachableException | PsTimeoutException passing) {
        putOff(passing.getMessage());
        return;
      } catch (RuntimeException failure) {
        if (timer.isShutdown()) {
          return;
        }
        if (!(failure instanceof PsException) && Refusal.of(failure).kind == ErrorKind.BUSY) {
          putOff(Refusal.of(failure).getMessage());
          return;
        }
        Throwable cause = failure.getCause() instanceof Refusal refusal ? refusal : failure;
        LOG.error("the declaration of table {} has no effect: {}", spec.name(), cause.getMessage());
      }
      pending.remove(0);
    }
    admin.putOffListing(null);
    close();
  }

  private void putOff(@Nullable String reason) {
    if (creates) {
      admin.putOffListing(WAITING + ": " + reason);
    }
    if (!warned && System.nanoTime() - startNanos > PATIENCE.toNanos()) {
      warned = true;
      LOG.warn("the declared table {} is not there yet: {}", pending.get(0).name(), reason);
    }
    long pause = warned ? 10 * PAUSE_MILLIS : PAUSE_MILLIS;
    Future<?> unused = timer.schedule(this::round, pause, TimeUnit.MILLISECONDS);
  }

  private void settle(TableSpec spec) {
    if (council != null) {
      propose(council, spec);
      return;
    }
    Optional<TableInfo> own = host.tables().byName(spec.name()).map(HostedTable::info);
    own.ifPresent(table -> requireSame(table, spec));
    if (creates && own.filter(TableInfo::getEstablished).isEmpty()) {
      createEverywhere(spec, own.isPresent());
    } else if (own.isEmpty()) {
      throw busy("server 0 creates it at its own start, unless a server has lost it");
    }
  }

  private void createEverywhere(TableSpec spec, boolean begun) {
    List<TableInfo> known = others.tables();
    TableInfo wanted = definitionOf(spec);
    for (TableInfo copy : known) {
      if (copy.getDefinition().getName().equals(spec.name())) {
        if (copy.getEstablished() && !begun) {
          throw Refusal.invalid(
              "the other servers have it, and this one has lost it; load a checkpoint, or to start it afresh, drop it first (ps4j drop)");
        }
        requireSame(copy, spec);
        wanted = copy.toBuilder().setEstablished(false).build();
      }
    }
    int minId = known.stream().mapToInt(TableInfo::getId).max().orElse(-1) + 1;
    TableInfo table = host.tables().create(creation(wanted).setMinId(minId).build());
    try {
      others.create(creation(table).build());
    } catch (PsFullException refused) {
      others.drop(table.getUid());
      host.tables().drop(table.getUid());
      throw refused;
    }
    var mark = creation(table.toBuilder().setEstablished(true).build()).build();
    others.create(mark);
    TableInfo unused = host.tables().create(mark);
  }

  private void propose(Council seat, TableSpec spec) {
    if (!seat.admission().isDone()) {
      throw busy("this server has yet to be admitted to its cluster");
    }
    Topology topology = AgreedTables.propose(seat, Proposal.newBuilder().setRead(true)).join();
    host.tables().checkRestored();
    Optional<HostedTable> existing = host.tables().byName(spec.name());
    if (existing.isPresent()) {
      requireSame(existing.get().info(), spec);
      return;
    }
    if (Topologies.hasNothingToLose(topology)) {
      // A restore gives up if there is a table with rows, and a late founder would lose its shards.
      if (topology.getTablesList().stream().anyMatch(TableEntry::getLoading)) {
        throw busy("the cluster is restoring its checkpoint");
      }
      if (!Topologies.unservedShards(topology).isEmpty()) {
        throw busy("some shards have no server");
      }
    }
    TableInfo unused = admin.createTable(creation(definitionOf(spec)).build()).join();
  }

  private synchronized Cluster lines() {
    if (timer.isShutdown()) {
      throw busy("the server is stopping");
    }
    if (lines == null) {
      lines =
          Cluster.of(
              host.shards().map,
              ClientSettings.forPeers(PATIENCE, CONNECT_TIMEOUT, 3, credentials));
    }
    return lines;
  }

  private static void requireSame(TableInfo table, TableSpec declared) {
    TableSpec existing = SpecCodec.decode(table.getDefinition());
    if (!existing.equals(declared)) {
      throw Refusal.invalid(
          "it exists as %s, which differs from %s; declare it as it is, or drop it (ps4j drop)"
              .formatted(existing, declared));
    }
  }

  private static TableInfo definitionOf(TableSpec spec) {
    return TableInfo.newBuilder().setDefinition(SpecCodec.encode(spec)).build();
  }

  private static CreateTableRequest.Builder creation(TableInfo table) {
    return CreateTableRequest.newBuilder().setTable(table);
  }

  private static Refusal busy(String reason) {
    return new Refusal(ErrorKind.BUSY, reason);
  }
}
