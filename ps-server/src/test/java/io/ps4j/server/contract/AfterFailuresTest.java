package io.ps4j.server.contract;

import static io.ps4j.server.contract.Crew.hasty;
import static io.ps4j.server.contract.Crew.patient;
import static io.ps4j.server.contract.Fixtures.inParallel;
import static io.ps4j.server.contract.Fixtures.inThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ps4j.client.Messenger;
import io.ps4j.client.Mode;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.server.LocalCluster;
import io.ps4j.table.SparseSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What a job does next, once one of its waits has failed. */
class AfterFailuresTest {
  private static final SparseSpec ROWS = SparseSpec.builder("rows", 1).build();

  @AutoClose private final LocalCluster cluster = LocalCluster.start(1);
  private final String servers = cluster.servers();

  @Test
  void aRankThatWasNeverThereDoesNotRunTheRerunAlone() {
    try (PsClient first = hasty(servers).worker(0, 2).build()) {
      assertThatThrownBy(() -> first.barrier("loaded")).isInstanceOf(PsTimeoutException.class);
    }
    try (PsClient second = hasty(servers).worker(1, 2).build()) {
      assertThatThrownBy(() -> second.barrier("loaded")).hasMessageContaining("worker 0");
      try (PsClient first = patient(servers).worker(0, 2).build()) {
        CompletableFuture<Void> waiting = first.barrierAsync("loaded");
        Fixtures.eventually().ignoreExceptions().untilAsserted(() -> second.barrier("loaded"));
        waiting.join();
      }
    }
  }

  @Test
  void aLateWorkerIsRefusedTooWhereTheOthersCallsDiffered() {
    try (Crew crew = new Crew(servers, 3, Mode.direct())) {
      inParallel(
          2,
          rank ->
              assertThatThrownBy(() -> crew.get(rank).allReduce(new float[1 + rank]))
                  .isInstanceOf(PsInvalidCallException.class));

      assertThatThrownBy(() -> crew.get(2).allReduce(new float[] {1}))
          .isInstanceOf(PsInvalidCallException.class);
      crew.each(
          ps -> {
            float[] values = {100};
            ps.allReduce(values);
            assertThat(values).containsExactly(300);
          });
    }
  }

  @Test
  void restartingDoesNotGetAWorkerPastTheStalenessBound() {
    Mode lockstep = Mode.boundedStaleness(0);
    try (PsClient stalled = patient(servers).mode(lockstep).worker(1, 2).build()) {
      try (PsClient first = hasty(servers).mode(lockstep).worker(0, 2).build()) {
        assertThatThrownBy(first::step).isInstanceOf(PsTimeoutException.class);
      }
      try (PsClient again = hasty(servers).mode(lockstep).worker(0, 2).build()) {
        assertThatThrownBy(() -> again.sparseTable(ROWS)).hasMessageContaining("worker 1");
        stalled.step();
        Fixtures.eventually().ignoreExceptions().untilAsserted(() -> again.sparseTable(ROWS));
      }
    }
  }

  @Test
  void flushThrowsAFailedAsyncStepOnce() {
    try (PsClient ps = hasty(servers).mode(Mode.sync()).worker(0, 2).build()) {
      ps.stepAsync();
      assertThatThrownBy(ps::flush).isInstanceOf(PsTimeoutException.class);
      ps.flush();
    }
  }

  @Test
  void halfAsyncWaitsForAllThreadsOfTheNextEpochToo() {
    try (PsClient ps = hasty(servers).mode(Mode.halfAsync().withThreads(2)).build()) {
      inThread(ps::finishThread).join();
      inThread(ps::finishThread).join();

      assertThatThrownBy(ps::step).hasMessageContaining("1 of 2 threads");
    }
  }

  @Test
  void handlersThatFlushDoNotWaitForEachOthersMessages() {
    try (MessagingJob job = new MessagingJob(cluster)) {
      CountDownLatch bothSent = new CountDownLatch(1);
      List<PsClient> workers = List.of(job.worker(0, 2), job.worker(1, 2));
      List<Messenger> messengers =
          workers.stream().map(ps -> ps.messenger(MessagingJob.ANY_PORT)).toList();
      List<CompletableFuture<byte[]>> replies = new ArrayList<>();
      for (int rank = 0; rank < 2; rank++) {
        PsClient ps = workers.get(rank);
        messengers
            .get(rank)
            .handle(
                0,
                (sender, payload) -> {
                  bothSent.await();
                  ps.flush();
                  return payload;
                });
        replies.add(messengers.get(rank).sendAsync(1 - rank, 0, new byte[] {7}));
      }
      bothSent.countDown();

      assertThat(replies).allSatisfy(reply -> assertThat(reply.join()).containsExactly(7));
    }
  }
}
