package io.ps4j.server.contract;

import static io.ps4j.server.contract.Crew.awaitWaiting;
import static io.ps4j.server.contract.Crew.hasty;
import static io.ps4j.server.contract.Crew.patient;
import static io.ps4j.server.contract.Fixtures.LONG_WAIT;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.ps4j.client.Mode;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.SparseTable;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.server.LocalCluster;
import io.ps4j.server.contract.Proxy.Fate;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Named barriers. */
class BarriersTest {
  @AutoClose private final ProxiedCluster cluster = new ProxiedCluster(1);
  private final String servers = cluster.servers();

  @Test
  void holdsEveryoneUntilTheLastHasComeAndCanBeUsedAgain() {
    try (Crew crew = new Crew(servers, 3, Mode.direct())) {
      crew.each(ps -> ps.barrier("epoch"));
      var first = crew.get(0).barrierAsync("epoch");
      var second = awaitWaiting(cluster, 1, () -> crew.get(1).barrier("epoch"));
      assertThat(first).isNotDone();

      crew.get(2).barrier("epoch");

      assertThat(CompletableFuture.allOf(first, second)).succeedsWithin(LONG_WAIT);
    }
  }

  @Test
  void timeoutNamesTheRoundAndWhatEachMissingRankIsDoing() {
    try (PsClient asker = hasty(servers).job("j").worker(0, 4).build();
        PsClient idle = patient(servers).job("j").worker(1, 4).build();
        PsClient astray = patient(servers).job("j").worker(2, 4).build()) {
      var unused = awaitWaiting(cluster, 2, () -> astray.barrier("other"));

      assertThatThrownBy(() -> asker.barrier("epoch"))
          .isInstanceOf(PsTimeoutException.class)
          .hasMessage(
              "barrier epoch (round 0) timed out after 1 s: job j is waiting for worker %d (alive),"
                  + " worker 2 (waiting at barrier other), worker 3 (not joined)",
              idle.rank());
    }
  }

  @Test
  void workerWhoseWaitHasTimedOutLetsNobodyThrough() {
    try (Crew crew = Crew.withOneHasty(servers, 0, Mode.direct())) {
      assertThatThrownBy(() -> crew.get(0).barrier("b")).isInstanceOf(PsTimeoutException.class);
      var other = awaitWaiting(cluster, 1, () -> crew.get(1).barrier("b"));

      crew.get(0).barrier("b");

      assertThat(other).succeedsWithin(LONG_WAIT);
    }
  }

  @Test
  void interruptWithdrawsTheWaitAndIsPassedOn() {
    try (Crew crew = new Crew(servers, 2, Mode.direct())) {
      Thread.currentThread().interrupt();
      Throwable failure = catchThrowable(() -> crew.get(0).barrier("b"));

      assertThat(Thread.interrupted()).isTrue();
      assertThat(failure).isInstanceOf(PsTimeoutException.class).hasMessageContaining("interrupt");
      var other = awaitWaiting(cluster, 1, () -> crew.get(1).barrier("b"));
      crew.get(0).barrier("b");
      assertThat(other).succeedsWithin(LONG_WAIT);
    }
  }

  @Test
  void workerThatClosesLeavesTheQuorumEvenIfInterrupted() {
    try (Crew crew = new Crew(servers, 2, Mode.direct())) {
      var waiter = awaitWaiting(cluster, 0, () -> crew.get(0).barrier("b"));

      Thread.currentThread().interrupt();
      crew.get(1).close();

      assertThat(Thread.interrupted()).isTrue();
      assertThat(waiter).succeedsWithin(LONG_WAIT);
      crew.get(0).barrier("b");
    }
  }

  @Test
  void secondThreadAtTheSameNameIsRefusedAndClosingEndsTheFirstOnesWait() {
    try (Crew crew = new Crew(servers, 2, Mode.direct())) {
      var waiter = awaitWaiting(cluster, 0, () -> crew.get(0).barrier("b"));
      assertThatIllegalStateException()
          .isThrownBy(() -> crew.get(0).barrier("b"))
          .withMessageContaining("already waiting");

      crew.get(0).close();

      assertThat(waiter).failsWithin(LONG_WAIT).withThrowableThat().withMessageContaining("closed");
    }
  }

