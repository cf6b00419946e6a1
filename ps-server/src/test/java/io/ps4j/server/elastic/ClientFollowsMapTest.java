package io.ps4j.server.elastic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.ps4j.client.Bags;
import io.ps4j.client.Bundle;
import io.ps4j.client.ClusterStatus;
import io.ps4j.client.DenseTable;
import io.ps4j.client.Mode;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.PsUnreachableException;
import io.ps4j.client.RowPage;
import io.ps4j.client.ServerStatus;
import io.ps4j.client.SparseTable;
import io.ps4j.client.Transport;
import io.ps4j.server.LocalCluster;
import io.ps4j.server.PsServer;
import io.ps4j.server.contract.Slow;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.SparseSpec;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Training code sees no error, and every change once, while servers come and go. */
@Slow
class ClientFollowsMapTest {
  private static final Duration PATIENCE = Duration.ofSeconds(60);
  private static final SparseSpec COUNTS = SparseSpec.builder("counts", 1).keepAges(true).build();
  private static final int LENGTH = 3000;
  private static final DenseSpec NET = DenseSpec.builder("net", LENGTH).build();
  private static final long[] KEYS = LongStream.range(0, LENGTH).toArray();
  private static final float[] ONES = filled(LENGTH, 1);

  @TempDir Path directory;
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private LocalCluster cluster;

  @AfterEach
  void closeAll() throws Exception {
    while (!opened.isEmpty()) {
      opened.pop().close();
    }
  }

  @ParameterizedTest
  @EnumSource(Transport.class)
  void everyKindOfPushCountsOnceThroughADeathAJoinAndADrain(Transport transport) {
    start(3, 2);
    PsClient ps = keep(builder().transport(transport).retries(0).chunkBytes(2048).build());
    SparseTable counts = ps.sparseTable(COUNTS);
    DenseTable net = ps.denseTable(NET);
    int[] lengths = new int[30];
    Arrays.fill(lengths, LENGTH / 30);
    Bags bags = Bags.sum(KEYS, lengths);
    float[] rows = new float[LENGTH];
    float[] weights = new float[LENGTH];
    Bundle bundle =
        new Bundle()
            .push(counts, KEYS, ONES)
            .push(net, ONES)
            .pull(counts, KEYS, rows)
            .pull(net, weights);
    var steps = new AtomicInteger();

    whileRepeating(
        steps,
        () -> {
          counts.push(KEYS, ONES);
          counts.push(bags, filled(30, 1));
          net.push(ONES);
          bundle.run();
          int step = steps.get() + 1;
          assertThat(rows).containsOnly(3f * step);
          assertThat(weights).containsOnly(2f * step);
          assertThat(counts.pull(bags)).containsOnly(3f * step * LENGTH / 30);
          assertThat(counts.stats().rows()).isEqualTo(LENGTH);
        },
        this::join,
        () -> kill(0),
        () -> keep(builder().build()).drain(address(1)));

    assertThat(ps.status().servers())
        .extracting(server -> server.state().name())
        .containsExactly("DOWN", "LEFT", "UP", "UP");
    EqualCopies.awaitIn(address(2), ps.status().shardCount());
  }

  @Test
  void roundsBarriersAndCollectivesOutliveTheirLead() {
    start(3, 2);
    var stop = new AtomicBoolean();
    var steps = new AtomicInteger();
    List<CompletableFuture<Void>> workers = new ArrayList<>();
    for (int rank = 0; rank < 2; rank++) {
      PsClient ps = keep(builder().worker(rank, 2).mode(Mode.sync()).build());
      workers.add(inThread(() -> trainUntil(stop, ps, steps)));
    }
    var all = CompletableFuture.anyOf(workers.toArray(CompletableFuture[]::new));

    try {
      for (Runnable fault : List.<Runnable>of(() -> kill(0), this::join)) {
        awaitProgress(steps, all);
        fault.run();
      }
      awaitProgress(steps, all);
    } finally {
      stop.set(true);
    }

    workers.forEach(CompletableFuture::join);
  }

