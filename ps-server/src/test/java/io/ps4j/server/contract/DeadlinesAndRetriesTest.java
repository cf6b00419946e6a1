package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.eventually;
import static io.ps4j.server.contract.Fixtures.inParallel;
import static io.ps4j.server.contract.Fixtures.inThread;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.ps4j.client.PsClient;
import io.ps4j.client.PsException;
import io.ps4j.client.PsTableLostException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.PsUnreachableException;
import io.ps4j.client.SparseTable;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.server.contract.Proxy.Fate;
import io.ps4j.table.SparseSpec;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Nothing hangs, and an error names the server that is missing. */
class DeadlinesAndRetriesTest {
  private static final long[] KEY_OF_SERVER_1 = {1};
  private static final SparseSpec ROWS = sparse("rows").build();

  @AutoClose private final ProxiedCluster cluster = new ProxiedCluster(2);
  private final Proxy faulty = cluster.proxy(1);

  @Test
  void silentServerIsNamedAtTheDeadlineAndTheClientRecovers() {
    try (PsClient ps = impatientClient(builder -> builder)) {
      SparseTable table = connectedTable(ps);
      faulty.treatReplies(request -> Fate.DROP);

      assertThatThrownBy(() -> table.push(KEY_OF_SERVER_1, rowsOf(1)))
          .isInstanceOf(PsTimeoutException.class)
          .hasMessageContainingAll("rows", faulty.address(), "1 s", "unknown");

      faulty.release();
      float[] row = despiteLoad().until(() -> table.pull(KEY_OF_SERVER_1), any -> true);
      assertThat(row[0]).as("once or not at all").isIn(-1f, 0f);
    }
  }

  @Test
  void aServerThatStaysSilentOnNewConnectionsHasUntilTheDeadline() {
    PsClient.Builder builder = PsClient.builder(cluster.servers()).retries(1);
    try (PsClient ps = builder.connectTimeout(Duration.ofSeconds(2)).build()) {
      SparseTable table = ps.sparseTable(ROWS);
      faulty.ignoreHellos(2);

      table.push(KEY_OF_SERVER_1, rowsOf(1));

      assertThat(table.pull(KEY_OF_SERVER_1)[0]).isEqualTo(-1);
    }
  }

  /**
   * The wait ends in the same instant as the request ahead of it. That is a race, hence several.
   */
  @Test
  void waitForRoomEndsAtTheDeadlineAndNamesTheSilentServer() {
    int clients = 8;
    faulty.treatReplies(
        request ->
            request.getCmdId() == PsCmdID.PS_PUSH_SPARSE_TABLE_VALUE ? Fate.DROP : Fate.DELIVER);

    List<Throwable> failures =
        inParallel(
            clients,
            i -> {
              try (PsClient ps =
                  impatientClient(builder -> builder.chunkBytes(1).maxBytesInFlight(1))) {
                SparseTable table = connectedTable(ps);
                return catchThrowable(() -> table.push(new long[] {1, 3, 5}, rowsOf(1, 1, 1)));
              }
            });

    assertThat(failures)
        .allSatisfy(
            failure ->
                assertThat(failure)
                    .isInstanceOf(PsTimeoutException.class)
                    .hasMessageContaining(faulty.address()));
  }

  @Test
  void replyThatComesAfterTheDeadlineLeavesTheCallersArrayAlone() {
    try (PsClient ps = impatientClient(builder -> builder.retries(0))) {
      SparseTable table = connectedTable(ps);
      cluster.hold(PsCmdID.PS_PULL_SPARSE_TABLE);
      float[] into = rowsOf(9);
      CompletableFuture<Void> late = table.pullAsync(KEY_OF_SERVER_1, into);
      // An answer to something else keeps the client from giving up the connection.
      despiteLoad().until(() -> table.lookup(KEY_OF_SERVER_1), any -> true);
      assertThatThrownBy(late::join).hasCauseInstanceOf(PsTimeoutException.class);

      cluster.release();
      despiteLoad().untilAsserted(() -> assertThat(table.pull(KEY_OF_SERVER_1)).containsOnly(0));

      assertThat(into).containsOnly(9);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 3})
  void requestIsSentOnceAndThenAsOftenAsTheRetriesAllow(int retries) {
    try (PsClient ps = cluster.patientClient().retries(retries).build()) {
      SparseTable table = ps.sparseTable(ROWS);
      faulty.treatReplies(request -> Fate.CUT);

      assertThatThrownBy(() -> table.push(KEY_OF_SERVER_1, rowsOf(1)))
          .isInstanceOf(PsUnreachableException.class)
          .hasMessageContainingAll(faulty.address(), "unknown");

      assertThat(faulty.seen(PsCmdID.PS_PUSH_SPARSE_TABLE)).hasSize(1 + retries);
      faulty.release();
      assertThat(table.pull(KEY_OF_SERVER_1)).containsOnly(-1);
    }
  }

