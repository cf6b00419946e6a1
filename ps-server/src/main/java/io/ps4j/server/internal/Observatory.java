package io.ps4j.server.internal;

import io.micrometer.core.instrument.MeterRegistry;
import io.netty.handler.ssl.SslContext;
import io.ps4j.client.internal.security.Guard;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.server.internal.http.HttpServer;
import io.ps4j.server.internal.http.Pages;
import io.ps4j.server.internal.watch.Meters;
import io.ps4j.server.internal.watch.Survey;
import io.ps4j.server.internal.watch.Survey.Readiness;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A server's metrics, and the HTTP port that shows them. Thread-safe. */
public final class Observatory {
  private static final Logger LOG = LoggerFactory.getLogger(Observatory.class);

  /** The user's registry does not say when it reads, so its figures are at most this old. */
  private static final long FRESH_SECONDS = 1;

  /** A scrape takes its own survey. This one only frees the meters of dropped tables. */
  private static final long TIDY_SECONDS = 30;

  /** Without {@code http} or {@code registry}, nothing is measured. */
  public record Settings(@Nullable Address http, @Nullable MeterRegistry registry, Guard guard) {}

  private final Settings settings;
  private final Tables tables;
  private final @Nullable Replication replication;
  private final CompletableFuture<?> admission;
  private final Surveyor surveyor;
  private final Supplier<Survey.Connections> connections;
  private final @Nullable Meters meters;
  private final ScheduledThreadPoolExecutor timer = Daemons.timer("ps4j-metrics");
  private volatile @Nullable HttpServer http;
  private volatile boolean started;
  private volatile boolean stopping;

  /** From then on a load is no restore, and leaves the server ready. */
  private volatile boolean restored;

  Observatory(
      Settings settings,
      Host host,
      WorkerCommands workers,
      @Nullable Elastic elastic,
      Supplier<Survey.Connections> connections) {
    this.connections = connections;
    this.settings = settings;
    tables = host.tables();
    replication = elastic == null ? null : elastic.replication;
    admission =
        replication == null
            ? CompletableFuture.completedFuture(true)
            : replication.council.admission();
    surveyor = new Surveyor(host, workers, replication);
    meters =
        settings.http == null && settings.registry == null
            ? null
            : new Meters(surveyor.address(), settings.http != null, settings.registry);
  }

  /** Before any restore, so that probes find the server alive meanwhile. */
  void open() {
    Meters measured = meters;
    if (measured == null) {
      return;
    }
    if (settings.http != null) {
      var pages = Pages.of(measured, () -> survey(measured), this::readiness);
      Guard guard = settings.guard;
      Supplier<SslContext> tls = guard.usesTls() ? () -> guard.httpContext().orElseThrow() : null;
      var server = new HttpServer(settings.http, pages, tls, guard::mayRead);
      http = server;
      LOG.info("status page at {}://{}/", tls == null ? "http" : "https", server.address());
    }
    long period = settings.registry != null ? FRESH_SECONDS : TIDY_SECONDS;
    Future<?> unused =
        timer.scheduleWithFixedDelay(() -> refresh(measured), period, period, TimeUnit.SECONDS);
  }

  /** The server takes calls, and has restored what it had to. */
  void started() {
    started = true;
    if (meters != null) {
      refresh(meters);
    }
  }

  /** The server has begun to stop. */
  void stopping() {
    stopping = true;
  }

  Optional<Address> httpAddress() {
    return Optional.ofNullable(http).map(HttpServer::address);
  }

  CompletableFuture<Frame<PsResponseMessage>> around(
      Frame<PsRequestMessage> request,
      Supplier<CompletableFuture<Frame<PsResponseMessage>>> handler) {
    if (meters == null) {
      return handler.get();
    }
    HostedTable table = tables.find(request.head());
    return meters.around(request, table == null ? null : table.spec.name(), handler);
  }

  void close() {
    timer.shutdown();
    Optional.ofNullable(http).ifPresent(HttpServer::close);
    if (meters != null) {
      meters.close();
    }
  }

  /** Takes no shard's lock, so that a probe never waits for one. */
  private Readiness readiness() {
    if (stopping || (replication != null && replication.hasLeft())) {
      return Readiness.STOPPING;
    }
    if (!admission.isDone() || admission.isCompletedExceptionally()) {
      return Readiness.NOT_ADMITTED;
    }
    if (replication != null && !replication.council.holdsLease()) {
      return Readiness.NO_MAJORITY;
    }
    restored = started && !tables.awaitsRestore() && (restored || !isLoading());
    return restored ? Readiness.READY : Readiness.RESTORING;
  }

  private boolean isLoading() {
    return tables.all().stream()
        .anyMatch(table -> table.availability.access() == Availability.Access.LOADING);
  }

  private Survey survey(Meters measured) {
    return measured.refresh(
        () -> surveyor.take(readiness(), connections.get()), surveyor::tableNames);
  }

  /** A failure, such as that of a user's registry, must not end the timer or the server. */
  private void refresh(Meters measured) {
    try {
      Survey unused = survey(measured);
    } catch (RuntimeException | OutOfMemoryError failure) {
      LOG.warn("could not refresh the metrics", failure);
    }
  }
}
