package io.ps4j.server;

import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.ShardMap;
import io.ps4j.server.internal.DataDirectory;
import io.ps4j.server.internal.GrpcServer;
import io.ps4j.server.internal.Node;
import io.ps4j.server.internal.Seat;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Real servers in this JVM, on free loopback ports: for tests, and for trying things out.
 *
 * <pre>{@code
 * try (LocalCluster cluster = LocalCluster.start(3);
 *     PsClient ps = PsClient.connect(cluster.servers())) {
 *   ...
 * }
 * }</pre>
 */
public final class LocalCluster implements AutoCloseable {
  private static final int MAX_SERVERS = 256;

  private final List<PsServer> members;

  /** Where the servers of an elastic cluster keep their logs. */
  private final @Nullable Path logs;

  private LocalCluster(List<PsServer> members, @Nullable Path logs) {
    this.logs = logs;
    this.members = members;
  }

  /**
   * Returns once this many servers, from 1 to 256, take calls. They save to and load from any path,
   * and relative ones start in the working directory.
   */
  public static LocalCluster start(int servers) {
    return start(servers, any -> {});
  }

  /**
   * The same with settings for every server, such as {@code server -> server.memory(64 << 20)}. The
   * cluster chooses the addresses itself, and ignores {@code listen}, {@code advertise}, {@code
   * cluster} and {@code join}. For {@code http}, give port 0.
   */
  public static LocalCluster start(int servers, Consumer<PsServer.Builder> settings) {
    if (servers < 1 || servers > MAX_SERVERS) {
      throw new IllegalArgumentException(
          "a local cluster has from 1 to " + MAX_SERVERS + " servers, got " + servers);
    }
    PsServer.Builder builder = PsServer.builder();
    settings.accept(builder);
    var launcher = new Launcher(builder.settings);
    // Bind first and form the cluster afterwards, so that no port is free in between.
    List<GrpcServer> bound = new ArrayList<>();
    List<PsServer> members = new ArrayList<>();
    Path logs = builder.settings.isElastic() ? newDirectory() : null;
    try {
      while (bound.size() < servers) {
        bound.add(launcher.bind(new Address(Address.DEFAULT.host(), 0)));
      }
      ShardMap map = builder.settings.mapOf(bound.stream().map(GrpcServer::address).toList());
      for (GrpcServer grpc : bound) {
        Node.Settings own = launcher.nodeSettings(DataDirectory::anywhere);
        Seat seat = launcher.seatIn(map, members.size(), logs != null ? logs : own.files().root());
        members.add(new PsServer(grpc, seat, own));
      }
    } catch (RuntimeException failure) {
      bound.forEach(GrpcServer::close);
      members.forEach(PsServer::close);
      delete(logs);
      throw failure;
    }
    return new LocalCluster(List.copyOf(members), logs);
  }

  /** The addresses by rank, in the form that {@code PsClient.connect} takes. */
  public String servers() {
    return members.stream().map(PsServer::address).collect(Collectors.joining(","));
  }

  /** One of the servers. Close it to see how your code copes without it. */
  public PsServer server(int rank) {
    return members.get(rank);
  }

  /** Stops every server. */
  @Override
  public void close() {
    // Side by side, since a last save needs them all.
    members.stream()
        .map(
            member ->
                CompletableFuture.runAsync(
                    member::close, task -> new Thread(task, "ps4j-stop").start()))
        .toList()
        .forEach(CompletableFuture::join);
    delete(logs);
  }

  private static Path newDirectory() {
    try {
      return Files.createTempDirectory("ps4j-cluster");
    } catch (IOException failure) {
      throw new UncheckedIOException("cannot make a directory for the cluster's logs", failure);
    }
  }

  private static void delete(@Nullable Path directory) {
    if (directory != null && Files.exists(directory)) {
      try (Stream<Path> paths = Files.walk(directory)) {
        for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
          Files.deleteIfExists(path);
        }
      } catch (IOException failure) {
        throw new UncheckedIOException("cannot remove the cluster's logs", failure);
      }
    }
  }
}
