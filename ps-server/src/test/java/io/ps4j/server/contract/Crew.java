package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.eventually;
import static io.ps4j.server.contract.Fixtures.inParallel;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.InvalidProtocolBufferException;
import io.ps4j.client.Mode;
import io.ps4j.client.PsClient;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.WorkerRequest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** All the workers of one job, each with a client of its own. */
final class Crew implements AutoCloseable {
  private final List<PsClient> workers;

  Crew(String servers, int count, Mode mode) {
    this(count, rank -> patient(servers).mode(mode));
  }

  Crew(int count, IntFunction<PsClient.Builder> settings) {
    workers =
        IntStream.range(0, count)
            .mapToObj(rank -> settings.apply(rank).worker(rank, count).build())
            .toList();
  }

  /** Two workers, of which the one with this rank is {@link #hasty}. */
  static Crew withOneHasty(String servers, int hastyRank, Mode mode) {
    return new Crew(2, rank -> (rank == hastyRank ? hasty(servers) : patient(servers)).mode(mode));
  }

  /** A client that neither gives up nor is given up when the machine stalls. */
  static PsClient.Builder patient(String servers) {
    return PsClient.builder(servers)
        .timeout(Fixtures.LONG_WAIT)
        .connectTimeout(Fixtures.LONG_WAIT)
        .heartbeatTimeout(Fixtures.LONG_WAIT);
  }

  /** A client whose waits a test sits out. */
  static PsClient.Builder hasty(String servers) {
    return patient(servers).timeout(Duration.ofSeconds(1));
  }

  /** What the worker of this rank has asked of server 0 so far. */
  static Stream<WorkerRequest> requestsOf(ProxiedCluster cluster, int rank) {
    return cluster.requests(0, PsCmdID.PS_WORKER).stream()
        .map(Crew::body)
        .filter(request -> request.getWorker().getRank() == rank);
  }

  /** Empty for any command but PS_WORKER. */
  static WorkerRequest body(PsRequestMessage request) {
    try {
      return request.getCmdId() == PsCmdID.PS_WORKER_VALUE
          ? WorkerRequest.parseFrom(request.getData())
          : WorkerRequest.getDefaultInstance();
    } catch (InvalidProtocolBufferException unreadable) {
      throw new AssertionError(unreadable);
    }
  }

  /** Starts the call, and returns once server 0 has told the worker to go on waiting. */
  static CompletableFuture<Void> awaitWaiting(ProxiedCluster cluster, int rank, Runnable call) {
    Callable<Long> polls =
        () -> requestsOf(cluster, rank).filter(request -> request.getWaitMillis() > 0).count();
    long before = eventually().until(polls, any -> true);
    CompletableFuture<Void> done = Fixtures.inThread(call);
    eventually().until(() -> done.isDone() || polls.call() >= before + 2);
    assertThat(done).as("the call of worker %d", rank).isNotDone();
    return done;
  }

  PsClient get(int rank) {
    return workers.get(rank);
  }

  /** Runs the work on all workers at once. */
  void each(Consumer<PsClient> work) {
    map(
        ps -> {
          work.accept(ps);
          return true;
        });
  }

  /** As {@link #each}, with the results by rank. */
  <T> List<T> map(Function<PsClient, T> work) {
    return inParallel(workers.size(), rank -> work.apply(workers.get(rank)));
  }

  @Override
  public void close() {
    each(PsClient::close);
  }
}