  @Test
  void refusalIsNotRetried() {
    try (PsClient ps = cluster.patientClient().retries(3).build()) {
      SparseTable table = ps.sparseTable(ROWS);
      ps.dropTable("rows");

      assertThatThrownBy(() -> table.push(KEY_OF_SERVER_1, rowsOf(1)))
          .isInstanceOf(PsTableLostException.class);

      assertThat(faulty.seen(PsCmdID.PS_PUSH_SPARSE_TABLE)).hasSize(1);
    }
  }

  @Test
  void interruptEndsAWaitAndStaysSet() {
    try (PsClient ps = cluster.patientClient().build()) {
      SparseTable table = ps.sparseTable(ROWS);
      cluster.hold(PsCmdID.PS_PULL_SPARSE_TABLE);
      Thread caller = Thread.currentThread();
      inThread(
          () -> {
            cluster.awaitHeld(1);
            caller.interrupt();
          });

      Throwable failure = catchThrowable(() -> table.pull(KEY_OF_SERVER_1));

      assertThat(Thread.interrupted()).isTrue();
      assertThat(failure).isInstanceOf(PsException.class).hasMessageContaining("interrupted");
      cluster.release();
      assertThat(table.pull(KEY_OF_SERVER_1)).containsOnly(0);
    }
  }

  @Test
  void impossibleSettingsAreRefusedAsTheyAreSet() {
    PsClient.Builder builder = PsClient.builder(cluster.servers());
    Map<String, Runnable> settings =
        Map.of(
            "timeout", () -> builder.timeout(Duration.ZERO),
            "connectTimeout", () -> builder.connectTimeout(Duration.ofSeconds(-1)),
            "retries", () -> builder.retries(-1),
            "maxCallsInFlight", () -> builder.maxCallsInFlight(0),
            "maxBytesInFlight", () -> builder.maxBytesInFlight(0),
            "chunkBytes", () -> builder.chunkBytes(0),
            "rank", () -> builder.worker(2, 2));

    settings.forEach(
        (name, setter) ->
            assertThatIllegalArgumentException()
                .isThrownBy(setter::run)
                .withMessageContaining(name));
  }

  @Test
  void largestSettingsDoNotOverflow() {
    Duration forever = Duration.ofSeconds(Long.MAX_VALUE);
    try (PsClient ps =
        cluster
            .patientClient()
            .timeout(forever)
            .connectTimeout(forever)
            .retries(Integer.MAX_VALUE)
            .build()) {
      assertThat(ps.sparseTable(ROWS).pull(KEY_OF_SERVER_1)).containsOnly(0);
    }
  }

  private PsClient impatientClient(UnaryOperator<PsClient.Builder> settings) {
    return settings
        .apply(cluster.patientClient().timeout(Duration.ofSeconds(1)).retries(2))
        .build();
  }

  private static SparseTable connectedTable(PsClient ps) {
    SparseTable table = despiteLoad().until(() -> ps.sparseTable(ROWS), any -> true);
    despiteLoad().until(() -> table.lookup(KEY_OF_SERVER_1), any -> true);
    return table;
  }

  /** On a loaded machine a healthy call can miss a deadline of one second, too. */
  private static ConditionFactory despiteLoad() {
    return eventually().ignoreExceptionsInstanceOf(PsException.class);
  }
}
