package io.ps4j.server.contract;

import static io.ps4j.server.contract.Checkpoints.DELTA;
import static io.ps4j.server.contract.Checkpoints.FOLLOW;
import static io.ps4j.server.contract.Checkpoints.FULL;
import static io.ps4j.server.contract.Checkpoints.assertNothingIsCharged;
import static io.ps4j.server.contract.Checkpoints.flipBit;
import static io.ps4j.server.contract.Checkpoints.namesIn;
import static io.ps4j.server.contract.Checkpoints.setRows;
import static io.ps4j.server.contract.Fixtures.dense;
import static io.ps4j.server.contract.Fixtures.eventually;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static io.ps4j.server.contract.Fixtures.weightsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import io.ps4j.client.DenseTable;
import io.ps4j.client.LoadOptions;
import io.ps4j.client.LoadResult;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsTableLostException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.PsUnreachableException;
import io.ps4j.client.SparseTable;
import io.ps4j.proto.v1.JobRequest;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.server.PsServer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two servers that also reach each other through proxies, which stop a job at a chosen stage. */
class CheckpointFaultsTest {
  private static final int SURVEYED = 1;
  private static final int SAVE_SEES_DIRECTORY = 2;
  private static final int SAVE_WRITTEN = 3;
  private static final int LOAD_VERIFIED = 2;
  private static final int LOAD_FENCED = 3;
  private static final int LOAD_REPLACED = 4;
  private static final String NAME = "model";

  private final List<Proxy> proxies = List.of(new Proxy(), new Proxy());
  private final String servers = proxies.get(0).address() + "," + proxies.get(1).address();
  private final List<PsServer> members = new ArrayList<>();
  private Path root;
  private PsClient ps;
  private SparseTable table;

  /** The checkpoint has ones, and the live table twos. */
  @BeforeEach
  void start(@TempDir Path data) {
    root = data.resolve(NAME);
    for (Proxy proxy : proxies) {
      var server = PsServer.builder().listen("127.0.0.1:0").advertise(proxy.address());
      members.add(server.cluster(servers).shards(4).memory(1 << 20).dataDirectory(data).start());
      proxy.forwardTo(members.get(members.size() - 1));
    }
    ps = PsClient.connect(servers);
    table = ps.sparseTable(sparse("t").build());
    setRows(table, 0, 4, 1);
    ps.save(NAME);
    setRows(table, 0, 4, 2);
  }

  @AfterEach
  void stop() {
    ps.close();
    proxies.forEach(Proxy::close);
    members.forEach(PsServer::close);
  }

  @Test
  void jobWhoseRepliesAreLostRunsOnce() {
    for (Proxy proxy : proxies) {
      Set<Integer> stages = new HashSet<>();
      proxy.treatReplies(
          request ->
              jobIn(request).filter(job -> stages.add(job.getStage())).isPresent()
                  ? Proxy.Fate.CUT
                  : Proxy.Fate.DELIVER);
    }

    assertThat(ps.save(NAME, DELTA).rows()).isEqualTo(4);

    assertThat(proxies.stream().map(Proxy::lostReplies)).containsExactly(1, 4);
    assertThat(namesIn(root)).containsExactly("gen-000001", "gen-000002");
  }

  @Test
  void callsWaitWhileTheirTableIsReplaced() {
    CompletableFuture<LoadResult> load = heldAt(LOAD_FENCED, () -> ps.loadAsync(NAME));
    try (var stub = new PlainStub(members.get(1));
        PsClient worker = PsClient.connect(servers)) {
      var pull = PlainStub.pullSparse(table.id(), 1);
      eventually().until(() -> stub.call(pull).getErrMsg().contains("is being loaded"));
      CompletableFuture<Void> push = table.pushAsync(new long[] {1}, rowsOf(10));
      eventually().until(() -> proxies.get(1).seen(PsCmdID.PS_PUSH_SPARSE_TABLE).size() > 1);
      setRows(worker.sparseTable(sparse("other").build()), 0, 4, 1);
      assertThat(push).isNotDone();

      proxies.get(1).release();
      load.join();
      push.join();
    }
    assertThat(table.lookup(keysBelow(4))).isEqualTo(rowsOf(1, -9, 1, 1));
  }

