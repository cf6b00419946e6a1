package io.ps4j.server.contract;

import static io.ps4j.server.contract.Crew.hasty;
import static io.ps4j.server.contract.Crew.patient;
import static io.ps4j.server.contract.Fixtures.inParallel;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ps4j.client.Mode;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.PsReplacedException;
import io.ps4j.client.PsTableLostException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.SparseTable;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.WorkerRequest;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Who belongs to a job, across its runs and across a restart of server 0. */
class JobsAndRanksTest {
  @AutoClose private final ManualCluster cluster = new ManualCluster(2).startAll();
  private final String servers = cluster.servers();

  @Test
  void clientThatIsNoWorkerTakesNoRankAndWaitsForNobody() {
    try (Crew crew = new Crew(servers, 2, Mode.sync())) {
      try (PsClient tool = PsClient.connect(servers)) {
        float[] values = {5};
        tool.barrier("b");
        tool.allReduce(values);
        tool.step();
        assertThat(values).containsExactly(5);
      }

      crew.each(PsClient::step);
      assertThat(crew.map(PsClient::round)).containsOnly(1L);
    }
  }

  @Test
  void workerWithAnotherModeOrCountIsRefusedButAnotherJobIsNot() {
    try (Crew crew = new Crew(servers, 2, Mode.sync())) {
      assertThatThrownBy(() -> patient(servers).mode(Mode.sync()).worker(1, 3).build())
          .isInstanceOf(PsInvalidCallException.class)
          .hasMessageContaining("running with 2 workers (sync, sum), but this is one of 3");
      assertThatThrownBy(
              () -> patient(servers).mode(Mode.sync().withMean(true)).worker(1, 2).build())
          .hasMessageContaining("(sync, mean)");
      try (Crew other = new Crew(3, rank -> patient(servers).job("other"))) {
        other.each(ps -> ps.barrier("b"));
      }

      crew.each(PsClient::step);
    }
  }

  @Test
  void jobThatIsRunAgainGoesOnAtItsRoundAndWithAnotherCountStartsAnew() {
    for (long run = 0; run < 3; run++) {
      try (Crew crew = new Crew(servers, 2, Mode.sync())) {
        assertThat(crew.map(PsClient::round)).containsOnly(run);
        crew.each(PsClient::step);
      }
    }
    try (Crew crew = new Crew(servers, 3, Mode.sync())) {
      assertThat(crew.map(PsClient::round)).containsOnly(0L);
    }
  }

  @Test
  void workersThatCloseAndJoinAgainAtTheirOwnPaceStayTogether() {
    inParallel(
        3,
        rank -> {
          for (int phase = 0; phase < 15; phase++) {
            try (PsClient ps = patient(servers).worker(rank, 3).build()) {
              float[] values = {1, phase};
              ps.allReduce(values);
              assertThat(values).containsExactly(3, 3 * phase);
            }
          }
          return true;
        });
  }

  @Test
  void replacedWorkerCannotPushEvenBeforeItsNextHeartbeat() {
    try (PsClient old = patient(servers).worker(0, 2).build()) {
      SparseTable table = old.sparseTable(sparse("t").build());
      try (PsClient successor = patient(servers).worker(0, 2).build()) {
        assertThatThrownBy(() -> table.push(keysBelow(2), rowsOf(1, 1)))
            .isInstanceOf(PsReplacedException.class);
        assertThat(successor.sparseTable("t").pull(keysBelow(2))).containsOnly(0);
      }
    }
  }

  @Test
  void heartbeatsGoOnWhileTheirRepliesAreLate() {
    try (ProxiedCluster proxied = new ProxiedCluster(1);
        PsClient ps =
            proxied.patientClient().heartbeatTimeout(Duration.ofMillis(50)).worker(0, 2).build()) {
      proxied.hold(PsCmdID.PS_WORKER);

      proxied.awaitHeld(5);

      proxied.release();
      assertThat(Crew.requestsOf(proxied, ps.rank()).filter(WorkerRequest::getJoin)).hasSize(1);
    }
  }

  @Test
  void jobKeepsItsRoundAndItsQuorumWhenServerZeroRestarts() {
    try (Crew crew = new Crew(3, rank -> patient(servers).mode(Mode.sync()).retries(100))) {
      crew.each(PsClient::step);
      crew.get(2).close();
      inParallel(2, rank -> crew.get(rank).stepAsync().thenApply(any -> true).join());
      var waiter = crew.get(0).barrierAsync("b");

      cluster.restart(0);

      crew.get(1).barrier("b");
      waiter.join();
      inParallel(2, rank -> crew.get(rank).stepAsync().thenApply(any -> true).join());
      assertThat(crew.map(PsClient::round)).containsExactly(3L, 3L, 1L);
    }
  }

  @Test
  void serverThatRestartsDuringRoundEndsItWithAnErrorAndNotWithHang() {
    try (Crew crew = new Crew(2, rank -> hasty(servers).mode(Mode.sync()).retries(100))) {
      SparseTable table = crew.get(0).sparseTable(sparse("t").build());
      table.push(keysBelow(2), rowsOf(1, 1));
      assertThatThrownBy(crew.get(0)::step).isInstanceOf(PsTimeoutException.class);

      cluster.restart(1);

      crew.get(1).step();
      assertThatThrownBy(crew.get(0)::step)
          .isInstanceOf(PsTableLostException.class)
          .hasMessageContainingAll(cluster.address(1), "restarted during the round");
      assertThat(table.pull(keysBelow(1))).containsOnly(-1);
      crew.each(PsClient::step);
      assertThat(crew.map(PsClient::round)).containsOnly(2L);
    }
  }
}
