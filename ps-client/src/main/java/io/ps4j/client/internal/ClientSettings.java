package io.ps4j.client.internal;

import io.ps4j.client.internal.security.Credentials;
import java.time.Duration;

/** What {@code PsClient.Builder} has collected and checked. */
public record ClientSettings(
    String job,
    int rank,
    int workerCount,
    Duration timeout,
    Duration connectTimeout,
    int retries,
    int maxCallsInFlight,
    int maxBytesInFlight,
    int chunkBytes,
    Credentials credentials) {

  public static final int DEFAULT_CHUNK_BYTES = 128 << 10;

  /** For a server's own client, which sends only small messages. */
  public static ClientSettings forPeers(
      Duration timeout, Duration connectTimeout, int retries, Credentials credentials) {
    return new ClientSettings(
        "servers", 0, 1, timeout, connectTimeout, retries, 1 << 16, 1 << 20, 1, credentials);
  }

  ClientSettings with(Credentials others) {
    return new ClientSettings(
        job,
        rank,
        workerCount,
        timeout,
        connectTimeout,
        retries,
        maxCallsInFlight,
        maxBytesInFlight,
        chunkBytes,
        others);
  }

  /** How long a request waits for its reply before it is sent again. */
  long patienceNanos() {
    // However many retries are allowed, a server that is merely busy gets time to answer.
    long floor = Math.min(timeout.toNanos() / 10, Duration.ofSeconds(1).toNanos());
    return Math.max(floor, timeout.toNanos() / (retries + 1L));
  }
}
