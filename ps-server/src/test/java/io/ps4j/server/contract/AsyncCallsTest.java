package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.awaitBlocked;
import static io.ps4j.server.contract.Fixtures.dense;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static io.ps4j.server.contract.Fixtures.weightsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.ps4j.client.DenseTable;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsTableLostException;
import io.ps4j.client.SparseTable;
import io.ps4j.proto.v1.PsCmdID;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Futures, their callbacks, and flush. */
class AsyncCallsTest {
  private static final long[] KEYS = {0, 1};

  @AutoClose private final ProxiedCluster cluster = new ProxiedCluster(2);
  private final PsClient ps = cluster.patientClient().build();
  private final SparseTable table = ps.sparseTable(sparse("rows").build());

  @AfterEach
  void closeClient() {
    cluster.release();
    ps.close();
  }

  /** Each call here is the first on its connection, so it returns before it can be written. */
  @Test
  void inputsAreCopiedBeforeAnAsyncCallReturns() {
    DenseTable vector = ps.denseTable(dense("vector", 8).build());
    long[] keys = KEYS.clone();
    float[] floats = rowsOf(1, 2);

    table.pushAsync(keys, floats);
    vector.pushAsync(floats);
    vector.pushAsync(FloatBuffer.wrap(floats));
    Arrays.setAll(keys, i -> 10 + i);
    table.setAsync(keys, floats);
    Arrays.fill(keys, 99);
    Arrays.fill(floats, 99);
    ps.flush();

    assertArrayEquals(rowsOf(-1, -2, 1, 2), table.pull(new long[] {0, 1, 10, 11}));
    assertArrayEquals(rowsOf(-2, -4), weightsOf(vector));
  }

  @Test
  void asyncPullKeepsToTheKeysThatItWasGiven() {
    table.set(KEYS, rowsOf(1, 2));
    cluster.hold(PsCmdID.PS_PULL_SPARSE_TABLE);
    long[] keys = {1, 0, 1};

    CompletableFuture<float[]> rows = table.pullAsync(keys);
    Arrays.fill(keys, 99);
    table.lookup(keys);
    cluster.release();

    assertArrayEquals(rowsOf(2, 1, 2), rows.join());
  }

  @Test
  void flushWaitsForTheLastServerAndLeavesEveryFutureDone() {
    cluster.hold(PsCmdID.PS_PUSH_SPARSE_TABLE);
    CompletableFuture<Void> push = table.pushAsync(KEYS, rowsOf(1, 1));
    cluster.awaitHeld(2);
    cluster.proxy(0).release();
    table.pull(new long[] {0}); // its reply comes after that of the push

    CompletableFuture<Void> flushed = awaitBlocked(ps::flush);
    CompletableFuture<Void> twin = ps.flushAsync();

    assertThat(List.of(push, flushed, twin)).noneMatch(CompletableFuture::isDone);
    cluster.release();
    flushed.join();
    assertThat(push).isCompleted();
    twin.join();
  }

  @Test
  void flushWaitsForEveryRoundTripOfAnAsyncDrop() {
    CompletableFuture<Boolean> drop = ps.dropTableAsync("rows");

    ps.flush();

    assertThat(drop).isCompletedWithValue(true);
  }

  @Test
  void flushDoesNotWaitForLaterCalls() {
    cluster.hold(PsCmdID.PS_PUSH_SPARSE_TABLE);
    table.setAsync(KEYS, rowsOf(1, 1));
    CompletableFuture<Void> flushed = ps.flushAsync();

    CompletableFuture<Void> later = table.pushAsync(KEYS, rowsOf(1, 1));

    flushed.join();
    assertThat(later).isNotDone();
  }

  @Test
  void flushReportsEachFailedAsyncPushOnce() {
    SparseTable other = ps.sparseTable(sparse("other").build());
    ps.dropTable("rows");

    CompletableFuture<Void> first = table.pushAsync(KEYS, rowsOf(1, 1));
    other.pushAsync(KEYS, rowsOf(1, 1));
    table.pushAsync(KEYS, rowsOf(1, 1));
    assertThatThrownBy(first::join).hasCauseInstanceOf(PsTableLostException.class);

    Throwable reported = catchThrowable(ps::flush);
    assertThat(reported).isInstanceOf(PsTableLostException.class).hasMessageContaining("rows");
    assertThat(reported.getSuppressed()).hasSize(1);
    ps.flush();
    assertThat(other.pull(KEYS)).containsOnly(-1);
  }

  @Test
  void flushAsyncReportsAFailedPushToo() {
    ps.dropTable("rows");

    table.pushAsync(KEYS, rowsOf(1, 1));

    assertThatThrownBy(ps.flushAsync()::join).hasCauseInstanceOf(PsTableLostException.class);
  }

  @Test
  void cancellingAFutureDoesNotHideItsCallFromFlush() {
    cluster.hold(PsCmdID.PS_PUSH_SPARSE_TABLE);
    table.pushAsync(KEYS, rowsOf(1, 1)).cancel(true);

    CompletableFuture<Void> flushed = awaitBlocked(ps::flush);

    assertThat(flushed).isNotDone();
    cluster.release();
    flushed.join();
    assertThat(table.pull(KEYS)).containsOnly(-1);
  }

  @Test
  void callbackMayBlockOnTheClientEvenAtItsBounds() {
    try (PsClient narrow =
        cluster.patientClient().maxCallsInFlight(1).maxBytesInFlight(1).build()) {
      SparseTable rows = narrow.sparseTable("rows");
      cluster.hold(PsCmdID.PS_PUSH_SPARSE_TABLE);
      CompletableFuture<float[]> seen =
          rows.pushAsync(new long[] {0}, rowsOf(1))
              .thenApply(
                  pushed -> {
                    rows.push(KEYS, rowsOf(1, 1));
                    rows.pushAsync(KEYS, rowsOf(1, 1)).join();
                    narrow.flush();
                    float[] pulled = narrow.sparseTable("rows").pull(KEYS);
                    narrow.close();
                    return pulled;
                  });

      cluster.release();

      assertThat(seen).succeedsWithin(Fixtures.LONG_WAIT).isEqualTo(rowsOf(-3, -2));
    }
  }

  /** Which thread is first to see a reply is a race, hence the rounds. */
  @Test
  void blockedCallbackHoldsUpNeitherFlushNorOtherCalls() {
    for (int round = 0; round < 30; round++) {
      var gate = new CompletableFuture<Void>();
      cluster.hold(PsCmdID.PS_PUSH_SPARSE_TABLE);
      CompletableFuture<Void> push = table.pushAsync(KEYS, rowsOf(1, 1));
      push.thenRun(gate::join);
      CompletableFuture<Void> flushed = awaitBlocked(ps::flush);
      try {
        cluster.release();

        assertThat(flushed).succeedsWithin(Fixtures.LONG_WAIT);
        assertThat(push).isCompleted();
        assertThat(table.pullAsync(KEYS).join()).containsOnly(-1 - round);
      } finally {
        gate.complete(null);
      }
    }
  }
}
