package io.ps4j.client.internal;

import io.ps4j.client.ClusterStatus;
import io.ps4j.client.PsException;
import io.ps4j.client.PsTableLostException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.PsUnreachableException;
import io.ps4j.client.ServerStatus;
import io.ps4j.client.ShardMove;
import io.ps4j.client.TableStats;
import io.ps4j.proto.internal.ShardMap;
import io.ps4j.proto.v1.GetStatsRequest;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.ServerStats;
import io.ps4j.proto.v1.TableDefinition;
import io.ps4j.proto.v1.TableUsage;
import io.ps4j.proto.v1.Topology;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Gathers the servers' statistics, and adds them up by table. */
public final class StatusReader {
  private record Table(
      int id,
      TableSpec spec,
      List<Long> rowsByServer,
      long embeddings,
      long awaitingAdmission,
      long bytes,
      float learningRate)
      implements TableStats {}

  private record Server(
      int rank,
      String address,
      ServerStatus.State state,
      int shards,
      int backupShards,
      Optional<String> problem,
      long rows,
      long tableBytes,
      long budgetBytes,
      long heapUsedBytes,
      long heapMaxBytes,
      long allocatedBytes,
      Duration uptime,
      String kernels)
      implements ServerStatus {}

  private record Status(
      long epoch,
      int shardCount,
      boolean isElastic,
      int replicas,
      List<Integer> shardsLackingCopies,
      List<Integer> lostShards,
      List<ShardMove> moves,
      Optional<String> lastCheckpoint,
      List<ServerStatus> servers,
      List<TableStats> tables,
      List<String> warnings)
      implements ClusterStatus {}

  private record Answer(ServerStats stats, Optional<String> problem, boolean isBehind) {}

  private static final int MOST_TRIES = 5;

  private static final AdminCommand<ServerStats> GET_STATS =
      new AdminCommand<>(
          "reading statistics",
          PsCmdID.PS_GET_STATS,
          GetStatsRequest.getDefaultInstance(),
          ServerStats.parser());

  private static final AdminCommand<Topology> GET_TOPOLOGY =
      new AdminCommand<>(
          GET_STATS.name(), PsCmdID.PS_GET_TOPOLOGY, GET_STATS.argument(), Topology.parser());

  private final Cluster cluster;

  public StatusReader(Cluster cluster) {
    this.cluster = cluster;
  }

  public TableStats table(TableRef table) {
    ShardMap map = cluster.map();
    List<Share> shares = Share.all(map);
    List<ServerStats> answers = GET_STATS.askShares(cluster, shares);
    List<ServerStats> stats =
        new ArrayList<>(
            Collections.nCopies(map.servers().size(), ServerStats.getDefaultInstance()));
    for (int i = 0; i < shares.size(); i++) {
      stats.set(shares.get(i).rank(), answers.get(i));
    }
    List<String> losers = serversWithout(table, stats);
    if (!losers.isEmpty()) {
      throw new PsTableLostException(Catalog.lossOf(table.spec().name(), losers));
    }
    return addUp(table, stats, map);
  }

  /** Each server counts the shards that it has just then, so a count during a move is made anew. */
  public ClusterStatus cluster() {
    for (int tries = 1; ; tries++) {
      ShardMap map = cluster.map();
      List<Answer> answers = askEach(map);
      boolean inStep =
          cluster.follower().epoch() == map.epoch() && answers.stream().noneMatch(Answer::isBehind);
      if (inStep || tries == MOST_TRIES) {
        return summarize(map, answers);
      }
    }
  }

  /** For an elastic cluster. */
  boolean isAnsweredBy(int rank) {
    try {
      cluster.follower().learn(askForTopology(rank).get());
      return true;
    } catch (PsUnreachableException | PsTimeoutException silent) {
      return false;
    }
  }

  private Supplier<Topology> askForTopology(int rank) {
    return begin(GET_TOPOLOGY, request -> request.notWaitingForStart().atAnyEpoch(), rank);
  }

