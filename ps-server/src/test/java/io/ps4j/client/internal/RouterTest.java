package io.ps4j.client.internal;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.ps4j.client.Route;
import io.ps4j.client.Transport;
import io.ps4j.client.internal.security.Credentials;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.v1.HelloRequest;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.server.LocalCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The connections that a router opens, without a lane. It needs a server, hence this module. */
class RouterTest {
  private static final ByteString HELLO =
      HelloRequest.newBuilder().setIncarnation(1).build().toByteString();

  private final LocalCluster cluster = LocalCluster.start(1);
  private final Poller poller = new Poller();
  private final Recorder heard = new Recorder();
  private final List<Connection> connections = new ArrayList<>();

  @AfterEach
  void stop() {
    connections.forEach(Connection::abort);
    poller.close();
    cluster.close();
  }

  @Test
  void aRefusedHelloLeavesTheRouteAsItWas() throws InterruptedException {
    Router router = router(Transport.TCP);
    open(router, HELLO);
    assertThat(heard.next()).startsWith("reply");

    open(router, ByteString.copyFromUtf8("no hello"));

    assertThat(heard.next()).startsWith("refusal");
    assertThat(router.route().kind()).isEqualTo(Route.Kind.TCP);
  }

  @Test
  void aSmallDirectCallRunsOnItsCallersThreadUnlessThatIsTheTimer() throws InterruptedException {
    Connection direct = open(router(Transport.AUTO), HELLO);
    assertThat(heard.next()).startsWith("reply");

    ask(direct);
    assertThat(heard.next()).isEqualTo("reply on " + Thread.currentThread().getName());

    Threads.schedule(() -> ask(direct), 0);
    assertThat(heard.next()).startsWith("reply").doesNotContain("ps4j-timer");
  }

  @Test
  void anErrorWhileReadingBreaksOneConnectionAndSparesThePoller() throws InterruptedException {
    Router router = router(Transport.TCP);
    Connection failing = open(router, HELLO);
    assertThat(heard.next()).startsWith("reply");
    Connection other = open(router, HELLO);
    assertThat(heard.next()).startsWith("reply");

    heard.overflows = true;
    ask(failing);
    assertThat(heard.next()).isEqualTo("broken: too deep");

    heard.overflows = false;
    ask(other);
    assertThat(heard.next()).isEqualTo("reply on ps4j-poller");
  }

  private Router router(Transport transport) {
    var settings = new RouteSettings(transport, 1, Interfaces.DEFAULT);
    return new Router(
        Address.parse(cluster.servers()),
        settings,
        Credentials.NONE,
        Duration.ofSeconds(30),
        lane -> poller);
  }

  private Connection open(Router router, ByteString hello) {
    PsRequestMessage message = Request.message(PsCmdID.PS_HELLO).setData(hello).build();
    Connection connection = router.opener(0).open(Address.parse(cluster.servers()), message, heard);
    connections.add(connection);
    return connection;
  }

  private static void ask(Connection connection) {
    connection.send(Frame.of(Request.message(PsCmdID.PS_LIST_TABLES).build()), 1);
  }

  private static final class Recorder implements Connection.Listener {
    private final BlockingQueue<String> events = new LinkedBlockingQueue<>();
    volatile boolean overflows;

    String next() throws InterruptedException {
      return events.poll(10, SECONDS);
    }

    @Override
    public void onReply(Frame<PsResponseMessage> reply) {
      try (reply) {
        if (overflows) {
          throw new StackOverflowError("too deep");
        }
        String what = reply.head().getErrCode() < 0 ? "refusal" : "reply";
        events.add(what + " on " + Thread.currentThread().getName());
      }
    }

    @Override
    public void onBroken(String cause) {
      boolean failsAgain = overflows;
      events.add("broken: " + cause);
      if (failsAgain) {
        throw new StackOverflowError("too deep again");
      }
    }
  }
}
