package io.ps4j.server.contract;

import static io.ps4j.server.contract.Crew.awaitWaiting;
import static io.ps4j.server.contract.Crew.patient;
import static io.ps4j.server.contract.Fixtures.LONG_WAIT;
import static io.ps4j.server.contract.Fixtures.awaitBlocked;
import static io.ps4j.server.contract.Fixtures.inThread;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ps4j.client.Mode;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsReplacedException;
import io.ps4j.client.PsTableLostException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.PsUnreachableException;
import io.ps4j.client.SparseTable;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.server.contract.Proxy.Fate;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A synchronous round counts each gradient once, whatever fails and whoever leaves. */
class SyncFaultsTest {
  private static final long[] KEYS = keysBelow(2);

  @AutoClose private final ProxiedCluster cluster = new ProxiedCluster(2);
  private final String servers = cluster.servers();
  @AutoClose private final PsClient observer = PsClient.connect(servers);
  private final SparseTable table = observer.sparseTable(sparse("t").build());

  @Test
  void stepThatTimedOutNamesTheLateWorkerAndCountsOnceWhenCalledAgain() {
    try (Crew crew = Crew.withOneHasty(servers, 0, Mode.sync())) {
      push(crew.get(0), 1);
      assertThatThrownBy(crew.get(0)::step)
          .isInstanceOf(PsTimeoutException.class)
          .hasMessageContainingAll("round 0", "worker 1 (alive)");
      assertThat(crew.get(0).round()).isZero();
      push(crew.get(0), 100);

      push(crew.get(1), 2);
      crew.get(1).step();
      crew.get(0).step();
      assertThat(table.pull(KEYS)).containsOnly(-3);

      crew.each(PsClient::step);
      assertThat(table.pull(KEYS)).containsOnly(-103);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"PS_PUSH_SPARSE_TABLE", "PS_WORKER", "PS_APPLY_ROUND"})
  void stepThatLostItsRepliesCountsOnceWhenCalledAgain(PsCmdID command) {
    try (Crew crew = new Crew(2, rank -> patient(servers).mode(Mode.sync()).retries(0))) {
      push(crew.get(0), 1);
      push(crew.get(1), 2);
      cluster
          .proxy(0)
          .treatReplies(
              request ->
                  request.getCmdId() == command.getNumber() && request.getClientId() == 0
                      ? Fate.CUT
                      : Fate.DELIVER);
      var other = crew.get(1).stepAsync();
      assertThatThrownBy(crew.get(0)::step).isInstanceOf(PsUnreachableException.class);
      cluster.release();

      crew.get(0).step();

      other.join();
      assertThat(table.pull(KEYS)).containsOnly(-3);
      assertThat(crew.map(PsClient::round)).containsOnly(1L);
    }
  }

  @Test
  void closingWithPushesPendingTakesOneLastStep() {
    try (Crew crew = new Crew(servers, 2, Mode.sync().withMean(true))) {
      push(crew.get(0), 2);
      push(crew.get(1), 4);
      var closing = inThread(crew.get(0)::close);
      crew.get(1).step();
      closing.join();
      assertThat(table.pull(KEYS)).containsOnly(-3);

      push(crew.get(1), 10);
      crew.get(1).close();
      assertThat(table.pull(KEYS)).containsOnly(-13);
    }
  }

  @Test
  void gradientsStagedByReplacedWorkerNeverCount() {
    try (Crew crew = new Crew(servers, 2, Mode.sync())) {
      push(crew.get(1), 100);
      var old = awaitWaiting(cluster, 1, crew.get(1)::step);

      try (PsClient successor = patient(servers).mode(Mode.sync()).worker(1, 2).build()) {
        assertThat(old)
            .failsWithin(LONG_WAIT)
            .withThrowableThat()
            .withCauseInstanceOf(PsReplacedException.class);
        push(successor, 2);
        push(crew.get(0), 1);
        var first = crew.get(0).stepAsync();
        successor.step();
        first.join();
      }

      assertThat(table.pull(KEYS)).containsOnly(-3);
    }
  }

  @Test
  void replacementAppliesTheRoundThatNobodyHeardOpen() {
    try (Crew crew = new Crew(2, rank -> patient(servers).mode(Mode.sync()).retries(0))) {
      crew.each(ps -> push(ps, 1));
      cluster
          .proxy(0)
          .treatReplies(request -> Crew.body(request).hasMeeting() ? Fate.CUT : Fate.DELIVER);
      crew.each(ps -> assertThatThrownBy(ps::step).isInstanceOf(PsUnreachableException.class));
      assertThat(table.pull(KEYS)).containsOnly(0);
      cluster.release();

      try (PsClient successor = patient(servers).mode(Mode.sync()).worker(1, 2).build()) {
        assertThat(successor.round()).isEqualTo(1);
        assertThat(table.pull(KEYS)).containsOnly(-2);
        crew.get(0).step();
        assertThat(table.pull(KEYS)).containsOnly(-2);
      }
    }
  }

  @Test
  void droppedTableFailsOneStepAndTheOtherTablesKeepTheirGradients() {
    try (PsClient ps = patient(servers).mode(Mode.sync()).build()) {
      push(ps, 1);
      ps.sparseTable(sparse("gone").build()).push(KEYS, rowsOf(1, 1));
      observer.dropTable("gone");

      assertThatThrownBy(ps::step).isInstanceOf(PsTableLostException.class);
      ps.step();

      assertThat(table.pull(KEYS)).containsOnly(-1);
    }
  }

  @Test
  void flushWaitsForAnAsyncStep() {
    try (Crew crew = new Crew(servers, 2, Mode.sync())) {
      push(crew.get(0), 1);
      var step = crew.get(0).stepAsync();
      var flush = awaitBlocked(crew.get(0)::flush);
      assertThat(flush).isNotDone();

      crew.get(1).step();

      flush.join();
      assertThat(step).isCompleted();
    }
  }

  @Test
  void closeReportsAnAsyncStepThatFailedUnseen() {
    try (Crew crew = Crew.withOneHasty(servers, 0, Mode.sync())) {
      var unused = crew.get(0).stepAsync();

      assertThatThrownBy(crew.get(0)::close).hasMessageContaining("worker 1 (alive)");
    }
  }

  private static void push(PsClient ps, float gradient) {
    ps.sparseTable("t").push(KEYS, rowsOf(gradient, gradient));
  }
}
