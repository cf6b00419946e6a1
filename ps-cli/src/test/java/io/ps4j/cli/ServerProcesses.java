package io.ps4j.cli;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** A cluster of {@code ps4j serve} processes on loopback. Closing it kills them. */
public final class ServerProcesses implements AutoCloseable {
  /** Below the ports that the system hands out, so no outgoing connection takes one meanwhile. */
  private static final AtomicInteger NEXT_PORT =
      new AtomicInteger(
          (System.getProperty("test.fork", "").endsWith("2") ? 26_000 : 20_000)
              + (int) (ProcessHandle.current().pid() % 25) * 200);

  /** Starts one server, given the arguments that place it in the cluster. */
  public interface Launcher {
    Ps4jProcess launch(int rank, List<String> arguments);
  }

  private final List<String> addresses;
  private final Launcher launcher;
  private final List<Ps4jProcess> processes = new ArrayList<>();

  private ServerProcesses(int count, Launcher launcher) {
    this.addresses = Stream.generate(ServerProcesses::freeAddress).limit(count).toList();
    this.launcher = launcher;
  }

  public static ServerProcesses start(int count) {
    return start(count, Map.of());
  }

  /** Gives every server these further flags. */
  public static ServerProcesses start(int count, Map<String, String> environment, Object... flags) {
    return launch(
        count, (rank, arguments) -> Ps4jProcess.start(environment, plus(arguments, flags)));
  }

  public static ServerProcesses launch(int count, Launcher launcher) {
    var cluster = new ServerProcesses(count, launcher);
    try {
      for (int rank = 0; rank < count; rank++) {
        cluster.processes.add(cluster.launchRank(rank));
      }
      cluster.processes.forEach(Ps4jProcess::awaitReady);
      return cluster;
    } catch (RuntimeException | Error failure) {
      cluster.close();
      throw failure;
    }
  }

  public static String[] plus(List<String> arguments, Object... more) {
    return Stream.concat(arguments.stream(), Stream.of(more).map(String::valueOf))
        .toArray(String[]::new);
  }

  public static String freeAddress() {
    for (int tries = 0; tries < 1000; tries++) {
      try (var socket =
          new ServerSocket(NEXT_PORT.getAndIncrement(), 1, InetAddress.getLoopbackAddress())) {
        return "127.0.0.1:" + socket.getLocalPort();
      } catch (IOException taken) {
        continue;
      }
    }
    throw new AssertionError("no free port");
  }

  public String servers() {
    return String.join(",", addresses);
  }

  public String address(int rank) {
    return addresses.get(rank);
  }

  public Ps4jProcess process(int rank) {
    return processes.get(rank);
  }

  /** Kills these servers if they still run, and returns once they have started again. */
  public void restart(int... ranks) {
    for (int rank : ranks) {
      processes.get(rank).close();
      processes.set(rank, launchRank(rank));
    }
    processes.forEach(Ps4jProcess::awaitReady);
  }

  @Override
  public void close() {
    processes.forEach(Ps4jProcess::close);
  }

  private Ps4jProcess launchRank(int rank) {
    return launcher.launch(
        rank, List.of("serve", "--listen", address(rank), "--cluster", servers()));
  }
}
