package io.ps4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.ps4j.server.PsServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The server stands behind a forwarder, whose port stays open when the server has gone. */
class StopCommandTest {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();

  @AfterEach
  void closeSockets() throws IOException {
    threads.shutdownNow();
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  @Test
  void aServerThatFallsSilentDoesNotCountAsStopped() throws IOException {
    Ps4jProcess.Result stop = stopThroughForwarder(false, "2s");

    assertThat(stop.exitCode()).isEqualTo(1);
    assertThat(stop.out()).isEmpty();
    assertThat(stop.err()).containsPattern("server 127.0.0.1:\\d+ .* may still be running");
  }

  @Test
  void aServerWhoseForwarderHangsUpHasStopped() throws IOException {
    Ps4jProcess.Result stop = stopThroughForwarder(true, "60s");

    assertThat(stop.exitCode()).as(stop.err()).isZero();
    assertThat(stop.out()).startsWith("stopped 127.0.0.1:");
  }

  private Ps4jProcess.Result stopThroughForwarder(boolean hangsUp, String timeout)
      throws IOException {
    try (var front = new ServerSocket(0, 50, LOOPBACK);
        PsServer server =
            PsServer.builder()
                .listen("127.0.0.1:0")
                .advertise("127.0.0.1:" + front.getLocalPort())
                .start()) {
      inBackground(
          () -> {
            while (true) {
              Socket caller = front.accept();
              sockets.add(caller);
              inBackground(() -> forward(caller, server.port(), hangsUp));
            }
          });
      return InProcess.run(Map.of(), "stop", "--servers", server.address(), "--timeout", timeout);
    }
  }

  private long forward(Socket caller, int port, boolean hangsUp) throws IOException {
    try (var server = new Socket(LOOPBACK, port)) {
      inBackground(() -> caller.getInputStream().transferTo(server.getOutputStream()));
      return server.getInputStream().transferTo(caller.getOutputStream());
    } finally {
      if (hangsUp) {
        caller.close();
      }
    }
  }

  private void inBackground(Callable<Long> work) {
    Future<Long> unused = threads.submit(work);
  }
}
