package io.ps4j.server.contract;

import static io.ps4j.server.contract.Crew.awaitWaiting;
import static io.ps4j.server.contract.Crew.hasty;
import static io.ps4j.server.contract.Crew.patient;
import static io.ps4j.server.contract.Fixtures.LONG_WAIT;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static io.ps4j.server.contract.Fixtures.weightsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ps4j.client.DenseTable;
import io.ps4j.client.Mode;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.SparseTable;
import io.ps4j.table.DenseSpec;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No worker runs more than k steps ahead of the slowest. */
class BoundedStalenessTest {
  @AutoClose private final ProxiedCluster cluster = new ProxiedCluster(1);
  private final String servers = cluster.servers();

  @ParameterizedTest
  @ValueSource(ints = {0, 3})
  void stalledWorkerStopsItsPeerAtExactlyTheBound(int bound) {
    try (Crew crew = new Crew(servers, 2, Mode.boundedStaleness(bound))) {
      PsClient fast = crew.get(0);
      SparseTable table = fast.sparseTable(sparse("t").build());
      for (int step = 0; step < bound; step++) {
        fast.step();
      }
      var unused = table.pushAsync(keysBelow(1), rowsOf(1));
      var stopped = awaitWaiting(cluster, 0, fast::step);
      assertThat(fast.round()).isEqualTo(bound);
      assertThat(table.pull(keysBelow(1))).containsOnly(-1);

      crew.get(1).step();

      stopped.join();
      var stoppedAgain = awaitWaiting(cluster, 0, fast::step);
      assertThat(fast.round()).isEqualTo(bound + 1);
      crew.get(1).close();
      assertThat(stoppedAgain).succeedsWithin(LONG_WAIT);
    }
  }

  @Test
  void everyPullHasAllPushesThatAreOlderThanTheBound() {
    int bound = 2;
    try (Crew crew = new Crew(servers, 3, Mode.boundedStaleness(bound))) {
      crew.each(
          ps -> {
            DenseTable counts = ps.denseTable(DenseSpec.builder("counts", 3).build());
            float[] own = new float[3];
            own[ps.rank()] = 1;
            Random delays = new Random(ps.rank());
            for (int round = 0; round < 60; round++) {
              for (float count : weightsOf(counts)) {
                assertThat((int) count).isBetween(round - bound, round + bound + 1);
              }
              LockSupport.parkNanos(ps.rank() * (long) delays.nextInt(1_000_000));
              var unused = counts.pushAsync(own);
              ps.step();
            }
          });
    }
  }

  @Test
  void timeoutNamesOnlyThoseTooFarBehindAndTheStepCountsOnce() {
    Mode mode = Mode.boundedStaleness(1);
    try (Crew crew = new Crew(3, rank -> hasty(servers).mode(mode))) {
      crew.get(1).step();
      crew.get(0).step();
      assertThatThrownBy(crew.get(0)::step)
          .isInstanceOf(PsTimeoutException.class)
          .hasMessageEndingWith("waiting for worker 2 (alive)");

      crew.get(2).step();
      crew.get(0).step();

      assertThat(crew.get(0).round()).isEqualTo(2);
    }
  }

  @Test
  void workerThatComesBackAfterLeavingStartsBesideTheSlowest() {
    Mode mode = Mode.boundedStaleness(1);
    try (Crew crew = new Crew(servers, 2, mode)) {
      crew.get(1).close();
      IntStream.range(0, 10).forEach(any -> crew.get(0).step());

      try (PsClient back = patient(servers).mode(mode).worker(1, 2).build()) {
        assertThat(back.round()).isEqualTo(10);
        crew.get(0).step();
      }
    }
  }
}