  @Test
  void workerComesToTheBarrierOnlyOnceItsPushesAreAcknowledged() {
    try (Crew crew = new Crew(servers, 2, Mode.direct())) {
      SparseTable table = crew.get(0).sparseTable(sparse("t").build());
      cluster.hold(PsCmdID.PS_PUSH_SPARSE_TABLE);
      var push = table.pushAsync(keysBelow(1), rowsOf(1));
      var pusher = crew.get(0).barrierAsync("b");
      var other = awaitWaiting(cluster, 1, () -> crew.get(1).barrier("b"));

      cluster.release();

      assertThat(CompletableFuture.allOf(pusher, other)).succeedsWithin(LONG_WAIT);
      assertThat(push).isCompleted();
    }
  }

  @Test
  void repliesLostWithTheirConnectionsStrandNobodyAndLetNobodyThroughEarly() {
    var replies = new AtomicInteger();
    var arrivals = new AtomicIntegerArray(20);
    try (Crew crew = new Crew(servers, 3, Mode.direct())) {
      cluster
          .proxy(0)
          .treatReplies(any -> replies.incrementAndGet() % 7 == 0 ? Fate.CUT : Fate.DELIVER);
      crew.each(
          ps -> {
            for (int round = 0; round < arrivals.length(); round++) {
              arrivals.incrementAndGet(round);
              ps.barrier("b");
              assertThat(arrivals.get(round)).isEqualTo(3);
            }
          });
    }
    assertThat(cluster.proxy(0).lostReplies()).isGreaterThan(5);
  }

  @Test
  void callAfterOneThatNeverHeardTheBarrierOpenPassesAndDoesNotCountTwice() {
    try (Crew crew = Crew.withOneHasty(servers, 0, Mode.direct())) {
      cluster
          .proxy(0)
          .treatReplies(request -> request.getClientId() == 0 ? Fate.DROP : Fate.DELIVER);
      var other = crew.get(1).barrierAsync("b");
      assertThatThrownBy(() -> crew.get(0).barrier("b"))
          .isInstanceOf(PsException.class)
          .hasMessageContaining(servers);
      other.join();
      cluster.release();

      crew.get(0).barrier("b");

      var next = awaitWaiting(cluster, 1, () -> crew.get(1).barrier("b"));
      crew.get(0).barrier("b");
      assertThat(next).succeedsWithin(LONG_WAIT);
    }
  }

  @Test
  void workersMayWaitAtManyNamesAtOnceInOppositeOrders() {
    try (LocalCluster direct = LocalCluster.start(1);
        Crew crew = new Crew(direct.servers(), 2, Mode.direct())) {
      for (int round = 0; round < 50; round++) {
        var all =
            crew.map(
                ps ->
                    CompletableFuture.allOf(
                        IntStream.range(0, 8)
                            .mapToObj(i -> ps.barrierAsync("b" + (ps.rank() == 0 ? i : 7 - i)))
                            .toArray(CompletableFuture<?>[]::new)));
        assertThat(all).allSatisfy(passed -> assertThat(passed).succeedsWithin(LONG_WAIT));
      }
    }
  }

  @Test
  void sixtyFourWorkersPassOneThousandBarriersWithNoneStrandedOrEarly() {
    var arrivals = new AtomicIntegerArray(1000);
    var early = new AtomicInteger();
    try (LocalCluster direct = LocalCluster.start(1);
        Crew crew = new Crew(direct.servers(), 64, Mode.direct())) {
      crew.each(
          ps -> {
            Random delays = new Random(ps.rank());
            for (int round = 0; round < arrivals.length(); round++) {
              LockSupport.parkNanos(delays.nextInt(8) == 0 ? delays.nextInt(2_000_000) : 0);
              arrivals.incrementAndGet(round);
              ps.barrier("round");
              early.addAndGet(arrivals.get(round) == 64 ? 0 : 1);
            }
          });
    }
    assertThat(early).hasValue(0);
    assertThat(arrivals.get(999)).isEqualTo(64);
  }
}