  @Test
  void followerServesLookupsWhileItIsFenced() {
    CompletableFuture<LoadResult> load = heldAt(LOAD_FENCED, () -> ps.loadAsync(NAME, FOLLOW));

    assertThat(table.lookup(keysBelow(4))).containsOnly(2);
    proxies.get(1).release();
    load.join();
    assertThat(table.lookup(keysBelow(4))).containsOnly(1);
  }

  @Test
  void loadThatFailsBeforeReplacingLeavesTheTables() {
    cutAt(LOAD_FENCED);

    assertThatExceptionOfType(PsUnreachableException.class)
        .isThrownBy(() -> ps.load(NAME))
        .withMessageContaining(proxies.get(1).address())
        .withMessageNotContaining("unavailable until");
    assertThat(table.lookup(keysBelow(4))).containsOnly(2);
  }

  @Test
  void loadThatFailsMidwayLeavesTablesUnavailableUntilLoadedAgain() {
    cutAt(LOAD_REPLACED);

    assertThatExceptionOfType(PsUnreachableException.class)
        .isThrownBy(() -> ps.load(NAME))
        .withMessageContainingAll(proxies.get(1).address(), "unavailable until loaded again");
    proxies.get(1).release();
    for (long key : keysBelow(2)) {
      assertThatExceptionOfType(PsTableLostException.class)
          .isThrownBy(() -> table.lookup(new long[] {key}))
          .withMessageContaining("load it again");
    }
    assertThatThrownBy(() -> ps.save(NAME)).hasMessageContaining("load it or drop it first");

    try (var stub = new PlainStub(members.get(0))) {
      stub.succeed(
          PlainStub.command(PsCmdID.PS_LOAD_ONE_TABLE_VALUE, table.id())
              .addParams(ByteString.copyFromUtf8(NAME)));
    }
    assertThat(table.lookup(keysBelow(4))).containsOnly(1);
  }

  @Test
  void fileThatGoesBadDuringALoadInPlaceLeavesNoMixture() throws IOException {
    DenseTable layer = ps.denseTable(dense("layer", 300_000).build());
    layer.set(filled(300_000, 1));
    Path part = Path.of(ps.save(NAME).checkpoint(), "part-00001");
    layer.set(filled(300_000, 2));
    var load = heldAt(LOAD_FENCED, () -> ps.loadAsync(NAME));
    flipBit(part, 400_000);
    proxies.get(1).release();

    assertThatThrownBy(load::join)
        .hasMessageContainingAll(part + " is damaged", "unavailable until loaded again");
    assertThatExceptionOfType(PsTableLostException.class).isThrownBy(() -> weightsOf(layer));

    flipBit(part, 400_000);
    ps.load(NAME);
    assertThat(weightsOf(layer)).isEqualTo(filled(300_000, 1));
    assertNothingIsCharged(ps);
  }

  @Test
  void failedDeltaLosesNoChange() {
    cutAt(SAVE_WRITTEN);
    assertThatExceptionOfType(PsUnreachableException.class).isThrownBy(() -> ps.save(NAME, DELTA));
    assertThat(root.resolve("gen-000002/manifest")).doesNotExist();
    proxies.get(1).release();

    assertThat(ps.save(NAME, DELTA).rows()).isEqualTo(4);
    ps.load(NAME);
    assertThat(table.lookup(keysBelow(4))).containsOnly(2);
  }

  @Test
  void clearDuringADeltaMakesItAFullSave() {
    var save = heldAt(SAVE_SEES_DIRECTORY, () -> ps.saveAsync(NAME, DELTA));
    table.clear();
    setRows(table, 7, 8, 3);
    proxies.get(1).release();

    assertThat(save.join().isDelta()).isFalse();
    assertThat(ps.load(NAME).rows()).isOne();
  }

  @Test
  void serverThatStopsDuringASaveHarmsNoCheckpoint() {
    var save = heldAt(SAVE_SEES_DIRECTORY, () -> ps.saveAsync(NAME));
    members.get(1).close();
    proxies.get(1).release();

    assertThatThrownBy(save::join)
        .cause()
        .isInstanceOf(PsUnreachableException.class)
        .hasMessageContaining(proxies.get(1).address());
    assertThat(namesIn(root)).containsExactly("gen-000001");
    try (Site other = Site.of(1)) {
      other.ps().load(root.toString());
      assertThat(other.ps().sparseTable("t").lookup(keysBelow(4))).containsOnly(1);
    }
  }

