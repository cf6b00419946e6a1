package io.ps4j.server.elastic;

import static org.awaitility.Awaitility.await;

import io.ps4j.client.ClusterStatus;
import io.ps4j.client.PsClient;
import io.ps4j.client.ServerStatus;
import io.ps4j.server.PsServer;
import io.ps4j.server.contract.ReservedPort;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** An elastic cluster in this JVM, whose servers share a directory and can restart. */
final class SavingCluster implements AutoCloseable {
  static final int SHARDS = 12;
  static final Duration PATIENCE = Duration.ofSeconds(60);
  static final long[] KEYS = LongStream.range(0, 2000).toArray();
  static final SparseSpec ITEMS =
      SparseSpec.builder("items", 4)
          .initializer(Initializer.uniform(-1, 1))
          .optimizer(Optimizer.adam(0.1f))
          .keepAges(true)
          .build();
  static final DenseSpec NET =
      DenseSpec.builder("net", 5000).optimizer(Optimizer.adagrad(0.1f)).build();

  private final Path directory;
  private final Consumer<PsServer.Builder> settings;
  private final List<ReservedPort> ports = new ArrayList<>();
  private final String founders;
  private final Map<Integer, PsServer> running = new TreeMap<>();
  private final List<PsClient> clients = new ArrayList<>();

  SavingCluster(Path directory, int servers, Consumer<PsServer.Builder> settings) {
    this.directory = directory;
    this.settings = settings;
    while (ports.size() < servers) {
      ports.add(new ReservedPort());
    }
    founders = ports.stream().map(ReservedPort::address).collect(Collectors.joining(","));
    startAll();
  }

  /** One step on both tables, which it creates if need be. */
  static void train(PsClient ps, long seed) {
    ps.sparseTable(ITEMS).push(KEYS, gradients(KEYS.length * ITEMS.dim(), seed));
    ps.denseTable(NET).push(gradients((int) NET.length(), seed));
  }

  static void until(Callable<Boolean> condition) {
    await()
        .atMost(PATIENCE)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .until(condition);
  }

  PsClient connect() {
    PsClient ps = PsClient.builder(servers()).timeout(PATIENCE).build();
    clients.add(ps);
    return ps;
  }

  String address(int rank) {
    return ports.get(rank).address();
  }

  void startAll() {
    for (int rank = 0; rank < ports.size(); rank++) {
      start(rank);
    }
  }

  void start(int rank) {
    running.put(rank, builder(rank).cluster(founders).shards(SHARDS).start());
  }

  void join() {
    ports.add(new ReservedPort());
    running.put(ports.size() - 1, builder(ports.size() - 1).join(servers()).start());
  }

  /** Returns whether it has kept all that it acknowledged. */
  boolean stop(int rank) {
    PsServer server = running.remove(rank);
    server.close();
    return !server.lastSaveFailed();
  }

  /** The same for all of them at once. */
  boolean stopAll() {
    List<PsServer> all = List.copyOf(running.values());
    running.clear();
    all.stream()
        .map(server -> CompletableFuture.runAsync(server::close, task -> new Thread(task).start()))
        .toList()
        .forEach(CompletableFuture::join);
    return all.stream().noneMatch(PsServer::lastSaveFailed);
  }

  /** Waits until exactly the running servers are up, and no shard is moving or lacks a copy. */
  void awaitSettled(PsClient ps) {
    until(
        () -> {
          ClusterStatus status = ps.status();
          return status.moves().isEmpty()
              && status.shardsLackingCopies().isEmpty()
              && status.servers().stream()
                  .allMatch(one -> running.containsKey(one.rank()) ? isUp(one) : holdsNothing(one));
        });
  }

  /** It waits while a server has yet to learn of its place in a chain. */
  void assertCopiesAreEqual() {
    EqualCopies.awaitIn(servers(), SHARDS);
  }

  @Override
  public void close() {
    clients.forEach(PsClient::close);
    stopAll();
    ports.forEach(ReservedPort::close);
  }

  private static boolean isUp(ServerStatus server) {
    return server.state() == ServerStatus.State.UP;
  }

  /** Its state would not do: it is DOWN once it is silent, before the cluster has noticed. */
  private static boolean holdsNothing(ServerStatus server) {
    return server.shards() + server.backupShards() == 0;
  }

  private String servers() {
    return running.keySet().stream().map(this::address).collect(Collectors.joining(","));
  }

  private PsServer.Builder builder(int rank) {
    var builder = PsServer.builder().listen(ports.get(rank).handOver()).dataDirectory(directory);
    settings.accept(builder.elastic(true));
    return builder;
  }

  private static float[] gradients(int count, long seed) {
    var random = new Random(seed);
    float[] values = new float[count];
    for (int i = 0; i < count; i++) {
      values[i] = random.nextFloat() - 0.5f;
    }
    return values;
  }
}
