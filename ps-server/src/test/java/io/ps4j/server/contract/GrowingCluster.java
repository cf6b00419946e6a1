package io.ps4j.server.contract;

import static org.awaitility.Awaitility.await;

import io.ps4j.client.ClusterStatus;
import io.ps4j.client.PsClient;
import io.ps4j.client.ServerStatus;
import io.ps4j.server.LocalCluster;
import io.ps4j.server.PsServer;
import io.ps4j.server.elastic.EqualCopies;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** An elastic cluster in this JVM, whose servers a test closes, adds and drains. */
final class GrowingCluster implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  final PsClient ps;
  private final LocalCluster founders;
  private final List<PsServer> added = new CopyOnWriteArrayList<>();
  private final Path directory;

  GrowingCluster(int servers, Path directory, Consumer<PsServer.Builder> settings) {
    this.directory = directory;
    founders = LocalCluster.start(servers, settings.andThen(one -> one.elastic(true).shards(12)));
    ps = PsClient.connect(founders.servers());
  }

  PsServer founder(int rank) {
    return founders.server(rank);
  }

  String servers() {
    return Stream.concat(Stream.of(founders.servers()), added.stream().map(PsServer::address))
        .collect(Collectors.joining(","));
  }

  PsServer join(Consumer<PsServer.Builder> settings) {
    var builder = PsServer.builder().listen("127.0.0.1:0").dataDirectory(directory).join(servers());
    settings.accept(builder);
    PsServer server = builder.start();
    added.add(server);
    return server;
  }

  /** Until so many servers are up, and nothing is moving or lacks a copy that it could have. */
  ClusterStatus awaitSettled(int up) {
    return awaitStatus(
        status ->
            status.servers().stream().filter(one -> one.state() == ServerStatus.State.UP).count()
                    == up
                && status.servers().stream().noneMatch(GrowingCluster::isDownUnnoticed)
                && (status.shardsLackingCopies().isEmpty() || up < status.replicas())
                && status.moves().isEmpty());
  }

  ClusterStatus awaitStatus(Predicate<ClusterStatus> condition) {
    return await()
        .atMost(PATIENCE)
        .pollInterval(Duration.ofMillis(50))
        .until(ps::status, condition);
  }

  void assertCopiesAreEqual() {
    EqualCopies.awaitIn(servers(), 12);
  }

  @Override
  public void close() {
    ps.close();
    added.forEach(PsServer::close);
    founders.close();
  }

  private static boolean isDownUnnoticed(ServerStatus server) {
    return server.state() == ServerStatus.State.DOWN && server.shards() + server.backupShards() > 0;
  }
}
