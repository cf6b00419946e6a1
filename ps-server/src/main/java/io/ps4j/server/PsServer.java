package io.ps4j.server;

import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.ShardMap;
import io.ps4j.server.internal.Dispatcher;
import io.ps4j.server.internal.GrpcServer;
import io.ps4j.server.internal.OwnAddress;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One parameter server in this JVM. Thread-safe. Its threads are daemons, so a program that does
 * nothing else calls {@link #awaitStop()}.
 *
 * <pre>{@code
 * try (PsServer server = PsServer.builder().listen("127.0.0.1:7070").start()) {
 *   server.awaitStop();
 * }
 * }</pre>
 */
public final class PsServer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(PsServer.class);

  private final GrpcServer grpc;
  private final ShardMap map;
  private final int rank;
  private final CountDownLatch stopped = new CountDownLatch(1);

  /** Starts to take calls on a port that is already bound. */
  PsServer(GrpcServer grpc, ShardMap map, int rank) {
    this.grpc = grpc;
    this.map = map;
    this.rank = rank;
    grpc.serve(new Dispatcher(map, rank, System::nanoTime, this::closeInBackground));
    LOG.info("ready on {} as rank {} of {}", grpc.address(), rank, map.servers().size());
  }

  /** Starts with a cluster of one on 127.0.0.1:7070. */
  public static Builder builder() {
    return new Builder();
  }

  /** The {@code HOST:PORT} under which the cluster knows this server. */
  public String address() {
    return map.servers().get(rank).toString();
  }

  /** The port that it listens on, also if the system chose it. */
  public int port() {
    return grpc.address().port();
  }

  /** Its place in the cluster's list. */
  public int rank() {
    return rank;
  }

  /** All servers of its cluster, in the form that {@code PsClient.connect} takes. */
  public String servers() {
    return Address.join(map.servers());
  }

  /** Waits until the server has been closed, or stopped by a client. */
  public void awaitStop() throws InterruptedException {
    stopped.await();
  }

  /**
   * Answers the requests that it is working on, then stops, within a few seconds whatever its
   * clients do. Its tables are lost, and its port is free at once. Closing again does nothing.
   */
  @Override
  public synchronized void close() {
    if (stopped.getCount() > 0) {
      grpc.close();
      LOG.info("stopped on {}", grpc.address());
      stopped.countDown();
    }
  }

  private void closeInBackground() {
    new Thread(this::close, "ps4j-stop").start();
  }

  /** The settings of a {@link PsServer}. Not thread-safe. */
  public static final class Builder {
    private Address listen = Address.DEFAULT;
    private @Nullable Address advertise;
    private List<Address> cluster = List.of();
    private int shards;
    private ShardLayout layout = ShardLayout.INTERLEAVED;
    private boolean insecure;

    private Builder() {}

    /** Sets the {@code HOST:PORT} to listen on. Port 0 lets the system choose. */
    public Builder listen(String address) {
      listen = Address.parse(address);
      return this;
    }

    /** Sets the address under which clients reach this server, if not the one it listens on. */
    public Builder advertise(String address) {
      advertise = Address.parseReachable(address);
      return this;
    }

    /**
     * Lists every server as {@code "host:port,host:port,..."}, the same on all of them. This
     * server's rank is the place of its own address. The default is a cluster of one.
     */
    public Builder cluster(String servers) {
      cluster = Address.parseList(servers);
      return this;
    }

    /**
     * Sets the number of shards, the same on all servers. The default is the smallest multiple of
     * the server count that is at least 64.
     */
    public Builder shards(int count) {
      if (count < 1 || count > ShardMap.MAX_SHARDS) {
        throw new IllegalArgumentException(
            "shards must be from 1 to " + ShardMap.MAX_SHARDS + ", got " + count);
      }
      shards = count;
      return this;
    }

    /** Sets how shards are dealt to servers, the same on all of them. */
    public Builder layout(ShardLayout layout) {
      this.layout = Objects.requireNonNull(layout, "layout");
      return this;
    }

    /** Allows listening beyond loopback, where anyone who can connect can read, change and stop. */
    public Builder insecure(boolean insecure) {
      this.insecure = insecure;
      return this;
    }

    /**
     * Returns once the server takes calls. It does not wait for the cluster's other servers.
     *
     * @throws IllegalArgumentException if the settings do not fit together
     * @throws java.io.UncheckedIOException if it cannot listen on the address
     */
    public PsServer start() {
      if (!insecure && !OwnAddress.resolve(listen).getAddress().isLoopbackAddress()) {
        throw new IllegalArgumentException(
            listen
                + " is beyond loopback, where anyone who can connect could read and change the"
                + " tables; to allow that, pass --insecure (in Java, insecure(true))");
      }
      if (!cluster.isEmpty()) {
        int rank = OwnAddress.rankIn(cluster, listen, advertise);
        ShardMap map = mapOf(cluster);
        return new PsServer(GrpcServer.bind(listen), map, rank);
      }
      GrpcServer grpc = GrpcServer.bind(listen);
      Address own = advertise != null ? advertise : OwnAddress.reachable(grpc.address());
      return new PsServer(grpc, mapOf(List.of(own)), 0);
    }

    ShardMap mapOf(List<Address> servers) {
      int count = shards > 0 ? shards : ShardMap.defaultShardCount(servers.size());
      return switch (layout) {
        case INTERLEAVED -> ShardMap.interleaved(servers, count);
        case CONSECUTIVE -> ShardMap.consecutive(servers, count);
      };
    }
  }
}
