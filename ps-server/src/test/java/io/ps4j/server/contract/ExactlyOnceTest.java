package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.eventually;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static io.ps4j.server.contract.Fixtures.weightsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.ps4j.client.DenseTable;
import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.server.contract.Proxy.Fate;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.SparseSpec;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * A change whose reply is lost is sent again and applied once. Each check also runs with
 * deduplication switched off, and must then see the damage.
 */
class ExactlyOnceTest {
  private static final int PUSHES = 20;
  private static final int KEYS = 40;
  private static final int LENGTH = 20_000;

  @AutoClose private final ProxiedCluster cluster = new ProxiedCluster(2);

  /** So many retries bring the wait for a dropped reply down to its floor of a second. */
  private final PsClient ps =
      PsClient.builder(cluster.servers()).retries(1000).chunkBytes(128).build();

  @AfterEach
  void closeClient() {
    ps.close();
  }

  @ParameterizedTest
  @EnumSource(names = {"DROP", "CUT"})
  void pushesCountOnceThoughRepliesAreLost(Fate loss) {
    for (float[] counters : countPushes(loss)) {
      assertArrayEquals(filled(counters.length, PUSHES), counters);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"DROP", "CUT"})
  void pushesCountTooOftenWithoutDeduplication(Fate loss) {
    cluster.proxies().forEach(Proxy::stripIdentity);

    for (float[] counters : countPushes(loss)) {
      Arrays.sort(counters);
      assertThat(counters[0]).isGreaterThanOrEqualTo(PUSHES);
      assertThat(counters[counters.length - 1]).isGreaterThan(PUSHES);
    }
  }

  @Test
  void retrySendsTheSameBytesAfterTheCallerHasReusedItsArray() {
    SparseTable table = ps.sparseTable(sparse("rows").build());
    cluster.hold(PsCmdID.PS_PUSH_SPARSE_TABLE);
    float[] gradients = rowsOf(1);
    table.pushAsync(new long[] {0}, gradients);
    cluster.awaitHeld(1);

    Arrays.fill(gradients, 99);
    table.set(new long[] {2}, gradients); // would take over the push's buffer, were it free
    loseHeldRepliesAndFlush();

    List<PsRequestMessage> sent = cluster.requests(0, PsCmdID.PS_PUSH_SPARSE_TABLE);
    assertThat(sent).hasSizeGreaterThan(1).containsOnly(sent.get(0));
    assertThat(table.pull(new long[] {0})).containsOnly(-1);
  }

  @ParameterizedTest(name = "{0}, deduplicated: {1}")
  @CsvSource({
    "PS_PUSH_SPARSE_PARAM, true, 11",
    "PS_PUSH_SPARSE_PARAM, false, 10",
    "PS_CLEAR_ONE_TABLE, true, 1",
    "PS_CLEAR_ONE_TABLE, false, 0",
    "PS_CLEAR_ALL_TABLE, true, 1",
    "PS_CLEAR_ALL_TABLE, false, 0"
  })
  void retriedSetOrClearKeepsALaterSparsePush(PsCmdID command, boolean deduplicated, float left) {
    SparseTable table = ps.sparseTable(SparseSpec.builder("rows", 1).build());
    long[] keys = {0, 1};
    table.push(keys, filled(2, 100));

    retryAcross(
        command,
        deduplicated,
        () -> {
          switch (command) {
            case PS_PUSH_SPARSE_PARAM -> table.setAsync(keys, filled(2, 10));
            case PS_CLEAR_ONE_TABLE -> table.clearAsync();
            default -> ps.clearAllAsync();
          }
        },
        () -> table.push(keys, filled(2, 1)));

    assertThat(table.pull(keys)).containsOnly(left);
  }

  @ParameterizedTest(name = "deduplicated: {0}")
  @CsvSource({"true, 11", "false, 10"})
  void retriedSetKeepsALaterDensePush(boolean deduplicated, float left) {
    DenseTable table = ps.denseTable(DenseSpec.builder("vector", 10).build());

    retryAcross(
        PsCmdID.PS_PUSH_DENSE_PARAM,
        deduplicated,
        () -> table.setAsync(filled(10, 10)),
        () -> table.push(filled(10, 1)));

    assertThat(weightsOf(table)).containsOnly(left);
  }

