package io.ps4j.cli.bench;

import io.ps4j.client.PsClient;
import io.ps4j.client.ServerStatus;
import io.ps4j.client.Transport;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One run: starts what it needs, measures each workload, and leaves nothing behind. */
final class Bench {
  private final Settings settings;
  private final Set<Workload> workloads;
  private final Path checkpointDirectory;
  private final Consumer<String> log;

  Bench(
      Settings settings, Set<Workload> workloads, Path checkpointDirectory, Consumer<String> log) {
    this.checkpointDirectory = checkpointDirectory;
    this.settings = settings;
    this.workloads = workloads;
    this.log = log;
  }

  /** Measures a running cluster, or with null a server of its own. */
  Results run(@Nullable String cluster) throws IOException, InterruptedException {
    Results.Servers servers;
    List<Comparison> comparisons;
    try (var children = new Children(log)) {
      String address = cluster;
      List<String> flags = List.of();
      if (address == null) {
        Child server = children.startServer();
        address = server.address();
        flags = server.flags();
      }
      try (PsClient ps = PsClient.builder(address).transport(Transport.TCP).build();
          var tables = new ScratchTables(ps, cluster != null, log)) {
        servers = new Results.Servers(cluster == null, ps.servers().size(), kernels(ps), flags);
        comparisons = time(ps, tables, new Rounds(settings, children.startEchoPeer()));
      }
    }
    Footprint footprint = null;
    if (workloads.contains(Workload.MEMORY)) {
      log.accept("memory: filling a fresh server with %,d rows".formatted(settings.memoryRows()));
      footprint = Footprint.measure(settings, log);
    }
    CheckpointFigures checkpoint =
        workloads.contains(Workload.CHECKPOINT)
            ? CheckpointBench.measure(settings, checkpointDirectory, log)
            : null;
    return new Results(Machine.current(), servers, settings, comparisons, footprint, checkpoint);
  }

  private List<Comparison> time(PsClient ps, ScratchTables tables, Rounds rounds)
      throws IOException {
    List<Workload> timed = workloads.stream().filter(each -> !each.needsFreshServers()).toList();
    List<Comparison> comparisons = new ArrayList<>();
    SparseLoad sparse = null;
    for (Workload workload : timed) {
      Target.Checked target;
      if (workload.kind == Workload.Kind.DENSE) {
        target =
            new DenseLoad(
                tables.create(name -> DenseLoad.createTable(ps, name, workload.denseBytes)));
      } else {
        if (sparse == null) {
          log.accept("filling a table with %,d rows".formatted(settings.rows()));
          sparse =
              new SparseLoad(
                  tables.create(name -> SparseLoad.createTable(ps, name, settings.dim())),
                  settings);
        }
        target = sparse.calls(workload);
      }
      log.accept(
          "timing %s (%d of %d)".formatted(workload, timed.indexOf(workload) + 1, timed.size()));
      comparisons.addAll(rounds.compare(workload, target));
    }
    return comparisons;
  }

  /** Also makes sure that every server is up before any table is made. */
  private static String kernels(PsClient ps) throws IOException {
    List<ServerStatus> servers = ps.status().servers();
    for (ServerStatus server : servers) {
      if (server.problem().isPresent()) {
        throw new IOException(server.problem().get());
      }
    }
    return servers.stream()
        .map(ServerStatus::kernels)
        .distinct()
        .collect(Collectors.joining(" and "));
  }
}
