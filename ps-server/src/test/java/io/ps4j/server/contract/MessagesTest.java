package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.eventually;
import static io.ps4j.server.contract.MessagingJob.ANY_PORT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.ps4j.client.Messenger;
import io.ps4j.client.MessengerOptions;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsException;
import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.PsReplacedException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.PsUnreachableException;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.PsServiceGrpc;
import io.ps4j.server.LocalCluster;
import io.ps4j.server.contract.Proxy.Fate;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class MessagesTest {
  private static final byte[] NOTHING = {};
  private static final Duration SHORT = Duration.ofMillis(300);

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

  @Test
  void handlerGetsTheSenderAndThePayloadAndMaySendOn() {
    List<Messenger> all = List.of(job.messenger(0, 3), job.messenger(1, 3), job.messenger(2, 3));
    all.get(1).handle(7, (sender, payload) -> all.get(1).send(2, 0, bytes(sender + text(payload))));
    all.get(2)
        .handle(
            0,
            (sender, payload) -> {
              Thread thread = Thread.currentThread();
              return bytes(
                  sender + text(payload) + " " + thread.getName() + " " + thread.isDaemon());
            });

    assertThat(text(all.get(0).send(1, 7, bytes("a")))).isEqualTo("10a ps4j-handler true");
    assertThat(text(all.get(2).sendAsync(2, 0, NOTHING).join())).startsWith("2 ");
    assertThat(all.get(0).addressesAsync().join())
        .isEqualTo(
            Map.of(0, all.get(0).address(), 1, all.get(1).address(), 2, all.get(2).address()));
  }

  @Test
  void clientWithNoJobSendsToItself() {
    try (PsClient ps = PsClient.connect(cluster.servers())) {
      ps.messenger(ANY_PORT).handle(0, (sender, payload) -> payload);
      assertThat(text(ps.messenger().send(0, 0, bytes("me")))).isEqualTo("me");
      assertThatIllegalStateException().isThrownBy(() -> ps.messenger(ANY_PORT));
    }
  }

  @Test
  void portsAreTakenFrom8500UpwardOrAsGiven() throws IOException {
    Messenger first = job.worker(0, 3).messenger();
    Messenger second = job.worker(1, 3).messenger();
    assertThat(List.of(first.port(), second.port()))
        .doesNotHaveDuplicates()
        .allMatch(port -> port >= 8500 && port < 9500);
    assertThat(first.address()).isEqualTo("127.0.0.1:" + first.port());

    PsClient third = job.worker(2, 3);
    assertThatThrownBy(() -> third.messenger(ANY_PORT.withPort(first.port())))
        .isInstanceOf(UncheckedIOException.class)
        .hasMessageContaining("cannot listen on " + first.address());
    Messenger named = third.messenger(ANY_PORT.withAdvertise("localhost"));
    assertThat(named.address()).isEqualTo("localhost:" + named.port());
    third.close();
    new ServerSocket(named.port(), 1, InetAddress.getByName("127.0.0.1")).close();
  }

  @Test
  void misuseIsRefusedAtOnce() {
    PsClient ps = job.worker(0, 2);
    MessengerOptions everywhere = ANY_PORT.withHost("0.0.0.0");
    assertMisuse(() -> ps.messenger(everywhere), "withInsecure");
    assertMisuse(() -> ps.messenger(everywhere.withInsecure(true)), "withAdvertise");
    assertMisuse(() -> ANY_PORT.withHost("localhost:1"), "withPort");
    assertMisuse(() -> ANY_PORT.withAdvertise("no host"), "no host name");
    assertMisuse(() -> ANY_PORT.withTimeout(Duration.ZERO), "above zero");

    Messenger messenger = ps.messenger(ANY_PORT);
    assertMisuse(() -> messenger.send(2, 0, NOTHING), "ranks 0 to 1, got 2");
    assertMisuse(() -> messenger.sendAsync(-1, 0, NOTHING), "got -1");
    assertMisuse(() -> messenger.send(1, 1000, NOTHING), "from 0 to 999");
    assertMisuse(() -> messenger.handle(-1, (sender, payload) -> payload), "from 0 to 999");
    assertMisuse(() -> messenger.send(1, 0, new byte[(64 << 20) + 1]), "send it in pieces");
    ps.close();
    assertThatIllegalStateException().isThrownBy(() -> messenger.send(0, 0, NOTHING));
    assertThatIllegalStateException().isThrownBy(() -> messenger.sendAsync(0, 0, NOTHING));
  }

  @Test
  void missingOrFailingHandlerIsAnErrorForTheSender() {
    PsClient ps = job.worker(0, 2);
    Messenger sender = ps.messenger(ANY_PORT);
    Messenger receiver =
        job.worker(1, 2).messenger(ANY_PORT.withHandlerWait(Duration.ofMillis(20)));
    receiver.handle(
        1,
        (rank, payload) -> {
          throw new IOException("the disk is full");
        });
    receiver.handle(2, (rank, payload) -> new byte[(64 << 20) + 1]);

    assertThatThrownBy(() -> sender.send(1, 0, NOTHING))
        .isInstanceOf(PsInvalidCallException.class)
        .hasMessageContainingAll("worker 1", "no handler for messages of type 0");
    assertThatThrownBy(() -> sender.send(1, 1, NOTHING))
        .isExactlyInstanceOf(PsException.class)
        .hasMessageContainingAll("worker 1", "the disk is full");
    assertThatThrownBy(() -> sender.send(1, 2, NOTHING)).hasMessageContaining("a reply holds");
    sender.sendAsync(1, 1, NOTHING);
    assertThatThrownBy(ps::flush).hasMessageContaining("the disk is full");
  }

  @Test
  void messageWaitsForItsReceiverAndThenForItsHandler() {
    Messenger sender = job.messenger(0, 2);
    byte[] payload = bytes("early");
    CompletableFuture<byte[]> reply = sender.sendAsync(1, 5, payload);
    payload[0] = 0;

    Proxy proxy = job.proxy();
    var port = new ReservedPort();
    int number = Integer.parseInt(port.handOver().split(":")[1]);
    proxy.forwardTo(number);
    try (port) {
      MessengerOptions options = ANY_PORT.withPort(number).withAdvertise(proxy.address());
      Messenger receiver = job.worker(1, 2).messenger(options.withHandlerWait(Fixtures.LONG_WAIT));
      receiver.handle(6, (rank, any) -> any);
      eventually().until(() -> !proxy.seen(PsCmdID.forNumber(5)).isEmpty());
      sender.send(1, 6, NOTHING); // on the same stream, so the first has arrived
      assertThat(reply).isNotDone();

      receiver.handle(5, (rank, any) -> any);
      assertThat(text(reply.join())).isEqualTo("early");
    }
  }

  @Test
  void timeoutsNameTheReceiver() {
    Messenger sender = job.worker(0, 3).messenger(ANY_PORT.withTimeout(Duration.ofSeconds(1)));
    var gate = new CompletableFuture<byte[]>();
    job.messenger(1, 3).handle(0, (rank, payload) -> gate.get());

    CompletableFuture<byte[]> slow = sender.sendAsync(1, 0, NOTHING);
    assertThatThrownBy(() -> sender.send(2, 0, NOTHING))
        .isInstanceOf(PsTimeoutException.class)
        .hasMessageContainingAll("worker 2", "not started its messenger");
    assertThatThrownBy(slow::join).hasMessageContainingAll("worker 1 at 127.0.0.1", "within 1 s");
    gate.complete(NOTHING);
  }

  @Test
  void retriedMessageRunsItsHandlerOnce() {
    Proxy proxy = job.proxy();
    var runs = new AtomicInteger();
    var gate = new CompletableFuture<>();
    MessagingJob.behind(proxy, job.worker(1, 2))
        .handle(
            0,
            (rank, payload) -> {
              int run = runs.incrementAndGet();
              gate.get();
              return bytes("run " + run);
            });
    // A reply is given up after a second.
    MessengerOptions impatient = ANY_PORT.withRetries(1000);
    Messenger sender = job.worker(0, 2).messenger(impatient);
    Supplier<Integer> copies = () -> proxy.seen(PsCmdID.forNumber(0)).size();

    CompletableFuture<byte[]> whileRunning = sender.sendAsync(1, 0, NOTHING);
    eventually().until(() -> runs.get() == 1);
    proxy.cutStreams();
    eventually().until(() -> copies.get() >= 2);
    gate.complete(true);
    assertThat(text(whileRunning.join())).isEqualTo("run 1");

    Queue<Fate> fates = new ArrayDeque<>(List.of(Fate.CUT, Fate.DROP));
    proxy.treatReplies(
        request -> request.getCmdId() == 0 && !fates.isEmpty() ? fates.remove() : Fate.DELIVER);
    assertThat(text(sender.send(1, 0, NOTHING))).isEqualTo("run 2");
    assertThat(proxy.lostReplies()).isEqualTo(2);
    assertThat(runs).hasValue(2);
  }

  @Test
  void fullReceiverPutsSendersOffAndRunsEachMessageOnce() throws Exception {
    Proxy proxy = job.proxy();
    Messenger receiver =
        MessagingJob.behind(proxy, job.worker(1, 2), ANY_PORT.withHandlerThreads(2));
    var runs = new AtomicInteger();
    var gate = new CompletableFuture<byte[]>();
    receiver.handle(
        0,
        (rank, payload) -> {
          runs.incrementAndGet();
          return gate.get();
        });
    var channel = PlainStub.channelTo(receiver.port());
    try {
      var flood =
          PsServiceGrpc.newBlockingV2Stub(channel).withDeadlineAfter(Fixtures.LONG_WAIT).stream();
      for (int id = 0; id <= 1024; id++) {
        flood.write(PlainStub.command(0, 0).setRequestId(id).build());
      }
      PsResponseMessage refusal = flood.read();
      assertThat(refusal.getRequestId()).isEqualTo(1024);
      assertThat(refusal.getErrorKind()).isEqualTo(ErrorKind.BUSY);

      CompletableFuture<byte[]> patient = job.messenger(0, 2).sendAsync(1, 0, NOTHING);
      eventually().until(() -> proxy.seen(PsCmdID.forNumber(0)).size() >= 2 && runs.get() >= 2);
      assertThat(runs).hasValue(2);
      gate.complete(NOTHING);
      patient.join();
      flood.halfClose();
      for (int id = 0; id < 1024; id++) {
        assertThat(flood.read().getErrCode()).isZero();
      }
      assertThat(flood.read()).isNull();
      assertThat(runs).hasValue(1025);
    } finally {
      channel.shutdownNow();
    }
  }

  @Test
  void asyncSenderWaitsForRoomAndFlushForTheHandlers() {
    PsClient ps = job.worker(0, 2, builder -> builder.maxCallsInFlight(1));
    Messenger sender = ps.messenger(ANY_PORT);
    var runs = new AtomicInteger();
    var gate = new CompletableFuture<>();
    Messenger receiver = job.messenger(1, 2);
    receiver.handle(0, (rank, payload) -> bytes(gate.get() + " " + runs.incrementAndGet()));
    receiver.handle(1, (rank, payload) -> NOTHING);

    sender.sendAsync(1, 0, NOTHING);
    var second = Fixtures.awaitBlocked(() -> sender.sendAsync(1, 0, NOTHING));
    sender.send(1, 1, NOTHING); // a blocking one needs no room
    assertThat(second).isNotDone();
    gate.complete(true);
    second.join();
    ps.flush();
    assertThat(runs).hasValue(2);
  }

  @Test
  void largestPayloadGoesThereAndBack() {
    job.messenger(1, 2).handle(0, (rank, payload) -> payload);
    byte[] payload = new byte[64 << 20];
    for (int i = 0; i < payload.length; i += 1021) {
      payload[i] = (byte) i;
    }
    assertThat(Arrays.mismatch(job.messenger(0, 2).send(1, 0, payload), payload)).isEqualTo(-1);
  }

  @Test
  void closingReceiverStillAnswersAndIsThenKnownToHaveLeft() {
    Messenger sender = job.messenger(0, 2);
    PsClient leaving = job.worker(1, 2);
    leaving
        .messenger(ANY_PORT)
        .handle(
            0,
            (rank, payload) -> {
              leaving.close();
              return bytes("goodbye");
            });

    assertThat(text(sender.send(1, 0, NOTHING))).isEqualTo("goodbye");
    assertThatThrownBy(() -> sender.send(1, 0, NOTHING))
        .isInstanceOf(PsUnreachableException.class)
        .hasMessageContainingAll("worker 1", "left the job");
    assertThat(sender.addresses()).containsOnlyKeys(0);
  }

  @Test
  void senderGivesUpOnAReceiverThatDies() {
    Messenger sender = job.messenger(0, 2);
    Proxy lifeline = job.proxy();
    var gate = new CompletableFuture<byte[]>();
    job.workerThatDiesWith(lifeline, 1, 2)
        .messenger(ANY_PORT)
        .handle(
            0,
            (rank, payload) -> {
              lifeline.close();
              return gate.get();
            });

    assertThatThrownBy(() -> sender.send(1, 0, NOTHING))
        .isInstanceOf(PsUnreachableException.class)
        .hasMessageContainingAll("worker 1 has stopped sending heartbeats", "outcome is unknown");
    gate.complete(NOTHING);
  }

  @Test
  void replacementIsFoundAndTheProcessThatItReplacedIsRefused() {
    Messenger steady = job.messenger(0, 2);
    List<String> heard = new CopyOnWriteArrayList<>();
    steady.handle(
        0,
        (rank, payload) -> {
          heard.add(text(payload));
          return NOTHING;
        });
    Messenger old = job.messenger(1, 2);
    old.handle(0, (rank, payload) -> bytes("old"));
    old.send(0, 0, bytes("old"));
    assertThat(text(steady.send(1, 0, NOTHING))).isEqualTo("old");

    Messenger next = job.messenger(1, 2);
    next.handle(0, (rank, payload) -> bytes("new"));

    assertThat(text(steady.send(1, 0, NOTHING))).isEqualTo("new");
    assertThatThrownBy(() -> old.send(0, 0, bytes("late"))).isInstanceOf(PsReplacedException.class);
    next.send(0, 0, bytes("new"));
    assertThat(heard).containsExactly("old", "new");
  }

  @Test
  void receiverRefusesAReplacedWorkersMessageThatWasAlreadyOnItsWay() {
    Proxy proxy = job.proxy();
    Messenger receiver =
        MessagingJob.behind(proxy, job.worker(0, 2), ANY_PORT.withHandlerWait(Fixtures.LONG_WAIT));
    CompletableFuture<byte[]> late = job.messenger(1, 2).sendAsync(0, 0, NOTHING);
    eventually().until(() -> !proxy.seen(PsCmdID.forNumber(0)).isEmpty());

    job.messenger(1, 2);
    var runs = new AtomicInteger();
    receiver.handle(0, (rank, payload) -> bytes("" + runs.incrementAndGet()));

    assertThatThrownBy(late::join)
        .hasCauseInstanceOf(PsReplacedException.class)
        .hasMessageContaining("refused by worker 0");
    assertThat(runs).hasValue(0);
  }

  @Test
  void messageNeverGoesToAnotherProcessAtTheAddress() {
    var runs = new AtomicInteger();
    Messenger bystander = job.messenger(2, 3);
    bystander.handle(0, (rank, payload) -> bytes("" + runs.incrementAndGet()));
    job.worker(1, 3).messenger(ANY_PORT.withAdvertise(bystander.address()));
    Messenger sender =
        job.worker(0, 3).messenger(ANY_PORT.withConnectTimeout(SHORT).withRetries(50));

    assertThatThrownBy(() -> sender.send(1, 0, NOTHING))
        .hasMessageContaining("another process answers in place of worker 1");
    assertThat(runs).hasValue(0);
  }

  @Test
  void plainStubSendsWithPaddlesFieldsAlone() {
    Messenger receiver = job.messenger(1, 4);
    receiver.handle(3, (rank, payload) -> bytes(rank + text(payload)));
    var channel = PlainStub.channelTo(receiver.port());
    try {
      var stub = PsServiceGrpc.newBlockingStub(channel).withDeadlineAfter(Fixtures.LONG_WAIT);
      PsRequestMessage message =
          PlainStub.command(3, 0).setClientId(2).setData(ByteString.copyFromUtf8("hi")).build();

      assertThat(stub.service(message.toBuilder().setClientId(4).build()).getErrMsg())
          .contains("from 0 to 3, got 4");
      assertThat(stub.service(message.toBuilder().setCmdId(-1).build()).getErrMsg())
          .contains("got 4294967295");
      assertThat(stub.service(message.toBuilder().setCmdId(1100).build()).getErrCode())
          .isEqualTo(-1);
      PsResponseMessage reply = stub.service(message);
      assertThat(reply.getErrCode()).isZero();
      assertThat(reply.getData().toStringUtf8()).isEqualTo("2hi");
    } finally {
      channel.shutdownNow();
    }
  }

  private static void assertMisuse(Runnable call, String advice) {
    assertThatIllegalArgumentException().isThrownBy(call::run).withMessageContaining(advice);
  }

  private static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }

  private static String text(byte[] bytes) {
    return new String(bytes, UTF_8);
  }
}