  @Test
  void leaderThatStopsDuringALoadFreesTheOthers() {
    var load = heldAt(LOAD_FENCED, () -> ps.loadAsync(NAME));
    members.get(0).close();

    assertThatThrownBy(load::join).hasCauseInstanceOf(PsUnreachableException.class);
    assertThat(table.lookup(new long[] {1, 3})).containsOnly(2);
  }

  @Test
  void loadMovesOnIfANewerSaveDeletesItsCheckpoint() {
    var load = heldAt(SURVEYED, () -> ps.loadAsync(NAME));
    try (Site trainer = Site.of(1)) {
      setRows(trainer.ps().sparseTable(table.spec()), 0, 4, 3);
      trainer.ps().save(root.toString());
    }
    proxies.get(1).release();

    assertThat(load.join().checkpoint()).endsWith("gen-000002");
    assertThat(table.lookup(keysBelow(4))).containsOnly(3);
  }

  @Test
  void timeoutNamesTheSilentServer() {
    Duration brief = Duration.ofMillis(50);
    treatAt(SURVEYED, Proxy.Fate.HOLD);

    assertThatExceptionOfType(PsTimeoutException.class)
        .isThrownBy(() -> ps.save(NAME, FULL.withTimeout(brief)))
        .withMessageContaining(proxies.get(1).address() + " had not finished after 50 ms");
    assertThatExceptionOfType(PsTimeoutException.class)
        .isThrownBy(() -> ps.load(NAME, LoadOptions.defaults().withTimeout(brief)))
        .withMessageContaining(proxies.get(1).address() + " had not finished after 50 ms");
    proxies.get(1).release();
    assertThat(table.lookup(keysBelow(4))).containsOnly(2);
    assertThat(ps.save(NAME).rows()).isEqualTo(4);
  }

  @Test
  void timeoutCoversTheWaitForAnEarlierJob() {
    var load = heldAt(LOAD_VERIFIED, () -> ps.loadAsync(NAME));
    try (PsClient other = PsClient.connect(servers)) {
      assertThatExceptionOfType(PsTimeoutException.class)
          .isThrownBy(() -> other.save(NAME, FULL.withTimeout(Duration.ofMillis(50))))
          .withMessageContaining("an earlier save or load had not finished after 50 ms");
    }
    proxies.get(1).release();
    assertThat(load.join().rows()).isEqualTo(4);
  }

  @Test
  void progressRisesToOne() {
    List<Double> saving = new CopyOnWriteArrayList<>();
    List<Double> loading = new CopyOnWriteArrayList<>();
    LoadOptions reporting = LoadOptions.defaults().withProgress(loading::add);

    finishAfterSomeProgress(
        heldAt(SAVE_WRITTEN, () -> ps.saveAsync(NAME, FULL.withProgress(saving::add))), saving);
    finishAfterSomeProgress(heldAt(LOAD_VERIFIED, () -> ps.loadAsync(NAME, reporting)), loading);
  }

  private void finishAfterSomeProgress(CompletableFuture<?> job, List<Double> shares) {
    eventually().until(() -> shares.stream().anyMatch(share -> share > 0 && share < 1));
    proxies.get(1).release();
    job.join();
    assertThat(shares).isSorted().endsWith(1.0);
  }

  /** Returns once rank 1 has answered for the stage, which rank 0 does not get to hear. */
  private <T> CompletableFuture<T> heldAt(int stage, Supplier<CompletableFuture<T>> start) {
    treatAt(stage, Proxy.Fate.HOLD);
    CompletableFuture<T> job = start.get();
    eventually().until(() -> proxies.get(1).heldReplies() > 0);
    return job;
  }

  private void cutAt(int stage) {
    treatAt(stage, Proxy.Fate.CUT);
  }

  private void treatAt(int stage, Proxy.Fate fate) {
    proxies
        .get(1)
        .treatReplies(
            request ->
                jobIn(request).filter(job -> job.getStage() == stage).isPresent()
                    ? fate
                    : Proxy.Fate.DELIVER);
  }

  private static Optional<JobRequest> jobIn(PsRequestMessage request) {
    try {
      return request.getCmdId() == PsCmdID.PS_RUN_JOB_VALUE
          ? Optional.of(JobRequest.parseFrom(request.getData()))
          : Optional.empty();
    } catch (InvalidProtocolBufferException unreadable) {
      throw new IllegalArgumentException(unreadable);
    }
  }
}
