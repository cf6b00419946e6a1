package io.ps4j.server.internal.watch;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** All the meters of one server, in its own registry, its user's, or both. Thread-safe. */
public final class Meters {
  private final @Nullable PrometheusMeterRegistry own;
  private final RequestMeters requests;
  private final SurveyMeters gauges;
  private boolean closed;

  /** {@code server} tells its meters from those of others that share the user's registry. */
  public Meters(String server, boolean isScraped, @Nullable MeterRegistry users) {
    own = isScraped ? newOwnRegistry() : null;
    MeterRegistry registry =
        own != null && users != null
            ? new CompositeMeterRegistry().add(own).add(users)
            : Objects.requireNonNull(own != null ? own : users);
    Tags tags = Tags.of("server", server);
    requests = new RequestMeters(registry, tags);
    gauges = new SurveyMeters(registry, tags);
  }

  /** {@code table} is null unless the request names one that exists. */
  public CompletableFuture<Frame<PsResponseMessage>> around(
      Frame<PsRequestMessage> request,
      @Nullable String table,
      Supplier<CompletableFuture<Frame<PsResponseMessage>>> handler) {
    return requests.around(request, table, handler);
  }

  /**
   * Takes a survey and shows it, one at a time, so that no counter goes back.
   *
   * @param tables the names of all tables, asked for while no series can be added
   */
  public synchronized Survey refresh(Supplier<Survey> surveyor, Supplier<Set<String>> tables) {
    Survey survey = surveyor.get();
    if (!closed) {
      gauges.show(survey);
      requests.retain(tables);
    }
    return survey;
  }

  /** In Prometheus's text format. Like the next, only if it is scraped. */
  public String scrape() {
    return Objects.requireNonNull(own).scrape();
  }

  public RequestCounts traffic() {
    return RequestCounts.in(Objects.requireNonNull(own));
  }

  /** Leaves the user's registry open, and as it was before. */
  public synchronized void close() {
    closed = true;
    requests.close();
    gauges.close();
    if (own != null) {
      own.close();
    }
  }

  /** Only this one gets the JVM's figures, which a program that has a registry binds itself. */
  private static PrometheusMeterRegistry newOwnRegistry() {
    var registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    new JvmMemoryMetrics().bindTo(registry);
    new JvmThreadMetrics().bindTo(registry);
    new FileDescriptorMetrics().bindTo(registry);
    new ProcessorMetrics().bindTo(registry);
    new UptimeMetrics().bindTo(registry);
    // JvmGcMetrics would have work to do after each collection, of which there are many.
    for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
      FunctionCounter.builder("jvm.gc.time", collector, one -> one.getCollectionTime() / 1e3)
          .description("The time spent in collections")
          .baseUnit("seconds")
          .tag("gc", collector.getName())
          .register(registry);
    }
    return registry;
  }
}
