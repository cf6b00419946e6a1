package io.ps4j.server.contract;

import static io.ps4j.proto.v1.PsCmdID.PS_PULL_DENSE_TABLE;
import static io.ps4j.proto.v1.PsCmdID.PS_PUSH_DENSE_TABLE;
import static io.ps4j.proto.v1.PsCmdID.PS_PUSH_SPARSE_TABLE;
import static io.ps4j.server.contract.Fixtures.DIM;
import static io.ps4j.server.contract.Fixtures.LONG_WAIT;
import static io.ps4j.server.contract.Fixtures.awaitBlocked;
import static io.ps4j.server.contract.Fixtures.dense;
import static io.ps4j.server.contract.Fixtures.eventually;
import static io.ps4j.server.contract.Fixtures.inThread;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static io.ps4j.server.contract.Fixtures.weightsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.ps4j.client.DenseTable;
import io.ps4j.client.Mode;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsTableLostException;
import io.ps4j.client.SparseTable;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.server.LocalCluster;
import io.ps4j.server.contract.Proxy.Fate;
import io.ps4j.table.Optimizer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AsyncModeTest {
  private static final Duration NEVER = Duration.ofHours(1);
  private static final Duration SOON = Duration.ofMillis(1);
  private static final long[] KEY = {7};

  /** Only a full batch or a flush sends. */
  private static final Mode UNTIMED =
      Mode.async().withSparseMerging(12, NEVER).withDenseMerging(12, NEVER);

  private final ProxiedCluster cluster = new ProxiedCluster(1);

  @AfterEach
  void stop() {
    cluster.close();
  }

  @Test
  void mergingCutsTheCallsByEachKindsOwnLimit() {
    try (PsClient ps = client(UNTIMED.withDenseMerging(4, NEVER))) {
      SparseTable rows = ps.sparseTable(sparse("rows").build());
      DenseTable net = ps.denseTable(dense("net", DIM).build());
      List<CompletableFuture<Void>> pushes = new ArrayList<>();
      for (int i = 0; i < 36; i++) {
        pushes.add(rows.pushAsync(KEY, rowsOf(-1)));
        pushes.add(net.pushAsync(rowsOf(-1)));
      }
      pushes.forEach(CompletableFuture::join);

      assertThat(sent(PS_PUSH_SPARSE_TABLE)).isEqualTo(3);
      assertThat(sent(PS_PUSH_DENSE_TABLE)).isEqualTo(9);
      assertThat(rows.pull(KEY)).containsOnly(36);
      assertThat(weightsOf(net)).containsOnly(36);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aPartFilledBatchLeavesOnItsOwnKindsTimer(boolean sparseIsTimed) {
    Mode mode =
        sparseIsTimed ? UNTIMED.withSparseMerging(12, SOON) : UNTIMED.withDenseMerging(12, SOON);
    try (PsClient ps = client(mode)) {
      SparseTable rows = ps.sparseTable(sparse("rows").build());
      DenseTable net = ps.denseTable(dense("net", DIM).build());
      for (int round = 1; round <= 2; round++) {
        var toRows = rows.pushAsync(KEY, rowsOf(-1));
        var toNet = net.pushAsync(rowsOf(-1));

        (sparseIsTimed ? toRows : toNet).join();

        assertThat(sparseIsTimed ? toNet : toRows).isNotDone();
        assertThat(sent(sparseIsTimed ? PS_PUSH_SPARSE_TABLE : PS_PUSH_DENSE_TABLE))
            .isEqualTo(round);
        assertThat(sent(sparseIsTimed ? PS_PUSH_DENSE_TABLE : PS_PUSH_SPARSE_TABLE)).isZero();
      }
      ps.flush();
      assertThat(rows.pull(KEY)).containsOnly(2);
      assertThat(weightsOf(net)).containsOnly(2);
    }
  }

  @Test
  void aBatchIsOneStepOfTheOptimizer() {
    try (PsClient ps = client(UNTIMED)) {
      SparseTable rows = ps.sparseTable(sparse("rows").optimizer(Optimizer.adagrad(1)).build());
      rows.push(KEY, rowsOf(1));
      rows.push(KEY, rowsOf(2));
      ps.flush();

      // Adagrad's first step has the length of the rate, whatever the gradient.
      assertThat(rows.pull(KEY)).containsExactly(rowsOf(-1), within(1e-6f));
    }
  }

  @Test
  void aMeanDividesByThePushesThatWereMerged() {
    try (PsClient ps = client(UNTIMED.withMean(true))) {
      SparseTable rows = ps.sparseTable(sparse("rows").build());
      DenseTable net = ps.denseTable(dense("net", DIM).build());
      for (int key : new int[] {0, 0, 0, 1}) {
        rows.push(new long[] {key}, rowsOf(-8));
      }
      net.push(rowsOf(-2));
      net.push(rowsOf(-4));
      ps.flush();

      assertThat(rows.pull(keysBelow(2))).containsExactly(rowsOf(6, 2));
      assertThat(weightsOf(net)).containsOnly(3);
    }
  }

  @Test
  void aPushWaitsOnlyWhenItsTablesQueueIsAtTheCap() {
    try (PsClient ps = client(UNTIMED.withSparseMerging(1, NEVER).withMaxQueuedCalls(2))) {
      SparseTable rows = ps.sparseTable(sparse("rows").build());
      cluster.hold(PS_PUSH_SPARSE_TABLE);
      rows.push(KEY, rowsOf(-1));
      cluster.awaitHeld(1);
      rows.push(KEY, rowsOf(-1));
      rows.push(KEY, rowsOf(-1));

      var overTheCap = awaitBlocked(() -> rows.push(KEY, rowsOf(-1)));
      ps.denseTable(dense("net", DIM).build()).push(rowsOf(1));

      assertThat(overTheCap).isNotDone();
      cluster.release();
      overTheCap.join();
      ps.flush();
      assertThat(rows.pull(KEY)).containsOnly(4);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void asManyTablesSendAtOnceAsThereAreMergeThreads(int threads) {
    try (PsClient ps = client(UNTIMED.withSparseMerging(1, NEVER).withMergeThreads(threads))) {
      cluster.hold(PS_PUSH_SPARSE_TABLE);
      for (int i = 0; i < 4; i++) {
        ps.sparseTable(sparse("rows" + i).build()).push(KEY, rowsOf(-1));
      }
      cluster.awaitHeld(threads);

      assertThat(ps.sparseTable("rows3").pull(KEY)).containsOnly(0);
      assertThat(sent(PS_PUSH_SPARSE_TABLE)).isEqualTo(threads);
      cluster.release();
      ps.flush();
      assertThat(sent(PS_PUSH_SPARSE_TABLE)).isEqualTo(4);
    }
  }

  @Test
  void densePullsShareACopyUntilTheLimitOfPushes() {
    try (PsClient ps = client(UNTIMED.withPullDenseLimit(3));
        PsClient other = client(Mode.direct())) {
      DenseTable net = ps.denseTable(dense("net", DIM).build());
      for (int i = 0; i < 200; i++) {
        assertThat(weightsOf(net)).containsOnly(0);
      }
      assertThat(sent(PS_PULL_DENSE_TABLE)).isLessThan(100);

      other.denseTable("net").set(rowsOf(5));
      for (int i = 0; i < 3; i++) {
        net.push(rowsOf(0));
      }

      assertThat(weightsOf(net)).containsOnly(5);
    }
  }

  @Test
  void withALimitOfZeroEveryDensePullGoesToTheServers() {
    try (PsClient ps = client(UNTIMED.withPullDenseLimit(0))) {
      DenseTable net = ps.denseTable(dense("net", DIM).build());
      for (int i = 0; i < 5; i++) {
        weightsOf(net);
      }

      assertThat(sent(PS_PULL_DENSE_TABLE)).isEqualTo(5);
    }
  }

  @Test
  void aDensePullReturnsWhileTheNextCopyIsOnItsWay() {
    try (PsClient ps = client(UNTIMED.withDenseMerging(12, Duration.ZERO))) {
      DenseTable net = ps.denseTable(dense("net", DIM).build());

      // A stalled machine can age the copy out between two lines, so this tries again.
      eventually()
          .until(
              () -> {
                ps.flush();
                weightsOf(net);
                cluster.hold(PS_PULL_DENSE_TABLE);
                var pull = inThread(() -> weightsOf(net));
                cluster.awaitHeld(1);
                boolean returned = awaitBlocked(pull::join).isDone();
                cluster.release();
                pull.join();
                return returned;
              });
    }
  }

  @Test
  void aDensePullHasEveryPushWhoseFutureIsDone() {
    try (PsClient ps = client(UNTIMED.withDenseMerging(1, NEVER))) {
      DenseTable net = ps.denseTable(dense("net", DIM).build());
      for (int i = 0; i < 5; i++) {
        assertThat(weightsOf(net)).containsOnly(i);
        net.pushAsync(rowsOf(-1)).join();
      }
    }
  }

  @Test
  void aFailedBatchFailsEveryFutureAndIsReportedOnce() {
    try (PsClient ps = client(UNTIMED.withSparseMerging(3, NEVER));
        PsClient other = client(Mode.direct())) {
      SparseTable rows = ps.sparseTable(sparse("rows").build());
      other.dropTable("rows");
      var pushes = Stream.generate(() -> rows.pushAsync(KEY, rowsOf(1))).limit(5).toList();

      assertThatThrownBy(ps::flush).isInstanceOf(PsTableLostException.class);

      for (var push : pushes) {
        assertThat(push).isDone();
        assertThatThrownBy(push::join).hasCauseInstanceOf(PsTableLostException.class);
      }
      ps.flush();
    }
  }

  @Test
  void aBlockingPushThatFailsLaterIsReportedByAStepOrByClose() {
    try (PsClient other = client(Mode.direct())) {
      PsClient ps = client(UNTIMED.withSparseMerging(2, NEVER));
      SparseTable rows = ps.sparseTable(sparse("rows").build());
      other.dropTable("rows");
      rows.push(KEY, rowsOf(1));
      rows.push(KEY, rowsOf(1));

      eventually()
          .untilAsserted(
              () -> assertThatThrownBy(ps::step).isInstanceOf(PsTableLostException.class));

      rows.push(KEY, rowsOf(1));
      assertThatThrownBy(ps::close).isInstanceOf(PsTableLostException.class);
    }
  }

  @Test
  void behindASilentServerQueuedPushesFailAtTheirOwnDeadline() {
    Mode mode = UNTIMED.withSparseMerging(1, NEVER);
    try (PsClient ps = cluster.patientClient().timeout(Duration.ofMillis(600)).mode(mode).build()) {
      SparseTable rows =
          eventually()
              .ignoreExceptions()
              .until(() -> ps.sparseTable(sparse("rows").build()), any -> true);
      cluster.proxy(0).treatReplies(request -> Fate.DROP);
      var pushes = Stream.generate(() -> rows.pushAsync(KEY, rowsOf(1))).limit(10).toList();

      for (var push : pushes) {
        assertThatThrownBy(push::join).hasMessageContaining("push to rows");
      }

      assertThatThrownBy(pushes.get(9)::join).hasMessageContaining("it was not sent");
      assertThat(sent(PS_PUSH_SPARSE_TABLE)).isLessThan(10);
    }
  }

  @Test
  void loadingOneTableDoesNotSitOutAnothersInterval(@TempDir Path directory) {
    try (LocalCluster servers = LocalCluster.start(1, server -> server.dataDirectory(directory));
        PsClient ps = PsClient.builder(servers.servers()).timeout(NEVER).mode(UNTIMED).build()) {
      SparseTable saved = ps.sparseTable(sparse("saved").build());
      saved.save("day-1");
      var push = ps.sparseTable(sparse("other").build()).pushAsync(KEY, rowsOf(1));

      assertThat(saved.loadAsync("day-1")).succeedsWithin(LONG_WAIT);

      assertThat(push).isCompleted();
    }
  }

  private PsClient client(Mode mode) {
    return cluster.patientClient().mode(mode).build();
  }

  private int sent(PsCmdID command) {
    return cluster.requests(0, command).size();
  }
}