  @Test
  void aClientWithAnOldMapReachesEveryShardOnce() {
    start(3, 2);
    List<SparseTable> stale = new ArrayList<>();
    while (stale.size() < 5) {
      stale.add(keep(builder().build()).sparseTable(COUNTS));
    }
    stale.get(0).push(KEYS, ONES);
    Iterator<RowPage> scan = stale.get(0).scan().withPageRows(20).iterator();
    LongStream.Builder scanned = LongStream.builder();
    Arrays.stream(scan.next().keys()).forEach(scanned);

    join();
    kill(0);

    scan.forEachRemaining(page -> Arrays.stream(page.keys()).forEach(scanned));
    assertThat(scanned.build().toArray()).containsExactlyInAnyOrder(KEYS);
    assertThat(stale.get(1).stats().rows()).isEqualTo(LENGTH);
    assertThat(stale.get(2).shrink(2)).isZero();
    assertThat(stale.get(2).shrink(2)).isEqualTo(LENGTH);
    stale.get(3).pushToServer(0, new long[] {0}, new float[] {5});
    assertThat(stale.get(3).pull(new long[] {0})).containsExactly(5);
    stale.get(4).clear();
    assertThat(stale.get(4).stats().rows()).isZero();
  }

  @Test
  void geoWorkersSeeEachOthersChangesAfterAFailover() {
    start(3, 2);
    PsClient first = keep(builder().worker(0, 2).mode(Mode.geo(1)).build());
    PsClient second = keep(builder().worker(1, 2).mode(Mode.geo(1)).build());
    SparseTable written = first.sparseTable(COUNTS);
    SparseTable read = second.sparseTable(COUNTS);
    assertThat(read.pull(KEYS)).containsOnly(0);
    written.push(KEYS, ONES);
    first.step();
    first.flush();

    kill(1);
    second.step();

    assertThat(read.pull(KEYS)).containsOnly(1);
  }

  @Test
  void tablesAreCreatedAndDroppedWhileAListedServerIsDead() {
    start(3, 2);
    cluster.server(0).close();

    PsClient ps = keep(builder().build());
    ps.denseTable(NET).push(ONES);
    float[] weights = new float[LENGTH];
    ps.denseTable("net").pull(weights);

    assertThat(weights).containsOnly(1);
    assertThat(ps.dropTable("net")).isTrue();
    assertThat(ps.tables()).isEmpty();
  }

  @Test
  void anOnlyCopyThatIsDownIsNamedWithItsServerAndTheLastCheckpoint() {
    start(3, 1);
    PsClient ps = keep(builder().build());
    ps.sparseTable(COUNTS).push(KEYS, ONES);
    String checkpoint = ps.save("day-1").checkpoint();
    SparseTable hasty =
        keep(builder().timeout(Duration.ofSeconds(3)).build()).sparseTable("counts");

    cluster.server(1).close();
    awaitStatus(status -> !status.lostShards().isEmpty());

    assertThat(hasty.pull(new long[] {2})).containsExactly(1);
    assertThatThrownBy(() -> hasty.pull(new long[] {1}))
        .isInstanceOfAny(PsUnreachableException.class, PsTimeoutException.class)
        .hasMessageContainingAll("shards 1, 4, 7", address(1), checkpoint);
  }

  /** The deadline may fall between two tries, or while one is being relayed. */
  @Test
  void aRelayedPooledPullWaitsForAShardWhoseServerIsDown() {
    start(3, 1);
    SparseTable stale = keep(builder().timeout(Duration.ofSeconds(3)).build()).sparseTable(COUNTS);
    PsServer joined = join();
    joined.close();
    awaitStatus(status -> !status.lostShards().isEmpty());

    assertThatThrownBy(() -> stale.pull(Bags.sum(KEYS, new int[] {LENGTH})))
        .isInstanceOfAny(PsUnreachableException.class, PsTimeoutException.class)
        .hasMessageContaining("is on server " + joined.address());
  }

