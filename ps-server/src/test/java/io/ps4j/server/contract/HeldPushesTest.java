package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.DIM;
import static io.ps4j.server.contract.Fixtures.dense;
import static io.ps4j.server.contract.Fixtures.eventually;
import static io.ps4j.server.contract.Fixtures.inParallel;
import static io.ps4j.server.contract.Fixtures.inThread;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static io.ps4j.server.contract.Fixtures.weightsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ps4j.client.DenseTable;
import io.ps4j.client.Mode;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsTableLostException;
import io.ps4j.client.SparseTable;
import io.ps4j.server.LocalCluster;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What every mode promises in which the client holds pushes back, and no worker waits. */
class HeldPushesTest {
  private static final long[] KEYS = keysBelow(2);

  @TempDir private Path directory;
  private LocalCluster cluster;
  private PsClient plain;
  private SparseTable stored;
  private DenseTable storedNet;

  static List<Mode> modes() {
    Duration never = Duration.ofHours(1);
    return List.of(
        Mode.async().withSparseMerging(12, never).withDenseMerging(12, never),
        Mode.halfAsync(),
        Mode.geo(5));
  }

  @BeforeEach
  void start() {
    cluster = LocalCluster.start(2, server -> server.shards(2).dataDirectory(directory));
    plain = PsClient.connect(cluster.servers());
    stored = plain.sparseTable(sparse("rows").build());
    storedNet = plain.denseTable(dense("net", DIM).build());
  }

  @AfterEach
  void stop() {
    plain.close();
    cluster.close();
  }

  @ParameterizedTest
  @MethodSource("modes")
  void countersAreExactAfterABarrierAndAfterClose(Mode mode) {
    inParallel(
        2,
        rank -> {
          try (PsClient ps = builder(mode).worker(rank, 2).build()) {
            SparseTable rows = ps.sparseTable("rows");
            DenseTable net = ps.denseTable("net");
            inParallel(2, thread -> count(ps, rows, net, 17));
            ps.barrier("counted");
            assertThat(rows.pull(KEYS)).containsOnly(4 * 17);
            assertThat(weightsOf(net)).containsOnly(4 * 17);
            ps.barrier("read");
            count(ps, rows, net, 3);
            rows.push(KEYS, rowsOf(-1, -1)); // no step follows
          }
          return rank;
        });

    assertThat(stored.pull(KEYS)).containsOnly(4 * 17 + 2 * 3 + 2);
    assertThat(weightsOf(storedNet)).containsOnly(4 * 17 + 2 * 3);
  }

  @ParameterizedTest
  @MethodSource("modes")
  void aPushThatRacesWithCloseIsAppliedOrRefused(Mode mode) {
    PsClient ps = builder(mode).build();
    SparseTable rows = ps.sparseTable("rows");
    AtomicInteger accepted = new AtomicInteger();
    var pusher =
        inThread(
            () -> {
              while (accepted.get() < 1 << 22) {
                rows.push(KEYS, rowsOf(-1, -1));
                accepted.incrementAndGet();
              }
            });
    eventually().until(() -> accepted.get() > 20);

    ps.close();

    pusher
        .exceptionally(
            refused -> {
              assertThat(refused).hasRootCauseMessage("the client is closed");
              return null;
            })
        .join();
    assertThat(stored.pull(KEYS)).containsOnly(accepted.get());
  }

  @ParameterizedTest
  @MethodSource("modes")
  void badInputIsRefusedWithNothingHeldAndGoodInputIsCopied(Mode mode) {
    try (PsClient ps = builder(mode).build()) {
      SparseTable rows = ps.sparseTable("rows");
      DenseTable net = ps.denseTable("net");
      long[] keys = KEYS.clone();
      float[] reused = rowsOf(-1, -1);
      rows.push(keys, reused);
      net.push(Arrays.copyOf(reused, DIM));
      Arrays.fill(keys, 9);
      Arrays.fill(reused, 9);

      List<ThrowingCallable> calls =
          List.of(
              () -> rows.push(KEYS, rowsOf(1, Float.NaN)),
              () -> rows.pushAsync(KEYS, rowsOf(1, Float.POSITIVE_INFINITY)).join(),
              () -> rows.push(new long[] {0, 0}, rowsOf(3e38f, 3e38f)),
              () -> rows.push(KEYS, rowsOf(1)),
              () -> net.push(new float[] {1, 1, 1, Float.NaN}),
              () -> net.pushAsync(rowsOf(1, 1)).join(),
              () -> net.pull(new float[1]));
      calls.forEach(call -> assertThatIllegalArgumentException().isThrownBy(call));
      rows.push(new long[0], new float[0]);
    }

    assertThat(stored.pull(KEYS)).containsOnly(1);
    assertThat(stored.stats().rows()).isEqualTo(2);
    assertThat(weightsOf(storedNet)).containsOnly(1);
  }

