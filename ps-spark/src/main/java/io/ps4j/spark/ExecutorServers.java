package io.ps4j.spark;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;

import io.ps4j.client.PsClient;
import io.ps4j.client.PsException;
import io.ps4j.server.PsServer;
import java.io.IOException;
import java.io.Serializable;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.util.CollectionAccumulator;
import org.apache.spark.util.TaskFailureListener;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Parameter servers inside Spark's executors, one in each, until this is closed or the application
 * ends. Their tables end with them, so save or read what you want to keep.
 *
 * <pre>{@code
 * try (ExecutorServers servers = ExecutorServers.start(spark, 4, 2L << 30)) {
 *   SparkTraining.async(servers.handle(), examples, 256, learner);
 *   servers.handle().client().save("model");
 * }
 * }</pre>
 *
 * <p>They hold no task slot, so tasks run beside them, and one executor's death costs only its own
 * server. With {@code server -> server.replicas(2)} the others then carry on. They start in a
 * barrier stage, which rules dynamic allocation out.
 */
public final class ExecutorServers implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ExecutorServers.class);
  private static final Duration EXECUTOR_WAIT = Duration.ofMinutes(5);
  private static final Duration PAUSE = Duration.ofMillis(250);

  /** In place of an address, when Spark has put two of the tasks on one executor. */
  private static final String CROWDED = "";

  /** Chooses a server's settings. It runs on the executors. */
  @FunctionalInterface
  public interface ServerSettings extends Serializable {
    /**
     * Sets anything but the addresses and the memory. Beyond loopback a server needs {@code
     * security} or {@code insecure(true)}.
     */
    void applyTo(PsServer.Builder server);
  }

  /** A server whose task has succeeded, so that only the driver can stop it now. */
  private static final class Started implements Serializable {
    private static final long serialVersionUID = 1;

    final String address;
    final String cluster;

    Started(String address, String cluster) {
      this.address = address;
      this.cluster = cluster;
    }
  }

  private final PsHandle handle;
  private boolean closed;

  private ExecutorServers(PsHandle handle) {
    this.handle = handle;
  }

  /** With default settings, which suit executors on loopback alone. */
  public static ExecutorServers start(JavaSparkContext spark, int count, long memoryBytes) {
    return start(spark, count, memoryBytes, any -> {}, any -> {});
  }

  /**
   * Waits up to five minutes for so many executors, and returns once each server takes calls.
   *
   * @param memoryBytes what each server's tables may use, out of its executor's heap. Spark does
   *     not know of it, so lower {@code spark.memory.fraction} to leave that much.
   * @throws IllegalStateException if too few executors have a free slot
   */
  public static ExecutorServers start(
      JavaSparkContext spark,
      int count,
      long memoryBytes,
      ServerSettings servers,
      PsHandle.ClientSettings clients) {
    if (count < 1) {
      throw new IllegalArgumentException("a cluster needs at least 1 server, got " + count);
    }
    PsServer.Builder unused = PsServer.builder().memory(memoryBytes);
    boolean local = spark.isLocal();
    long deadline = System.nanoTime() + EXECUTOR_WAIT.toNanos();
    do {
      if (local || executorsOf(spark) >= count) {
        CollectionAccumulator<Started> started = spark.sc().collectionAccumulator();
        List<String> addresses = List.of();
        try {
          addresses =
              BarrierStage.runWithin(
                  deadline - System.nanoTime(),
                  spark.parallelize(Collections.nCopies(count, 0), count),
                  any -> startOne(local, memoryBytes, servers, started));
        } finally {
          stopAllBut(addresses, started.value(), clients);
        }
        if (!addresses.isEmpty() && !addresses.contains(CROWDED)) {
          return new ExecutorServers(PsHandle.of(String.join(",", addresses), clients));
        }
      }
      LockSupport.parkNanos(PAUSE.toNanos());
    } while (System.nanoTime() - deadline < 0 && !Thread.currentThread().isInterrupted());
    throw new IllegalStateException(
        "%d servers need a free slot on as many executors, and Spark has %d executors"
            .formatted(count, executorsOf(spark)));
  }

  /** The way to these servers. It closes with them. */
  public PsHandle handle() {
    return handle;
  }

  /**
   * Stops the servers. With tokens, the clients' must be an admin's. Closing again does nothing.
   */
  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      try {
        handle.close();
      } finally {
        stopServers(handle);
      }
    }
  }

  /** One task can fail, or the job be cancelled, after another has left its server running. */
  private static void stopAllBut(
      List<String> wanted, List<Started> started, PsHandle.ClientSettings clients) {
    String kept = String.join(",", wanted);
    Map<String, String> straysByCluster =
        started.stream()
            .filter(server -> !server.cluster.equals(kept))
            .collect(
                groupingBy(
                    server -> server.cluster, mapping(server -> server.address, joining(","))));
    boolean interrupted = Thread.interrupted(); // which would end the calls at once
    try {
      straysByCluster.values().forEach(strays -> stopServers(PsHandle.of(strays, clients)));
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private static void stopServers(PsHandle handle) {
    try (PsClient client = handle.builder().build()) {
      client.stopServers();
    } catch (PsException failure) {
      LOG.warn("a server has not confirmed its stop, and ends with its executor", failure);
    }
  }

  private static int executorsOf(JavaSparkContext spark) {
    return spark.sc().statusTracker().getExecutorInfos().length - 1; // the driver is among them
  }

  /** Returns its address. A task that fails closes its server, and Spark tries all again. */
  private static String startOne(
      boolean local,
      long memoryBytes,
      ServerSettings settings,
      CollectionAccumulator<Started> started)
      throws IOException {
    BarrierTaskContext task = BarrierTaskContext.get();
    String[] executors = task.allGather(SparkEnv.get().executorId());
    if (!local && Arrays.stream(executors).distinct().count() < executors.length) {
      return CROWDED;
    }
    String address = freeAddress(local ? "127.0.0.1" : ownHost());
    PsServer.Builder builder = PsServer.builder();
    settings.applyTo(builder);
    String cluster = String.join(",", task.allGather(address));
    PsServer server = builder.memory(memoryBytes).listen(address).cluster(cluster).start();
    TaskFailureListener closer = (failed, cause) -> server.close();
    task.addTaskFailureListener(closer);
    task.barrier();
    started.add(new Started(address, cluster));
    return address;
  }

  private static String ownHost() {
    return SparkEnv.get().blockManager().blockManagerId().host();
  }

  private static String freeAddress(String host) throws IOException {
    try (var socket = new ServerSocket(0, 1, InetAddress.getByName(host))) {
      boolean needsBrackets = host.contains(":") && !host.startsWith("[");
      return (needsBrackets ? "[" + host + "]" : host) + ":" + socket.getLocalPort();
    }
  }
}