  private List<Answer> askEach(ShardMap map) {
    List<Supplier<Topology>> topologies = new ArrayList<>();
    List<Supplier<ServerStats>> stats = new ArrayList<>();
    for (int rank = 0; rank < map.servers().size(); rank++) {
      if (map.isElastic()) {
        topologies.add(askForTopology(rank));
      }
      stats.add(begin(GET_STATS, Request::notWaitingForStart, rank));
    }
    List<Answer> answers = new ArrayList<>();
    for (int rank = 0; rank < stats.size(); rank++) {
      try {
        boolean behind = false;
        if (map.isElastic()) {
          Topology theirs = topologies.get(rank).get();
          cluster.follower().learn(theirs);
          behind = theirs.getEpoch() < map.epoch();
        }
        answers.add(new Answer(stats.get(rank).get(), Optional.empty(), behind));
      } catch (PsException failure) {
        String problem =
            String.valueOf(failure.getMessage()).replace(GET_STATS.name() + " failed: ", "");
        answers.add(new Answer(ServerStats.getDefaultInstance(), Optional.of(problem), false));
      }
    }
    return answers;
  }

  private <T> Supplier<T> begin(AdminCommand<T> command, UnaryOperator<Request> adjust, int rank) {
    Operation<List<T>> operation = command.operation(cluster, adjust, rank);
    Call call = cluster.calls().begin(operation);
    return () -> cluster.calls().finish(operation, call).get(0);
  }

  private ClusterStatus summarize(ShardMap map, List<Answer> answers) {
    var placements = new Placements(cluster.follower().topology());
    List<ServerStats> stats = answers.stream().map(Answer::stats).toList();
    List<ServerStatus> servers =
        IntStream.range(0, answers.size())
            .mapToObj(rank -> server(map, placements, rank, answers.get(rank)))
            .toList();
    List<TableStats> tables = new ArrayList<>();
    List<String> warnings = new ArrayList<>(placements.warnings());
    boolean allAnswered =
        servers.stream().allMatch(server -> server.problem().isEmpty() || server.shards() == 0);
    for (TableRef table : tablesIn(stats, map)) {
      TableStats total = addUp(table, stats, map);
      tables.add(total);
      List<String> losers = map.isElastic() ? List.of() : serversWithout(table, stats);
      if (!losers.isEmpty()) {
        warnings.add(Catalog.lossOf(table.spec().name(), losers));
      } else if (allAnswered) {
        skewOf(total, servers).ifPresent(warnings::add);
      }
    }
    servers.forEach(server -> warnings.addAll(troublesOf(server, stats.get(server.rank()))));
    return new Status(
        map.epoch(),
        map.shardCount(),
        map.isElastic(),
        Math.max(1, map.toProto().getReplicas()),
        placements.lackingCopies(),
        placements.lost(),
        placements.moves(),
        Optional.of(placements.topology().getLastCheckpoint()).filter(last -> !last.isEmpty()),
        servers,
        List.copyOf(tables),
        List.copyOf(warnings));
  }

  private ServerStatus server(ShardMap map, Placements placements, int rank, Answer answer) {
    ServerStats stats = answer.stats;
    String address = cluster.addresses().get(rank);
    ServerStatus.State state = placements.stateOf(rank, answer.problem.isEmpty());
    List<TableUsage> tables = stats.getTablesList();
    return new Server(
        rank,
        address,
        state,
        map.shardsOf(rank).length,
        placements.backupsOn(rank),
        state == ServerStatus.State.LEFT
            ? Optional.of("server " + address + " has left")
            : answer.problem,
        tables.stream()
            .filter(usage -> usage.getTable().getDefinition().hasDim())
            .mapToLong(TableUsage::getRows)
            .sum(),
        tables.stream().mapToLong(TableUsage::getBytes).sum(),
        stats.getBudgetBytes(),
        stats.getHeapUsedBytes(),
        stats.getHeapMaxBytes(),
        stats.getAllocatedBytes(),
        Duration.ofMillis(stats.getUptimeMillis()),
        stats.getKernels());
  }