  @ParameterizedTest(name = "deduplicated: {0}")
  @CsvSource({"true, 3", "false, 2"})
  void retriedRateKeepsALaterOne(boolean deduplicated, float left) {
    SparseTable table = ps.sparseTable(sparse("rows").build());

    retryAcross(
        PsCmdID.PS_SET_LEARNING_RATE,
        deduplicated,
        () -> table.setLearningRateAsync(2),
        () -> table.setLearningRate(3));

    assertThat(table.stats().learningRate()).isEqualTo(left);
  }

  @Test
  void twoClientsWithEqualSequencesAreNotTakenForRepeats() {
    SparseTable table = ps.sparseTable(sparse("rows").build());
    try (PsClient other = PsClient.connect(cluster.servers())) {
      table.push(new long[] {0}, rowsOf(1));
      other.sparseTable("rows").push(new long[] {0}, rowsOf(1));
    }

    List<PsRequestMessage> sent = cluster.requests(0, PsCmdID.PS_PUSH_SPARSE_TABLE);
    assertThat(sent.stream().map(push -> push.getIdentity().getSequence()).distinct()).hasSize(1);
    assertThat(table.pull(new long[] {0})).containsOnly(-2);
  }

  @Test
  void pullWhoseReplyIsLostIsAskedAgain() {
    SparseTable table = ps.sparseTable(sparse("rows").build());
    table.set(new long[] {0, 1}, rowsOf(5, 6));
    cluster.hold(PsCmdID.PS_PULL_SPARSE_TABLE);
    CompletableFuture<float[]> rows = table.pullAsync(new long[] {1, 0});
    cluster.awaitHeld(2);

    loseHeldRepliesAndFlush();

    assertArrayEquals(rowsOf(6, 5), rows.join());
  }

  /** Returns the sparse and the dense counters after pushes of 1, each cut into several chunks. */
  private List<float[]> countPushes(Fate loss) {
    SparseTable rows = ps.sparseTable(SparseSpec.builder("rows", Fixtures.DIM).build());
    DenseTable vector = ps.denseTable(DenseSpec.builder("vector", LENGTH).build());
    for (Proxy proxy : cluster.proxies()) {
      Map<Integer, Integer> repliesByCommand = new HashMap<>();
      Set<Integer> doomed = Set.of(1, 9, 10, 37);
      proxy.treatReplies(
          request ->
              doomed.contains(repliesByCommand.merge(request.getCmdId(), 1, Integer::sum))
                  ? loss
                  : Fate.DELIVER);
    }

    for (int i = 0; i < PUSHES; i++) {
      rows.pushAsync(keysBelow(KEYS), rowsOf(filled(KEYS, 1)));
      vector.pushAsync(filled(LENGTH, 1));
    }
    ps.flush();

    assertThat(cluster.proxies()).allMatch(proxy -> proxy.lostReplies() == 2 * 4);
    cluster.release();
    return List.of(rows.pull(keysBelow(KEYS)), weightsOf(vector));
  }

  /** Both servers apply {@code first}, then {@code later}, then get {@code first} again. */
  private void retryAcross(PsCmdID command, boolean deduplicated, Runnable first, Runnable later) {
    for (Proxy proxy : cluster.proxies()) {
      if (!deduplicated) {
        proxy.stripIdentity();
      }
      var firstId = new AtomicLong();
      proxy.treatReplies(
          request -> {
            if (request.getCmdId() != command.getNumber()) {
              return Fate.DELIVER;
            }
            firstId.compareAndSet(0, request.getRequestId());
            return request.getRequestId() == firstId.get() ? Fate.HOLD : Fate.DELIVER;
          });
    }
    first.run();
    eventually().until(() -> cluster.proxies().stream().allMatch(proxy -> proxy.heldReplies() > 0));
    later.run();
    loseHeldRepliesAndFlush();
  }

  private void loseHeldRepliesAndFlush() {
    cluster.proxies().forEach(Proxy::cutStreams);
    cluster.release();
    ps.flush();
  }
}
