package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.LONG_WAIT;
import static io.ps4j.server.contract.Fixtures.eventually;
import static io.ps4j.server.contract.Fixtures.inParallel;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.PsServiceGrpc;
import io.ps4j.server.LocalCluster;
import java.lang.management.ManagementFactory;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Paddle's barrier table, from a plain stub. */
class PaddleBarrierTest {
  private static final String SEND = "0";
  private static final String RECEIVE = "1";
  private static final String EXIT = "2";

  @AutoClose private final LocalCluster cluster = LocalCluster.start(1);
  @AutoClose private final PlainStub stub = new PlainStub(cluster.server(0));

  @Test
  void scenario6BothTrainersReturnAndAnExitLowersTheQuorumForGood() throws Exception {
    inParallel(2, trainer -> stub.succeed(barrier(trainer, SEND, "2")));

    Future<PsResponseMessage> alone = enter(barrier(0, SEND, "2"));
    assertThat(stub.refuse(barrier(0, SEND, "2", "100"))).contains("[1] are missing");
    assertThat(alone).isNotDone();
    stub.succeed(barrier(1, EXIT, "2"));

    assertThat(alone.get().getErrCode()).isZero();
    stub.succeed(barrier(0, SEND));
    stub.succeed(barrier(0, RECEIVE));
  }

  @Test
  void quickReturnsStrandNobodyAndLetNobodyThroughEarly() {
    var arrivals = new AtomicIntegerArray(100);
    inParallel(
        4,
        trainer -> {
          for (int round = 0; round < arrivals.length(); round++) {
            arrivals.incrementAndGet(round);
            stub.succeed(barrier(trainer, (round + trainer) % 2 == 0 ? SEND : RECEIVE, "4"));
            assertThat(arrivals.get(round)).isEqualTo(4);
          }
          return true;
        });
  }

  @Test
  void timeoutNamesTheMissingTrainersAndWithdrawsTheWait() {
    inParallel(3, trainer -> stub.succeed(barrier(trainer, SEND, "3")));

    assertThat(stub.refuse(barrier(0, SEND, "3", "20")))
        .isEqualTo("round 1 of the barrier timed out after 20 ms; the trainers [1, 2] are missing");
    assertThat(stub.refuse(barrier(1, SEND, "3", "20"))).contains("[0, 2]");
  }

  @Test
  void nextJobStartsAfreshOnceAllHaveExited() {
    stub.succeed(barrier(0, EXIT, "2"));
    stub.succeed(barrier(1, EXIT, "2"));

    assertThat(stub.refuse(barrier(0, SEND, "2", "20"))).contains("[1] are missing");
  }

  @Test
  void waitersHoldNoThread() throws Exception {
    stub.refuse(barrier(0, SEND, "500", "1"));
    int threads = ManagementFactory.getThreadMXBean().getThreadCount();
    var waiters = IntStream.range(1, 500).mapToObj(rank -> enter(barrier(rank, SEND))).toList();
    eventually().until(() -> stub.refuse(barrier(1, SEND, "500", "1")).contains("[0] are"));

    assertThat(ManagementFactory.getThreadMXBean().getThreadCount()).isLessThan(threads + 100);
    stub.succeed(barrier(0, SEND));
    for (Future<PsResponseMessage> waiter : waiters) {
      assertThat(waiter.get().getErrCode()).isZero();
    }
  }

  @Test
  void badRequestsAreToldWhatToFix() {
    assertThat(stub.refuse(barrier(0, SEND))).contains("number of trainers", "params[1]");
    assertThat(stub.refuse(barrier(0))).contains("0 (send), 1 (receive) or 2 (exit)");
    assertThat(stub.refuse(barrier(0, "3", "2"))).contains("params[0]");
    assertThat(stub.refuse(barrier(0, SEND, "two"))).contains("params[1]", "'two'");
    assertThat(stub.refuse(barrier(2, SEND, "2"))).contains("client_id must be from 0 to 1");
  }

  private Future<PsResponseMessage> enter(PsRequestMessage.Builder request) {
    return PsServiceGrpc.newFutureStub(stub.channel)
        .withDeadlineAfter(LONG_WAIT)
        .service(request.build());
  }

  private static PsRequestMessage.Builder barrier(int trainer, String... params) {
    return PlainStub.command(25, 0)
        .setClientId(trainer)
        .addAllParams(Stream.of(params).map(ByteString::copyFromUtf8).toList());
  }
}
