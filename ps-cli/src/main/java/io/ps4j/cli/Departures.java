package io.ps4j.cli;

import io.ps4j.client.PsClient;
import io.ps4j.client.ServerStatus;
import io.ps4j.proto.internal.Address;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Waits until stopped servers have gone, so that the next line of a script may copy the last
 * checkpoint, or start them again. Silence proves nothing, since a frozen server is silent too.
 */
final class Departures {
  private static final long POLL_MILLIS = 100;
  private static final int PROBE_MILLIS = 1000;
  private static final Duration LONGEST_SAVE = Duration.ofHours(3);

  private final PsClient ps;
  private final List<String> told;
  private final Duration longestSilence;
  private final long toldNanos = System.nanoTime();
  private final Map<String, Long> heardNanos = new HashMap<>();
  private final Set<String> gone = new HashSet<>();
  private final Map<String, String> doubts = new LinkedHashMap<>();

  Departures(PsClient ps, List<String> told, Duration longestSilence) {
    this.ps = ps;
    this.told = told;
    this.longestSilence = longestSilence;
  }

  /** Returns the servers that may still be running, each with the reason. */
  Map<String, String> await() throws InterruptedException {
    List<ServerStatus> servers;
    do {
      Thread.sleep(POLL_MILLIS);
      Duration waited = since(toldNanos);
      servers = ps.status().servers();
      servers.stream().filter(this::isAwaited).forEach(server -> judge(server, waited));
    } while (servers.stream().anyMatch(this::isAwaited));
    return doubts;
  }

  private boolean isAwaited(ServerStatus server) {
    return server.state() != ServerStatus.State.LEFT
        && !gone.contains(server.address())
        && !doubts.containsKey(server.address());
  }

  private void judge(ServerStatus server, Duration waited) {
    String address = server.address();
    boolean answers = server.problem().isEmpty();
    boolean restarted = answers && server.uptime().compareTo(waited) < 0; // by its supervisor
    if (restarted || (!answers && isClosed(Address.parse(address)))) {
      gone.add(address);
    } else if (!told.contains(address)) {
      doubts.put(address, "was not told, since it counts as down, and may still be running");
    } else if (waited.compareTo(LONGEST_SAVE) > 0) {
      doubts.put(address, "had not stopped after 3 hours");
    } else if (answers) {
      heardNanos.put(address, System.nanoTime());
    } else if (since(heardNanos.getOrDefault(address, toldNanos)).compareTo(longestSilence) > 0) {
      doubts.put(address, "was told to stop, but has fallen silent and may still be running");
    }
  }

  /** A forwarder with nobody behind it takes the connection, and then hangs up. */
  private static boolean isClosed(Address address) {
    try (var socket = new Socket()) {
      socket.connect(new InetSocketAddress(address.host(), address.port()), PROBE_MILLIS);
      return hangsUp(socket);
    } catch (ConnectException | UnknownHostException refused) {
      return true;
    } catch (IOException silent) {
      return false;
    }
  }

  private static boolean hangsUp(Socket socket) throws IOException {
    try {
      socket.setSoTimeout(PROBE_MILLIS);
      return socket.getInputStream().read() < 0;
    } catch (SocketException reset) {
      return true;
    }
  }

  private static Duration since(long nanos) {
    return Duration.ofNanos(System.nanoTime() - nanos);
  }
}