  @ParameterizedTest
  @MethodSource("modes")
  void everyOtherChangeComesAfterEarlierPushes(Mode mode) {
    try (PsClient ps = builder(mode).build()) {
      SparseTable rows = ps.sparseTable("rows");
      DenseTable net = ps.denseTable("net");
      record Case(float expected, Runnable change) {}
      List<Case> cases =
          List.of(
              new Case(1, () -> ps.save("day-1")),
              new Case(
                  7,
                  () -> {
                    rows.set(KEYS, rowsOf(7, 7));
                    net.setAsync(rowsOf(7)).join();
                  }),
              new Case(
                  0,
                  () -> {
                    rows.clearAsync().join();
                    net.clear();
                  }),
              new Case(
                  1,
                  () -> {
                    rows.setLearningRate(2);
                    net.setLearningRate(2);
                  }),
              new Case(1, () -> ps.load("day-1")),
              new Case(
                  0,
                  () -> {
                    rows.remove(KEYS);
                    net.clear();
                  }),
              new Case(0, ps::clearAll));

      for (Case one : cases) {
        rows.pull(KEYS);
        weightsOf(net);
        rows.push(KEYS, rowsOf(-1, -1));
        net.push(rowsOf(-1));

        one.change.run();

        assertThat(rows.pull(KEYS)).containsOnly(one.expected);
        assertThat(weightsOf(net)).containsOnly(one.expected);
        ps.flush();
        assertThat(stored.pull(KEYS)).containsOnly(one.expected);
        assertThat(weightsOf(storedNet)).containsOnly(one.expected);
      }
    }
  }

  @ParameterizedTest
  @MethodSource("modes")
  void afterAFlushAPullHasWhatOthersHaveSet(Mode mode) {
    try (PsClient ps = builder(mode).build()) {
      SparseTable rows = ps.sparseTable("rows");
      DenseTable net = ps.denseTable("net");
      rows.pull(KEYS);
      weightsOf(net);
      stored.set(KEYS, rowsOf(5, 5));
      storedNet.set(rowsOf(5));

      ps.flushAsync().join();

      assertThat(rows.pull(KEYS)).containsOnly(5);
      assertThat(weightsOf(net)).containsOnly(5);
    }
  }

  @ParameterizedTest
  @MethodSource("modes")
  void pushesForALostTableDoNotStopALoadOrADrop(Mode mode) {
    plain.save("day-1");
    try (PsClient ps = builder(mode).build()) {
      for (Runnable cure : List.<Runnable>of(() -> ps.load("day-1"), () -> ps.dropTable("net"))) {
        ps.sparseTable("rows").push(KEYS, rowsOf(1, 1));
        plain.dropTable("rows");

        cure.run();

        if (mode.toString().equals("async")) { // it has accepted the push, and owes an answer
          assertThatThrownBy(ps::flush).isInstanceOf(PsTableLostException.class);
        }
        ps.step();
      }
      assertThat(ps.tables()).isEmpty();
    }
  }

  @ParameterizedTest
  @MethodSource("modes")
  void whatIsPulledDuringABarrierIsNotKeptBeyondIt(Mode mode) {
    try (PsClient early = builder(mode).worker(0, 2).build();
        PsClient late = builder(mode).worker(1, 2).build()) {
      SparseTable rows = early.sparseTable("rows");
      DenseTable net = early.denseTable("net");
      rows.push(KEYS, rowsOf(-1, -1));
      var barrier = early.barrierAsync("epoch");
      eventually().until(() -> stored.pull(KEYS)[0] == 1); // it has flushed
      rows.pull(KEYS);
      weightsOf(net);

      late.sparseTable("rows").push(KEYS, rowsOf(-1, -1));
      late.denseTable("net").push(rowsOf(-1));
      late.barrier("epoch");
      barrier.join();

      assertThat(rows.pull(KEYS)).containsOnly(2);
      assertThat(weightsOf(net)).containsOnly(1);
    }
  }

  @ParameterizedTest
  @MethodSource("modes")
  void whatIsPulledDuringAChangeIsNotKeptBeyondIt(Mode mode) {
    plain.save("zeros");
    try (PsClient ps = builder(mode).build()) {
      SparseTable rows = ps.sparseTable("rows");
      DenseTable net = ps.denseTable("net");
      for (int i = 1; i <= 3; i++) {
        var sets = List.of(rows.setAsync(KEYS, rowsOf(i, i)), net.setAsync(rowsOf(i)));
        rows.pull(KEYS);
        weightsOf(net);
        sets.forEach(CompletableFuture::join);
        assertThat(rows.pull(KEYS)).containsOnly(i);
        assertThat(weightsOf(net)).containsOnly(i);
      }

      var load = ps.loadAsync("zeros");
      rows.pull(KEYS);
      weightsOf(net);
      load.join();

      assertThat(rows.pull(KEYS)).containsOnly(0);
      assertThat(weightsOf(net)).containsOnly(0);
    }
  }

  private static int count(PsClient ps, SparseTable rows, DenseTable net, int steps) {
    for (int step = 0; step < steps; step++) {
      rows.pull(KEYS);
      weightsOf(net);
      rows.push(KEYS, rowsOf(-1, -1));
      net.push(rowsOf(-1));
      ps.step();
    }
    return steps;
  }

  private PsClient.Builder builder(Mode mode) {
    return PsClient.builder(cluster.servers()).mode(mode);
  }
}
