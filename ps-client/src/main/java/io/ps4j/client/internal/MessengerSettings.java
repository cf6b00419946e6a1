package io.ps4j.client.internal;

import io.ps4j.client.internal.security.SecuritySettings;
import io.ps4j.proto.internal.Address;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** What {@code MessengerOptions} has checked. Only a fresh copy is ever changed. */
public final class MessengerSettings {
  static final int FIRST_FREE_PORT = -1;

  public String host = Address.DEFAULT.host();
  public int port = FIRST_FREE_PORT;

  /** With port 0 for the one that it listens on. */
  public @Nullable Address advertise;

  public boolean insecure;

  /** In place of the client's. */
  public @Nullable SecuritySettings security;

  public Duration timeout = Duration.ofSeconds(500);
  public Duration connectTimeout = Duration.ofSeconds(10);
  public int retries = 3;
  public int handlerThreads = 8;
  public Duration handlerWait = Duration.ofSeconds(5);

  public MessengerSettings copy() {
    var copy = new MessengerSettings();
    copy.host = host;
    copy.port = port;
    copy.advertise = advertise;
    copy.insecure = insecure;
    copy.security = security;
    copy.timeout = timeout;
    copy.connectTimeout = connectTimeout;
    copy.retries = retries;
    copy.handlerThreads = handlerThreads;
    copy.handlerWait = handlerWait;
    return copy;
  }

  /** The client's settings, with the waits of messages. */
  ClientSettings over(ClientSettings client) {
    return new ClientSettings(
        client.job(),
        client.rank(),
        client.workerCount(),
        timeout,
        connectTimeout,
        retries,
        client.maxCallsInFlight(),
        client.maxBytesInFlight(),
        client.chunkBytes(),
        client.credentials());
  }
}
