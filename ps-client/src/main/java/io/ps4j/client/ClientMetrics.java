package io.ps4j.client;

import static io.ps4j.client.internal.Arguments.require;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.ps4j.client.internal.CallMeters;
import java.util.IdentityHashMap;
import java.util.Objects;

/**
 * Micrometer metrics of one client: its calls, their latency and failures, bytes, retries, and what
 * is in flight. Thread-safe. Only this class needs {@code io.micrometer:micrometer-core}, which
 * {@code ps-client} does not bring along.
 *
 * <pre>{@code
 * try (ClientMetrics metrics = new ClientMetrics(ps, "trainer")) {
 *   metrics.bindTo(registry);
 *   ...
 * }
 * }</pre>
 */
public final class ClientMetrics implements MeterBinder, AutoCloseable {
  private final PsClient client;
  private final String name;
  private final IdentityHashMap<MeterRegistry, CallMeters> bound = new IdentityHashMap<>();

  /**
   * Measures nothing until it is bound.
   *
   * @param name the meters' {@code client} tag; clients that share a registry need different ones
   */
  public ClientMetrics(PsClient client, String name) {
    require(!name.isBlank(), "a client's metrics need a name", "'" + name + "'");
    this.client = Objects.requireNonNull(client, "client");
    this.name = name;
  }

  /**
   * Counts the calls that start from now on. Binding to the same registry again does nothing.
   *
   * @throws IllegalArgumentException if the registry has the metrics of another client of this name
   */
  @Override
  public synchronized void bindTo(MeterRegistry registry) {
    if (!bound.containsKey(registry)) {
      bound.put(registry, CallMeters.open(registry, name, client.calls, client.catalog));
    }
  }

  /** Stops counting, and takes the meters out of their registries. The client stays open. */
  @Override
  public synchronized void close() {
    bound.values().forEach(CallMeters::close);
    bound.clear();
  }
}
