package io.ps4j.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.ps4j.server.PsServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.util.TaskCompletionListener;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Spark runs in this JVM, so its tasks see these fields. */
class ExecutorServersTest {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
  private static final AtomicInteger SUCCEEDED_TASKS = new AtomicInteger();
  private static final List<Integer> STATUS_PORTS = new CopyOnWriteArrayList<>();

  @Test
  void aStartThatFailsLeavesNoServer(@TempDir Path directory) {
    String files = directory.toString();
    var settings =
        new SparkConf()
            .set("spark.log.level", "OFF")
            .set("spark.ui.enabled", "false")
            .set("spark.driver.host", "127.0.0.1")
            .set("spark.stage.maxConsecutiveAttempts", "1");
    try (var spark = new JavaSparkContext("local[2]", "test", settings)) {
      spark.sc().addSparkListener(new Successes());

      assertThatThrownBy(
              () ->
                  ExecutorServers.start(
                      spark,
                      2,
                      8 << 20,
                      server -> failLate(server.replicas(2).dataDirectory(Path.of(files))),
                      client -> client.retries(0)))
          .hasMessageContaining("a planned failure");

      assertThat(STATUS_PORTS).hasSize(2);
      await()
          .atMost(Duration.ofSeconds(30))
          .until(() -> STATUS_PORTS.stream().noneMatch(ExecutorServersTest::listens));
    }
  }

  /** The second task fails once the first has succeeded. A status page shows who is running. */
  private static void failLate(PsServer.Builder server) {
    int port = freePort();
    STATUS_PORTS.add(port);
    server.http("127.0.0.1:" + port);
    if (TaskContext.getPartitionId() == 1) {
      TaskCompletionListener failure =
          task -> {
            await().atMost(Duration.ofMinutes(1)).until(() -> SUCCEEDED_TASKS.get() > 0);
            throw new IllegalStateException("a planned failure");
          };
      TaskContext.get().addTaskCompletionListener(failure);
    }
  }

  private static int freePort() {
    try (var socket = new ServerSocket(0, 1, LOOPBACK)) {
      return socket.getLocalPort();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static boolean listens(int port) {
    try (var socket = new Socket(LOOPBACK, port)) {
      return socket.isConnected();
    } catch (IOException refused) {
      return false;
    }
  }

  private static final class Successes extends SparkListener {
    @Override
    public void onTaskEnd(SparkListenerTaskEnd end) {
      if (end.taskInfo().successful()) {
        SUCCEEDED_TASKS.incrementAndGet();
      }
    }
  }
}
