package io.ps4j.server.contract;

import io.ps4j.client.Messenger;
import io.ps4j.client.MessengerOptions;
import io.ps4j.client.PsClient;
import io.ps4j.server.LocalCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;

/** A job of its own on a shared cluster. It closes the workers and proxies that it has made. */
final class MessagingJob implements AutoCloseable {
  /** Ports that the system chooses, so that test runs do not meet. */
  static final MessengerOptions ANY_PORT =
      MessengerOptions.defaults().withPort(0).withTimeout(Fixtures.LONG_WAIT);

  private static final AtomicInteger JOBS = new AtomicInteger();

  private final String name = "job-" + JOBS.incrementAndGet();
  private final LocalCluster cluster;
  private final List<PsClient> clients = new CopyOnWriteArrayList<>();
  private final List<Proxy> proxies = new ArrayList<>();

  MessagingJob(LocalCluster cluster) {
    this.cluster = cluster;
  }

  PsClient worker(int rank, int count) {
    return worker(rank, count, UnaryOperator.identity());
  }

  /** Its heartbeats are too rare to tell it of anything during a test. */
  PsClient worker(int rank, int count, UnaryOperator<PsClient.Builder> settings) {
    return worker(cluster.servers(), rank, count, settings);
  }

  /** A worker that reaches the cluster through the proxy, so that closing that one silences it. */
  PsClient workerThatDiesWith(Proxy proxy, int rank, int count) {
    proxy.forwardTo(cluster.server(0));
    return worker(
        proxy.address(),
        rank,
        count,
        builder -> builder.heartbeatTimeout(Duration.ofMillis(1500)).retries(0));
  }

  Messenger messenger(int rank, int count) {
    return worker(rank, count).messenger(ANY_PORT);
  }

  Proxy proxy() {
    var proxy = new Proxy();
    proxies.add(proxy);
    return proxy;
  }

  /** Starts a messenger that the others reach through the proxy. */
  static Messenger behind(Proxy proxy, PsClient worker) {
    return behind(proxy, worker, ANY_PORT);
  }

  static Messenger behind(Proxy proxy, PsClient worker, MessengerOptions options) {
    Messenger messenger = worker.messenger(options.withAdvertise(proxy.address()));
    proxy.forwardTo(messenger.port());
    return messenger;
  }

  @Override
  public void close() {
    clients.forEach(PsClient::close);
    proxies.forEach(Proxy::close);
  }

  private PsClient worker(
      String servers, int rank, int count, UnaryOperator<PsClient.Builder> settings) {
    var builder = PsClient.builder(servers).job(name).worker(rank, count);
    PsClient client = settings.apply(builder.heartbeatTimeout(Duration.ofMinutes(10))).build();
    clients.add(client);
    return client;
  }
}