  private static List<String> troublesOf(ServerStatus server, ServerStats stats) {
    List<String> troubles = new ArrayList<>();
    boolean refuses = false;
    for (TableUsage usage : stats.getTablesList()) {
      TableDefinition definition = usage.getTable().getDefinition();
      String subject = "table %s on server %s ".formatted(definition.getName(), server.address());
      long restoredAt = usage.getTable().getRestoredAtMillis();
      if (usage.getUnavailable()) {
        troubles.add(subject + "is unavailable, since a load failed midway; load it again");
      } else if (restoredAt != 0) {
        troubles.add(
            subject
                + "went back to its last checkpoint at "
                + Instant.ofEpochMilli(restoredAt)
                + "; load "
                + usage.getTable().getRestoredFrom()
                + " to take all servers back");
      }
      refuses |= definition.hasDim() && !definition.getEvict();
    }
    if (refuses && server.tableBytes() > 0.85 * server.budgetBytes()) {
      troubles.add(
          "server %s has used %d%% of its memory budget, and refuses new rows from about 93%%"
              .formatted(server.address(), 100 * server.tableBytes() / server.budgetBytes()));
    }
    return troubles;
  }

  /** Warns of a server with a quarter more than its share, and more than chance explains. */
  private Optional<String> skewOf(TableStats table, List<ServerStatus> servers) {
    if (table.spec() instanceof SparseSpec spec && !spec.mixKeys()) {
      for (ServerStatus server : servers) {
        double share = (double) table.rows() * server.shards() / cluster.map().shardCount();
        long rows = table.rowsByServer().get(server.rank());
        if (rows > 1.25 * share + 4 * Math.sqrt(share)) {
          return Optional.of(
              "table %s is skewed: server %s holds %d of its %d rows; if ids share a stride, create it with mixKeys(true)"
                  .formatted(spec.name(), server.address(), rows, table.rows()));
        }
      }
    }
    return Optional.empty();
  }

  private List<String> serversWithout(TableRef table, List<ServerStats> stats) {
    return IntStream.range(0, stats.size())
        .filter(rank -> !stats.get(rank).equals(ServerStats.getDefaultInstance()))
        .filter(rank -> usageOf(table, stats.get(rank)).isEmpty())
        .mapToObj(rank -> cluster.server(rank).peer().toString())
        .toList();
  }

  private static List<TableRef> tablesIn(List<ServerStats> stats, ShardMap map) {
    return stats.stream()
        .flatMap(server -> server.getTablesList().stream())
        .filter(usage -> map.isElastic() || usage.getTable().getEstablished())
        .map(usage -> TableRef.of(usage.getTable()))
        .distinct()
        .sorted(Comparator.comparingInt(TableRef::id))
        .toList();
  }

  private static TableStats addUp(TableRef table, List<ServerStats> stats, ShardMap map) {
    List<Optional<TableUsage>> parts =
        stats.stream().map(server -> usageOf(table, server)).toList();
    List<TableUsage> present = parts.stream().flatMap(Optional::stream).toList();
    return new Table(
        table.id(),
        table.spec(),
        parts.stream().map(part -> part.map(TableUsage::getRows).orElse(0L)).toList(),
        present.stream().mapToLong(TableUsage::getEmbeddings).sum(),
        present.stream().mapToLong(TableUsage::getAwaitingAdmission).sum(),
        present.stream().mapToLong(TableUsage::getBytes).sum(),
        parts.get(map.lead()).orElse(present.get(0)).getLearningRate());
  }

  private static Optional<TableUsage> usageOf(TableRef table, ServerStats stats) {
    return stats.getTablesList().stream()
        .filter(usage -> usage.getTable().getUid() == table.uid())
        .findAny();
  }
}
