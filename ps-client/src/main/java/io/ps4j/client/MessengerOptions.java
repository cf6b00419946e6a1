package io.ps4j.client;

import static io.ps4j.client.internal.Arguments.checkWait;
import static io.ps4j.client.internal.Arguments.require;

import io.ps4j.client.internal.MessengerSettings;
import io.ps4j.client.internal.security.SecuritySettings;
import io.ps4j.proto.internal.Address;
import java.time.Duration;
import java.util.function.Consumer;

/**
 * Where a {@link Messenger} listens, and how long it waits. Immutable: each {@code with} method
 * checks its value and returns a copy.
 */
public final class MessengerOptions {
  private static final MessengerOptions DEFAULTS = new MessengerOptions(new MessengerSettings());

  final MessengerSettings settings;

  private MessengerOptions(MessengerSettings settings) {
    this.settings = settings;
  }

  /** The first free loopback port from 8500 upward, with Paddle's timeouts and retries. */
  public static MessengerOptions defaults() {
    return DEFAULTS;
  }

  /**
   * Listens on this host name or IP address. The default is 127.0.0.1. One beyond loopback needs
   * TLS with a token or authorities, or else {@link #withInsecure}, and a wildcard such as 0.0.0.0
   * also {@link #withAdvertise}.
   */
  public MessengerOptions withHost(String host) {
    require(!hasPort(host), "the host takes no port; give that to withPort", host);
    String checked = hostIn(host);
    return with(copy -> copy.host = checked);
  }

  /** Listens on exactly this port, or with 0 on one that the system chooses. */
  public MessengerOptions withPort(int port) {
    require(port >= 0 && port <= 65_535, "a port must be from 0 to 65535", port);
    return with(copy -> copy.port = port);
  }

  /**
   * Tells the other workers to connect to this {@code HOST} or {@code HOST:PORT}. The default for
   * each part is what the messenger listens on.
   */
  public MessengerOptions withAdvertise(String address) {
    Address advertise =
        hasPort(address) ? Address.parseReachable(address) : new Address(hostIn(address), 0);
    return with(copy -> copy.advertise = advertise);
  }

  /** Allows listening beyond loopback, where anyone who can connect can run the handlers. */
  public MessengerOptions withInsecure(boolean insecure) {
    return with(copy -> copy.insecure = insecure);
  }

  /**
   * Sets how this worker guards its port and calls the other workers, in place of the client's own
   * {@link PsClient.Builder#security security}. Give every worker of the job the like.
   */
  public MessengerOptions withSecurity(Security security) {
    SecuritySettings given = SecuritySettings.of(security);
    return with(copy -> copy.security = given);
  }

  /**
   * Sets the deadline of a message, with its retries, its handler and the wait for a receiver that
   * has no messenger yet. The default is 500 s.
   */
  public MessengerOptions withTimeout(Duration timeout) {
    Duration checked = checkWait("timeout", timeout);
    return with(copy -> copy.timeout = checked);
  }

  /**
   * Sets how long to try a receiver that cannot be reached, in case it is being replaced. The
   * default is 10 s.
   */
  public MessengerOptions withConnectTimeout(Duration connectTimeout) {
    Duration checked = checkWait("connectTimeout", connectTimeout);
    return with(copy -> copy.connectTimeout = checked);
  }

  /**
   * Sets how often a message is sent again after its connection breaks, or after {@code timeout /
   * (retries + 1)} with no reply. The default is 3.
   */
  public MessengerOptions withRetries(int retries) {
    require(retries >= 0, "retries must not be negative", retries);
    return with(copy -> copy.retries = retries);
  }

  /** Sets how many handlers run at a time. The default is 8. */
  public MessengerOptions withHandlerThreads(int threads) {
    require(threads >= 1 && threads <= 1024, "handlerThreads must be from 1 to 1024", threads);
    return with(copy -> copy.handlerThreads = threads);
  }

  /**
   * Sets how long a message that has arrived waits for its handler to be registered, before its
   * sender gets an error. The default is 5 s.
   */
  public MessengerOptions withHandlerWait(Duration wait) {
    Duration checked = checkWait("handlerWait", wait);
    return with(copy -> copy.handlerWait = checked);
  }

  private MessengerOptions with(Consumer<MessengerSettings> change) {
    MessengerSettings copy = settings.copy();
    change.accept(copy);
    return new MessengerOptions(copy);
  }

  private static boolean hasPort(String text) {
    return text.contains("]:") || text.chars().filter(one -> one == ':').count() == 1;
  }

  private static String hostIn(String text) {
    String host = text.strip();
    boolean bareIpv6 = host.contains(":") && !host.startsWith("[");
    try {
      return Address.parse((bareIpv6 ? "[" + host + "]" : host) + ":0").host();
    } catch (IllegalArgumentException malformed) {
      throw new IllegalArgumentException("'" + text + "' is no host name or IP address", malformed);
    }
  }
}
