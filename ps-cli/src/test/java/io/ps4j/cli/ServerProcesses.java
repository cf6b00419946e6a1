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
      new AtomicInteger(20_000 + (int) (ProcessHandle.current().pid() % 50) * 200);

  private final List<String> addresses;
  private final List<Ps4jProcess> processes = new ArrayList<>();

  private ServerProcesses(int count) {
    addresses = Stream.generate(ServerProcesses::freeAddress).limit(count).toList();
  }

  public static ServerProcesses start(int count) {
    return start(count, Map.of());
  }

  public static ServerProcesses start(int count, Map<String, String> environment) {
    var cluster = new ServerProcesses(count);
    try {
      for (String address : cluster.addresses) {
        cluster.processes.add(
            Ps4jProcess.start(
                environment, "serve", "--listen", address, "--cluster", cluster.servers()));
      }
      cluster.processes.forEach(Ps4jProcess::awaitReady);
      return cluster;
    } catch (RuntimeException | Error failure) {
      cluster.close();
      throw failure;
    }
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

  @Override
  public void close() {
    processes.forEach(Ps4jProcess::close);
  }
}
