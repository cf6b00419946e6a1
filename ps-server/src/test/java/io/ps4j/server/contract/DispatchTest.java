package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.eventually;
import static io.ps4j.server.contract.Fixtures.inParallel;
import static io.ps4j.server.contract.MessagingJob.ANY_PORT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ps4j.client.Dispatched;
import io.ps4j.client.Messenger;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsException;
import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.PsUnreachableException;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.RowChunk;
import io.ps4j.server.LocalCluster;
import io.ps4j.server.contract.Proxy.Fate;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.FloatBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class DispatchTest {
  private static final float[] NO_FLOATS = {};

  private static LocalCluster cluster;
  private final MessagingJob job = new MessagingJob(cluster);

  @BeforeAll
  static void startCluster() {
    cluster = LocalCluster.start(1);
  }

  @AfterAll
  static void stopCluster() {
    cluster.close();
  }

  @AfterEach
  void closeWorkers() {
    job.close();
  }

  /** What one worker dispatches. */
  private record Batch(float[] rows, int dim, int[] targets, int topK, float[] weights) {
    static Batch random(long seed, int count, int dim, int topK, int workers) {
      var random = new Random(seed);
      int[] targets = random.ints((long) count * topK, -1, workers).toArray();
      float[] rows = Fixtures.gaussians(random, count * dim);
      return new Batch(rows, dim, targets, topK, Fixtures.gaussians(random, targets.length));
    }

    int count() {
      return rows.length / dim;
    }

    boolean goesTo(int row, int rank) {
      return IntStream.range(0, topK).anyMatch(k -> targets[row * topK + k] == rank);
    }

    float[] row(int row) {
      return Arrays.copyOfRange(rows, row * dim, (row + 1) * dim);
    }

    /** The plain computation in one process. */
    float[] combined() {
      float[] sums = new float[count() * (dim + 1)];
      for (int slot = 0; slot < targets.length; slot++) {
        if (targets[slot] >= 0) {
          float[] result = expert(targets[slot], row(slot / topK), dim);
          for (int i = 0; i <= dim; i++) {
            sums[slot / topK * (dim + 1) + i] += weights[slot] * result[i];
          }
        }
      }
      return sums;
    }
  }

  @Test
  void matchesAPlainComputationRoundAfterRound() {
    int[] chunkBytes = {1, 1000, 128 << 10, 64 << 20};
    List<Messenger> workers =
        inParallel(
            4,
            rank ->
                job.worker(
                        rank, 4, one -> one.chunkBytes(chunkBytes[rank]).maxBytesInFlight(20_000))
                    .messenger(ANY_PORT));
    int[][] counts = {{40, 300, 0, 7}, {0, 0, 0, 0}, {1, 0, 3000, 3000}, {20, 20, 20, 20}};
    for (int round = 0; round < counts.length; round++) {
      List<Batch> batches = new ArrayList<>();
      for (int rank = 0; rank < 4; rank++) {
        batches.add(
            Batch.random(10 * round + rank, counts[round][rank], 1 + 16 * round, 1 + round, 4));
      }
      roundTrip(workers, batches);
    }
  }

  @Test
  void lostRepliesChangeNothing() {
    Proxy proxy = job.proxy();
    List<Messenger> workers =
        List.of(
            job.worker(0, 2, one -> one.chunkBytes(256)).messenger(ANY_PORT),
            MessagingJob.behind(proxy, job.worker(1, 2)));
    Set<RowChunk.Phase> cut = new HashSet<>();
    proxy.treatReplies(
        request -> request.hasAttachment() && cut.add(phaseOf(request)) ? Fate.CUT : Fate.DELIVER);

    roundTrip(workers, List.of(Batch.random(1, 200, 8, 2, 2), Batch.random(2, 200, 8, 2, 2)));

    assertThat(proxy.lostReplies()).isEqualTo(2);
  }

  @Test
  void ownRowsStayOffTheNetwork() {
    Proxy proxy = job.proxy();
    Messenger alone = MessagingJob.behind(proxy, job.worker(0, 1));

    Dispatched got = alone.dispatch(new float[] {1, 2, 3}, 1, new int[] {0, 0, -1, -1, -1, 0}, 2);

    assertThat(got.rows()).containsExactly(1, 3);
    float[] weights = {2, 3, Float.NaN, Float.NaN, Float.NaN, 4};
    assertThat(alone.combine(got, got.rows(), weights)).containsExactly(5, 0, 12);
    assertThat(proxy.seen(PsCmdID.PS_HELLO)).isEmpty();
    assertThatIllegalStateException().isThrownBy(() -> alone.combine(got, got.rows(), weights));
  }

  @Test
  void asyncCallsCopyTheirInputsAndOverlap() {
    List<Messenger> workers = List.of(job.messenger(0, 2), job.messenger(1, 2));
    List<CompletableFuture<float[]>> sums = new ArrayList<>();
    for (int rank = 0; rank < 2; rank++) {
      Messenger worker = workers.get(rank);
      float[] row = new float[1];
      for (int round = 0; round < 5; round++) {
        row[0] = 10 * rank + round;
        sums.add(
            worker
                .dispatchAsync(row, 1, new int[] {1 - rank}, 1)
                .thenCompose(got -> worker.combineAsync(got, got.rows(), new float[] {2})));
      }
    }
    assertThat(sums.stream().map(sum -> (int) sum.join()[0]))
        .containsExactly(0, 2, 4, 6, 8, 20, 22, 24, 26, 28);
  }

  @Test
  void lateWorkerIsNamedAndTheCallCanBeMadeAgain() {
    Duration timeout = Duration.ofSeconds(1);
    Messenger prompt = job.worker(0, 2, one -> one.timeout(timeout)).messenger(ANY_PORT);
    Messenger late = job.messenger(1, 2);
    Supplier<Dispatched> dispatch = () -> prompt.dispatch(new float[] {3}, 1, new int[] {1}, 1);
    assertThatThrownBy(dispatch::get)
        .isInstanceOf(PsTimeoutException.class)
        .hasMessageContainingAll("dispatch", "waiting for worker 1");

    var theirs = late.dispatchAsync(NO_FLOATS, 1, new int[0], 1);
    Dispatched ours = repeated(dispatch);
    assertThat(theirs.join().rows()).containsExactly(3);
    assertThatThrownBy(() -> prompt.combine(ours, NO_FLOATS, new float[] {2}))
        .isInstanceOf(PsTimeoutException.class)
        .hasMessageContainingAll("combine", "waiting for worker 1");

    assertThat(late.combine(theirs.join(), new float[] {4}, NO_FLOATS)).isEmpty();
    System.gc(); // the results must outlive all but the handle
    assertThat(prompt.combine(ours, NO_FLOATS, new float[] {2})).containsExactly(8);
  }

  @Test
  void dispatchThatTimedOutOnOneWorkerAloneIsTakenUpAgain() {
    Proxy proxy = job.proxy();
    Duration timeout = Duration.ofSeconds(1);
    Messenger unlucky = job.worker(0, 2, one -> one.timeout(timeout)).messenger(ANY_PORT);
    Messenger lucky = MessagingJob.behind(proxy, job.worker(1, 2));
    proxy.treatReplies(request -> Fate.DROP);
    Supplier<Dispatched> dispatch = () -> unlucky.dispatch(new float[] {3}, 1, new int[] {1}, 1);

    var theirs = lucky.dispatchAsync(new float[] {4}, 1, new int[] {0}, 1);
    assertThatThrownBy(dispatch::get)
        .isInstanceOf(PsTimeoutException.class)
        .hasMessageContaining("worker 1");
    assertThat(theirs.join().rows()).containsExactly(3);

    proxy.release();
    assertThat(repeated(dispatch).rows()).containsExactly(4);
  }

  @Test
  void workerThatHasLeftIsNotWaitedFor() {
    List<Messenger> workers = List.of(job.messenger(0, 3), job.messenger(1, 3));
    PsClient leaving = job.worker(2, 3);
    var theirs = leaving.messenger(ANY_PORT).dispatchAsync(NO_FLOATS, 1, new int[0], 1);
    List<Dispatched> handles =
        inParallel(2, rank -> workers.get(rank).dispatch(new float[] {1}, 1, new int[] {2}, 1));
    assertThat(theirs.join().count()).isEqualTo(2);
    leaving.close();

    assertThatThrownBy(() -> workers.get(0).combine(handles.get(0), NO_FLOATS, new float[] {1}))
        .isInstanceOf(PsUnreachableException.class)
        .hasMessageContaining("worker 2 has left the job");
    var calls =
        List.of(
            workers.get(0).dispatchAsync(new float[] {1}, 1, new int[] {1}, 1),
            workers.get(1).dispatchAsync(new float[] {1}, 1, new int[] {2}, 1));
    for (var call : calls) {
      assertThatThrownBy(call::join)
          .hasCauseInstanceOf(PsInvalidCallException.class)
          .hasMessageContaining("worker 1 has rows for worker 2, which has left");
    }
    roundTrip(workers, List.of(Batch.random(1, 9, 2, 2, 2), Batch.random(2, 9, 2, 2, 2)));
  }

  @Test
  void deadWorkerIsNamedAndItsReplacementJoinsIn() {
    Messenger steady = job.messenger(0, 2);
    Proxy lifeline = job.proxy();
    Messenger doomed = job.workerThatDiesWith(lifeline, 1, 2).messenger(ANY_PORT);
    var theirs = doomed.dispatchAsync(NO_FLOATS, 1, new int[0], 1);
    Dispatched ours = steady.dispatch(new float[] {1}, 1, new int[] {1}, 1);
    theirs.join();
    lifeline.close();

    assertThatThrownBy(() -> steady.combine(ours, NO_FLOATS, new float[] {1}))
        .isInstanceOf(PsUnreachableException.class)
        .hasMessageContaining("worker 1 has stopped sending heartbeats");
    roundTrip(
        List.of(steady, job.messenger(1, 2)),
        List.of(Batch.random(1, 9, 2, 2, 2), Batch.random(2, 9, 2, 2, 2)));
  }

  @Test
  void wrongShapesAreRefused() {
    Messenger one = job.messenger(0, 2);
    Messenger other = job.messenger(1, 2);
    float[] two = {1, 2};
    assertMisuse(() -> one.dispatch(two, 0, new int[2], 1), "dim must be");
    assertMisuse(() -> one.dispatch(two, 3, new int[1], 1), "no whole number of rows");
    assertMisuse(() -> one.dispatch(two, 1, new int[2], 0), "topK must be");
    assertMisuse(() -> one.dispatch(two, 1, new int[2], 2), "need 4 targets, got 2");
    assertMisuse(() -> one.dispatchAsync(two, 1, new int[] {0, 2}, 1), "row 1 has the target 2");

    var coming = other.dispatchAsync(two, 1, new int[] {0, 0}, 1);
    Dispatched ours = one.dispatch(two, 1, new int[] {1, 1}, 1);
    Dispatched theirs = coming.join();
    assertMisuse(() -> one.combine(theirs, two, two), "another worker's");
    assertMisuse(() -> one.combine(ours, new float[3], two), "need 2 floats, got 3");
    assertMisuse(() -> one.combine(ours, two, new float[1]), "as many weights");
    var wider = other.combineAsync(theirs, new float[4], 2, two);
    assertThatThrownBy(() -> one.combine(ours, two, two))
        .isInstanceOf(PsInvalidCallException.class)
        .hasMessageContaining("worker 1 answered 2 rows with 2 results of 2 floats");
    assertThatThrownBy(wider::join).hasCauseInstanceOf(PsInvalidCallException.class);
  }

  /** A short timeout may pass again on a busy machine. */
  private static Dispatched repeated(Supplier<Dispatched> dispatch) {
    return eventually()
        .ignoreExceptionsInstanceOf(PsException.class)
        .until(dispatch::get, got -> true);
  }

  private static void roundTrip(List<Messenger> workers, List<Batch> batches) {
    inParallel(
        workers.size(),
        rank -> {
          Batch own = batches.get(rank);
          Dispatched got = workers.get(rank).dispatch(own.rows, own.dim, own.targets, own.topK);
          assertCame(got, rank, batches);
          float[] results = expert(rank, got.rows(), own.dim);
          float[] sums = workers.get(rank).combine(got, results, own.dim + 1, own.weights);
          return assertThat(Arrays.mismatch(sums, own.combined())).isEqualTo(-1);
        });
  }

  private static void assertCame(Dispatched got, int rank, List<Batch> batches) {
    var rows = FloatBuffer.allocate(got.rows().length);
    List<List<Integer>> sources = new ArrayList<>();
    for (int source = 0; source < batches.size(); source++) {
      Batch batch = batches.get(source);
      for (int row = 0; row < batch.count(); row++) {
        if (batch.goesTo(row, rank)) {
          rows.put(batch.row(row));
          sources.add(List.of(source, row));
        }
      }
    }
    assertThat(
            IntStream.range(0, got.count())
                .mapToObj(row -> List.of(got.sourceRank(row), got.sourceRow(row)))
                .toList())
        .isEqualTo(sources);
    assertThat(Arrays.mismatch(got.rows(), rows.array())).isEqualTo(-1);
  }

  /** Each rank's own function, with results one float wider than its rows. */
  private static float[] expert(int rank, float[] rows, int dim) {
    float[] results = Fixtures.filled(rows.length / dim * (dim + 1), rank);
    for (int i = 0; i < rows.length; i++) {
      results[i + i / dim] = rows[i] * (rank + 1.1f) + rank;
    }
    return results;
  }

  private static RowChunk.Phase phaseOf(PsRequestMessage request) {
    try {
      return RowChunk.parseFrom(request.getData()).getPhase();
    } catch (IOException unreadable) {
      throw new UncheckedIOException(unreadable);
    }
  }

  private static void assertMisuse(Runnable call, String advice) {
    assertThatIllegalArgumentException().isThrownBy(call::run).withMessageContaining(advice);
  }
}
