package io.ps4j.server;

import io.micrometer.core.instrument.MeterRegistry;
import io.ps4j.client.Transport;
import io.ps4j.client.internal.security.Credentials;
import io.ps4j.client.internal.security.Guard;
import io.ps4j.client.internal.security.SecuritySettings;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.ShardMap;
import io.ps4j.server.internal.Budgets;
import io.ps4j.server.internal.CheckpointPolicy;
import io.ps4j.server.internal.DataDirectory;
import io.ps4j.server.internal.Node;
import io.ps4j.server.internal.Observatory;
import io.ps4j.server.internal.OwnAddress;
import io.ps4j.table.TableSpec;
import io.ps4j.table.internal.MemoryBudget;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a {@link PsServer.Builder} has collected, and what follows from it. */
final class ServerSettings {
  Address listen = Address.DEFAULT;
  @Nullable Address advertise;
  List<Address> cluster = List.of();
  int shards;
  ShardLayout layout = ShardLayout.INTERLEAVED;
  boolean insecure;
  SecuritySettings security = new SecuritySettings();
  Limits limits = Limits.defaults();
  long memoryBytes;
  @Nullable Path dataDirectory;
  @Nullable String checkpointDirectory;
  Duration checkpointEvery = Duration.ZERO;
  int checkpointsKept = 2;
  int checkpointDeltas;
  int trainers;
  Duration busyPoll = Duration.ZERO;
  int replicas = 1;
  boolean elastic;
  List<Address> seeds = List.of();
  Transport peerTransport = Transport.AUTO;
  @Nullable Address http;
  @Nullable MeterRegistry registry;
  final List<TableSpec> tables = new ArrayList<>();

  boolean isElastic() {
    return elastic || replicas > 1;
  }

  /** Throws {@link IllegalArgumentException} unless they fit together. It writes no file. */
  void checkFit() {
    if (!seeds.isEmpty() && !cluster.isEmpty()) {
      throw new IllegalArgumentException(
          "a server either founds a cluster with --cluster, or joins one with --join");
    }
    if (!seeds.isEmpty() && advertise == null && OwnAddress.isWildcard(listen)) {
      throw new IllegalArgumentException(
          "the cluster cannot reach a newcomer at "
              + listen
              + "; pass --advertise (in Java, advertise)");
    }
    // The cluster would record loopback, at which a newcomer on another host finds only itself.
    if (isElastic() && cluster.isEmpty() && advertise == null && OwnAddress.isWildcard(listen)) {
      throw new IllegalArgumentException(
          "servers that join cannot reach this one at "
              + listen
              + "; pass --advertise (in Java, advertise)");
    }
    int unusedRank = rank();
    if (seeds.isEmpty()) {
      ShardMap unused = mapOf(cluster.isEmpty() ? List.of(listen) : cluster);
    }
    requireCheckpointDirectory();
    CheckpointPolicy.checkDirectories(
        Objects.requireNonNullElse(dataDirectory, Path.of("")), checkpointDirectory);
    for (int i = 0; i < tables.size(); i++) {
      limits.bounds().checkDeclared(tables.get(i), i);
    }
    if (memoryBytes > 0) {
      MemoryBudget unused = Budgets.of(memoryBytes);
    }
  }

  /** Its place among the founders, or 0 if it has no list of them. */
  int rank() {
    return cluster.isEmpty() ? 0 : OwnAddress.rankIn(cluster, listen, advertise);
  }

  ShardMap mapOf(List<Address> servers) {
    int count = shards > 0 ? shards : ShardMap.defaultShardCount(servers.size());
    return switch (layout) {
      case INTERLEAVED -> ShardMap.interleaved(servers, count);
      case CONSECUTIVE -> ShardMap.consecutive(servers, count);
    };
  }

  Node.Settings forNode(
      Guard guard, Credentials credentials, Supplier<DataDirectory> defaultFiles) {
    requireCheckpointDirectory();
    MemoryBudget budget = memoryBytes > 0 ? Budgets.of(memoryBytes) : Budgets.SHARED;
    DataDirectory files =
        dataDirectory != null ? DataDirectory.within(dataDirectory) : defaultFiles.get();
    return new Node.Settings(
        budget,
        files,
        checkpointDirectory == null
            ? null
            : CheckpointPolicy.checked(
                files, checkpointDirectory, checkpointEvery, checkpointsKept, checkpointDeltas),
        trainers,
        peerTransport,
        new Observatory.Settings(http, registry, guard),
        List.copyOf(tables),
        guard,
        credentials,
        limits.bounds());
  }

  private void requireCheckpointDirectory() {
    if (checkpointDirectory == null && (!checkpointEvery.isZero() || checkpointDeltas > 0)) {
      throw new IllegalArgumentException(
          "a timer or deltas need a directory for the checkpoints: pass --checkpoint-dir (in"
              + " Java, checkpointDirectory)");
    }
  }
}