  @Test
  void aDrainNeedsAnElasticClusterAndOneOfItsServers() {
    LocalCluster fixed = keep(LocalCluster.start(1));
    assertThatThrownBy(() -> keep(PsClient.connect(fixed.servers())).drain(fixed.servers()))
        .isInstanceOf(PsInvalidCallException.class)
        .hasMessageContaining("--elastic");

    start(2, 2);
    PsClient ps = keep(builder().build());
    assertThatThrownBy(() -> ps.drain(fixed.servers()))
        .isInstanceOf(PsInvalidCallException.class)
        .hasMessageContainingAll("no server", address(0));
    assertThat(ps.status().warnings()).anyMatch(warning -> warning.contains("three servers"));
  }

  private static void trainUntil(AtomicBoolean stop, PsClient ps, AtomicInteger steps) {
    SparseTable counts = ps.sparseTable(COUNTS);
    DenseTable net = ps.denseTable(NET);
    float[] rows = new float[LENGTH];
    float[] weights = new float[LENGTH];
    Bundle bundle =
        new Bundle()
            .push(counts, KEYS, ONES)
            .push(net, ONES)
            .pull(counts, KEYS, rows)
            .pull(net, weights);
    float[] votes = {0, 0};
    for (int round = 1; votes[0] == 0; round++) {
      ps.step(bundle);
      assertThat(rows).containsOnly(2f * round);
      assertThat(weights).containsOnly(2f * round);
      ps.barrier("evaluated");
      votes = new float[] {stop.get() ? 1 : 0, round};
      ps.allReduce(votes);
      assertThat(votes[1]).isEqualTo(2f * round);
      steps.incrementAndGet();
    }
  }

  /** Runs each fault between steps that go on all the while. */
  private static void whileRepeating(AtomicInteger steps, Runnable step, Runnable... faults) {
    var stop = new AtomicBoolean();
    CompletableFuture<Void> training =
        inThread(
            () -> {
              while (!stop.get()) {
                step.run();
                steps.incrementAndGet();
              }
            });
    try {
      for (Runnable fault : faults) {
        awaitProgress(steps, training);
        fault.run();
      }
      awaitProgress(steps, training);
    } finally {
      stop.set(true);
    }
    training.join();
  }

  private static void awaitProgress(AtomicInteger steps, CompletableFuture<?> training) {
    int goal = steps.get() + 4;
    await().atMost(PATIENCE.multipliedBy(2)).until(() -> steps.get() >= goal || training.isDone());
    training.getNow(null);
  }

  private void start(int servers, int replicas) {
    cluster =
        keep(
            LocalCluster.start(
                servers,
                server -> server.replicas(replicas).elastic(true).dataDirectory(directory)));
    awaitStatus(
        status -> status.servers().stream().allMatch(one -> one.state() == ServerStatus.State.UP));
  }

  private PsServer join() {
    PsServer joined =
        keep(
            PsServer.builder()
                .listen("127.0.0.1:0")
                .join(cluster.servers())
                .dataDirectory(directory)
                .start());
    awaitStatus(
        status ->
            status.servers().size() > joined.rank()
                && status.servers().get(joined.rank()).shards() >= status.shardCount() / 4
                && isAtRest(status));
    return joined;
  }

  private void kill(int rank) {
    cluster.server(rank).close();
    awaitStatus(status -> status.servers().get(rank).shards() == 0 && isAtRest(status));
  }

  private static boolean isAtRest(ClusterStatus status) {
    return status.moves().isEmpty() && status.shardsLackingCopies().isEmpty();
  }

  private void awaitStatus(Predicate<ClusterStatus> wanted) {
    try (PsClient ps = builder().retries(0).build()) {
      await().atMost(PATIENCE).until(() -> wanted.test(ps.status()));
    }
  }

  private String address(int rank) {
    return cluster.servers().split(",", -1)[rank];
  }

  private PsClient.Builder builder() {
    return PsClient.builder(cluster.servers()).timeout(PATIENCE).heartbeatTimeout(PATIENCE);
  }

  private <T extends AutoCloseable> T keep(T resource) {
    opened.push(resource);
    return resource;
  }

  private static CompletableFuture<Void> inThread(Runnable work) {
    return CompletableFuture.runAsync(work, task -> new Thread(task, "training").start());
  }

  private static float[] filled(int length, float value) {
    float[] values = new float[length];
    Arrays.fill(values, value);
    return values;
  }
}
