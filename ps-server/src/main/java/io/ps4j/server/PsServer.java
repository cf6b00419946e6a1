package io.ps4j.server;

import static io.ps4j.client.internal.Arguments.require;

import io.micrometer.core.instrument.MeterRegistry;
import io.ps4j.client.Security;
import io.ps4j.client.Transport;
import io.ps4j.client.internal.security.SecuritySettings;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.ShardMap;
import io.ps4j.server.internal.Bounds;
import io.ps4j.server.internal.GrpcServer;
import io.ps4j.server.internal.Node;
import io.ps4j.server.internal.Seat;
import io.ps4j.server.internal.council.Council;
import io.ps4j.table.TableSpec;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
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
  private final int rank;
  private final Node node;
  private final CountDownLatch stopped = new CountDownLatch(1);
  private volatile boolean lastSaveFailed;
  private volatile @Nullable Throwable notAdmitted;

  /** Starts to take calls on a port that is already bound. */
  PsServer(GrpcServer grpc, Seat seat, Node.Settings settings) {
    this.grpc = grpc;
    this.rank = seat.rank();
    node = new Node(seat, settings, grpc::connections, this::closeInBackground);
    try {
      node.start(grpc::serve);
    } catch (RuntimeException | Error unrestored) {
      shutDown();
      throw unrestored;
    }
    LOG.info("ready on {} as rank {} of {}", grpc.address(), rank, node.map().servers().size());
    if (node.map().isElastic() && node.map().presentRanks().length < 3) {
      LOG.warn("failover needs three servers or more; until then, losing one stops the cluster");
    }
    Council council = seat.council();
    if (council != null) {
      CompletableFuture<?> unused = council.admission().whenComplete(this::stopUnlessAdmitted);
    }
  }

  /** Its defaults make a cluster of one on 127.0.0.1:7070. */
  public static Builder builder() {
    return new Builder();
  }

  /** The {@code HOST:PORT} under which the cluster knows this server. */
  public String address() {
    return node.map().servers().get(rank).toString();
  }

  /** The port that it listens on, also if the system chose it. */
  public int port() {
    return grpc.address().port();
  }

  /** The {@code HOST:PORT} of its {@link Builder#http status page}, if it serves one. */
  public Optional<String> httpAddress() {
    return node.httpAddress().map(Address::toString);
  }

  /** Its place in the cluster's list. */
  public int rank() {
    return rank;
  }

  /** All servers of its cluster, in the form that {@code PsClient.connect} takes. */
  public String servers() {
    ShardMap map = node.map();
    return Address.join(IntStream.of(map.presentRanks()).mapToObj(map.servers()::get).toList());
  }

  /**
   * Waits until the server has been closed, stopped by a client, or drained.
   *
   * @throws IllegalArgumentException if it has stopped because its elastic cluster is running with
   *     another list, or number of shards or replicas
   */
  public void awaitStop() throws InterruptedException {
    stopped.await();
    Throwable cause = notAdmitted;
    if (cause != null) {
      throw new IllegalArgumentException(cause.getMessage(), cause);
    }
  }

  /**
   * Answers the requests that it is receiving or working on, for a few seconds at most, and stops.
   * Its port is free on return. Its tables are lost, unless it has a {@link
   * Builder#checkpointDirectory}: then it waits for the cluster to save there, and {@link
   * #lastSaveFailed} gives the outcome. Closing again does nothing.
   */
  @Override
  public synchronized void close() {
    if (stopped.getCount() > 0) {
      node.beginStop();
      grpc.drain();
      boolean saved = false;
      try {
        saved = notAdmitted != null || node.saveForStop();
      } finally { // or awaitStop would never return
        lastSaveFailed = !saved;
        shutDown();
        LOG.info("stopped on {}", grpc.address());
        stopped.countDown();
      }
    }
  }

  /** Whether it has stopped and its last save has failed, for a reason that its log gives. */
  public boolean lastSaveFailed() {
    return lastSaveFailed;
  }

  private void shutDown() {
    node.endJobs();
    grpc.close();
    node.release();
  }

  private void stopUnlessAdmitted(@Nullable Void admitted, @Nullable Throwable failure) {
    Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
    if (cause instanceof IllegalArgumentException) {
      notAdmitted = cause;
      closeInBackground();
    }
  }

  private void closeInBackground() {
    new Thread(this::close, "ps4j-stop").start();
  }

  /** The settings of a {@link PsServer}. Not thread-safe. */
  public static final class Builder {
    final ServerSettings settings = new ServerSettings();

    private Builder() {}

    /** Sets the {@code HOST:PORT} to listen on. Port 0 lets the system choose. */
    public Builder listen(String address) {
      settings.listen = Address.parse(address);
      return this;
    }

    /** Sets the address under which clients reach this server, if not the one it listens on. */
    public Builder advertise(String address) {
      settings.advertise = Address.parseReachable(address);
      return this;
    }

    /**
     * Lists every server as {@code "host:port,host:port,..."}, the same on all of them. This
     * server's rank is the place of its own address. The default is a cluster of one.
     */
    public Builder cluster(String servers) {
      settings.cluster = Address.parseList(servers);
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
      settings.shards = count;
      return this;
    }

    /** Sets how shards are dealt to servers, the same on all of them. */
    public Builder layout(ShardLayout layout) {
      settings.layout = Objects.requireNonNull(layout, "layout");
      return this;
    }

    /**
     * Sets how many copies each shard has, the primary included, the same on all servers. The
     * default is 1. More make the cluster {@link #elastic}, and with three servers or more it then
     * survives the loss of any one.
     */
    public Builder replicas(int copies) {
      require(copies >= 1, "a shard needs at least 1 copy", copies);
      settings.replicas = copies;
      return this;
    }

    /**
     * Lets servers join the cluster and be drained from it, also without replicas. Its servers keep
     * a small log of its members in their {@link #dataDirectory}.
     */
    public Builder elastic(boolean elastic) {
      settings.elastic = elastic;
      return this;
    }

    /**
     * Joins a running elastic cluster by way of any of these servers, and takes over a share of its
     * shards. The cluster's settings for replicas and shards hold.
     */
    public Builder join(String servers) {
      settings.seeds = Address.parseList(servers);
      return this;
    }

    /** Sets the route by which changes go to the other copies. The default is the fastest. */
    public Builder peerTransport(Transport transport) {
      settings.peerTransport = Objects.requireNonNull(transport, "transport");
      return this;
    }

    /**
     * Sets the certificates and the accepted tokens, the like on all servers. What it leaves unset
     * stays as earlier calls have set it. Listening beyond loopback needs TLS, with tokens or
     * mutual TLS, or else {@link #insecure}.
     */
    public Builder security(Security security) {
      settings.security = settings.security.overriddenBy(SecuritySettings.of(security));
      return this;
    }

    /** Bounds what callers can take. */
    public Builder limits(Limits limits) {
      Bounds unused = limits.bounds();
      settings.limits = limits;
      return this;
    }

    /** Allows listening beyond loopback unguarded, where anyone can read, change and stop. */
    public Builder insecure(boolean insecure) {
      settings.insecure = insecure;
      return this;
    }

    /**
     * Sets how many trainers Paddle's barrier command waits for. It concerns only plain stubs: Java
     * clients bring the size of their own job.
     */
    public Builder trainers(int count) {
      require(count >= 1, "there must be at least 1 trainer", count);
      settings.trainers = count;
      return this;
    }

    /**
     * Sets how long a thread goes on polling after a request, while they come in quick turns. That
     * trades CPU time for speed. The default is zero, since an embedded server shares its cores.
     */
    public Builder busyPoll(Duration time) {
      require(
          !time.isNegative() && time.compareTo(Duration.ofMillis(10)) <= 0,
          "busy polling must last from 0 to 10 ms",
          time);
      settings.busyPoll = time;
      return this;
    }

    /**
     * Bounds what this server's tables use, from 1 MiB up. By default the servers in a JVM share
     * four fifths of what its heap has beyond 128 MiB.
     */
    public Builder memory(long bytes) {
      require(bytes >= 1 << 20, "memory must be at least 1 MiB", bytes + " bytes");
      settings.memoryBytes = bytes;
      return this;
    }

    /**
     * Sets the directory outside which the server reads and writes nothing, and in which relative
     * paths start. It is made if need be. The default is the working directory.
     */
    public Builder dataDirectory(Path directory) {
      settings.dataDirectory = Objects.requireNonNull(directory, "directory");
      return this;
    }

    /**
     * Has the server restore its part of this directory's newest checkpoint when it starts, and
     * have the cluster save there when it stops. Give every server the same one.
     */
    public Builder checkpointDirectory(String directory) {
      settings.checkpointDirectory = Objects.requireNonNull(directory, "directory");
      return this;
    }

    /** Also saves there this long after each save has ended, if anything has changed. */
    public Builder checkpointEvery(Duration pause) {
      require(
          pause.compareTo(Duration.ofMillis(1)) >= 0,
          "checkpoints must be at least 1 ms apart",
          pause);
      settings.checkpointEvery = pause;
      return this;
    }

    /** Sets how many of the newest checkpoints stay there. The default is 2. */
    public Builder checkpointsKept(int count) {
      require(count >= 1, "at least 1 checkpoint must be kept", count);
      settings.checkpointsKept = count;
      return this;
    }

    /** Sets how many deltas follow each full save there. The default is 0. */
    public Builder checkpointDeltas(int count) {
      require(count >= 0, "the number of deltas must not be negative", count);
      settings.checkpointDeltas = count;
      return this;
    }

    /**
     * Serves metrics, probes and a status page on this {@code HOST:PORT}. Port 0 lets the system
     * choose.
     */
    public Builder http(String address) {
      settings.http = Address.parse(address);
      return this;
    }

    /**
     * Keeps the server's metrics in this registry too, until it stops. Micrometer is a plain
     * dependency, also of {@code ps-server-shaded}, so the program's own registry fits.
     */
    public Builder metrics(MeterRegistry registry) {
      settings.registry = Objects.requireNonNull(registry, "registry");
      return this;
    }

    /**
     * Has the cluster create this table at its start, unless it has it. Give all servers the same.
     */
    public Builder table(TableSpec spec) {
      settings.tables.add(Objects.requireNonNull(spec, "spec"));
      return this;
    }

    /**
     * Checks the settings as {@link #start} does, but takes no port and writes no file.
     *
     * @throws IllegalArgumentException if they do not fit together, or a certificate, key or token
     *     file cannot be used
     */
    public void check() {
      new Launcher(settings).check();
    }

    /**
     * Returns once the server takes calls and has restored its checkpoint. It does not wait for the
     * cluster's other servers, so an elastic cluster restores later, while calls wait.
     *
     * @throws IllegalArgumentException if the settings do not fit together
     * @throws java.io.UncheckedIOException if it cannot listen on the address
     * @throws io.ps4j.client.PsException if the checkpoint cannot be restored
     */
    public PsServer start() {
      return new Launcher(settings).start();
    }
  }
}
