package io.ps4j.client;

import static io.ps4j.client.internal.Arguments.checkWait;
import static io.ps4j.client.internal.Arguments.require;

import io.ps4j.client.internal.ClientSettings;
import io.ps4j.client.internal.Cluster;
import io.ps4j.client.internal.Encoder;
import io.ps4j.client.internal.Interfaces;
import io.ps4j.client.internal.PostOffice;
import io.ps4j.client.internal.RouteSettings;
import io.ps4j.client.internal.Teamwork;
import io.ps4j.client.internal.security.Credentials;
import io.ps4j.client.internal.security.SecuritySettings;
import io.ps4j.proto.internal.Address;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A connection to a cluster of parameter servers, and a worker of a job.
 *
 * <pre>{@code
 * try (PsClient ps = PsClient.connect("ps1:7070")) {
 *   SparseTable items = ps.sparseTable("items");
 *   float[] rows = items.pull(keys);
 *   items.push(keys, gradients);
 * }
 * }</pre>
 *
 * <p>A client and its tables are thread-safe, and several clients can share a JVM. Every remote
 * call blocks until it is done or its deadline passes, and fails with a {@link PsException}. Its
 * {@code Async} twin returns a future instead. Async calls have no order among themselves until
 * {@link #flush()}, and wait before they return only while the client is at its bounds on calls and
 * bytes in flight, or as its {@link Mode} says. A callback on a future may block, and may call the
 * client. Cancelling a future does not stop its call.
 *
 * <p>A call that changes state is applied once, however often the client retries it. Its part on
 * one shard is atomic for each chunk; the whole call is not.
 */
public final class PsClient extends ClusterClient implements AutoCloseable {
  private final ClientSettings settings;
  private final Teamwork team;
  private final Object messengerLock = new Object();
  private @Nullable Messenger messenger;

  private PsClient(Cluster cluster, Teamwork team, ClientSettings settings) {
    super(cluster, team.strategy());
    this.team = team;
    this.settings = settings;
  }

  /** Connects with default settings. See {@link #builder}. */
  public static PsClient connect(String servers) {
    return builder(servers).build();
  }

  /**
   * Starts a client with settings of its own.
   *
   * @param servers {@code "host:port,host:port,..."}, in any order; any one server of the cluster
   *     is enough, since it names the others
   */
  public static Builder builder(String servers) {
    return new Builder(Address.parseList(servers));
  }

  /** Connects as Paddle's launch variables say. See {@link #builderFromEnvironment}. */
  public static PsClient fromEnvironment() {
    return builderFromEnvironment().build();
  }

  /**
   * Starts a client whose servers are {@code PADDLE_PSERVERS_IP_PORT_LIST} (by default
   * 127.0.0.1:7070), and which is worker {@code PADDLE_TRAINER_ID} of {@code PADDLE_TRAINERS_NUM}
   * (by default 0 of 1). These override the {@linkplain Builder#settings settings} in the file that
   * {@code PS4J_SETTINGS} names, and a key's own variable, such as {@code PS4J_RANK}, overrides
   * both. It has the security of {@link Security#fromEnvironment()}.
   */
  public static Builder builderFromEnvironment() {
    var unconfigured = new Builder(List.of(Address.DEFAULT)).worker(0, 1);
    return SettingsFile.applyFrom(System.getenv(), unconfigured);
  }

  /**
   * Sends the pushes that the mode holds back, and waits until every call started before this is
   * done, though not for callbacks on its future. A synchronous round stays staged until its step.
   *
   * @throws PsException the failure of an async call that changes state, if there has been one
   *     since the last flush, or of a call of this thread since its own last flush; further ones
   *     are attached as suppressed
   */
  public void flush() {
    team.flush();
  }

  /** As {@link #flush}. */
  public CompletableFuture<Void> flushAsync() {
    return team.flushAsync();
  }

  /**
   * Ends this worker's round on every table, and waits as its {@link Mode} says. If it fails, never
   * push the round again. In sync mode its pushes are kept, and calling again goes on from there,
   * unless {@link #round()} has moved on, as it has after a {@link PsFullException}.
   *
   * @throws PsTimeoutException naming the ranks that it waited for
   * @throws PsUnreachableException as soon as one of them has died; the next call waits for its
   *     replacement
   */
  public void step() {
    team.runInOrder(team::step);
  }

  /**
   * Makes the bundle's pushes, ends the round, and then makes its pulls, which are thus those of
   * the next batch. The results are those of the three in turn, but the pulls cost no round trip of
   * their own in direct and sync mode. If it fails, do not give it the same pushes again: go on as
   * after a failed {@link #step()}, and pull anew.
   */
  public void step(Bundle bundle) {
    bundle.runBy(strategy).step(team);
  }

  /** As {@link #step(Bundle)}. Keys and gradients have been copied when it returns. */
  public CompletableFuture<Void> stepAsync(Bundle bundle) {
    return bundle.runBy(strategy).stepAsync(team);
  }

  /** As {@link #step()}. Push for the next round only once it is done. */
  public CompletableFuture<Void> stepAsync() {
    return strategy
        .stepOfThisThread()
        .map(team::start)
        .orElseGet(() -> team.startInOrder(team::step));
  }

  /** In half-async mode, tells the other threads that the calling one will take no more steps. */
  public void finishThread() {
    strategy.finishThread();
  }

  /**
   * The number of the round that is open, from 0. In sync mode and with bounded staleness it
   * belongs to the job, so a worker that replaces another starts where that one stood.
   */
  public long round() {
    return team.membership().round();
  }

  /**
   * Flushes, then waits until every worker of the job that has not closed has called this with the
   * same name. A name can be used again at once. It fails as {@link #step()} does, and this worker
   * then no longer counts as waiting. Make the same call again: it returns at once if the others
   * have passed meanwhile.
   *
   * @throws IllegalStateException if another thread of this worker is waiting at the same name
   */
  public void barrier(String name) {
    team.barrier(name).run();
  }

  /** As {@link #barrier}. */
  public CompletableFuture<Void> barrierAsync(String name) {
    return team.start(team.barrier(name));
  }

  /**
   * Replaces the values by their sums over the workers that have not closed, added in rank order so
   * that all get the same bits. Every worker makes the same collective calls in the same order,
   * with arrays of one length. It waits and fails as {@link #barrier} does, and then changes
   * nothing.
   */
  public void allReduce(float[] values) {
    team.runInOrder(team.collective(values, -1));
  }

  /** As {@link #allReduce}. The array belongs to the call until it is done. */
  public CompletableFuture<Void> allReduceAsync(float[] values) {
    return team.startInOrder(team.collective(values, -1));
  }

  /** Replaces the values by those of worker {@code root}. See {@link #allReduce}. */
  public void broadcast(int root, float[] values) {
    team.runInOrder(team.collective(values, checkRank(root)));
  }

  /** As {@link #broadcast}. The array belongs to the call until it is done. */
  public CompletableFuture<Void> broadcastAsync(int root, float[] values) {
    return team.startInOrder(team.collective(values, checkRank(root)));
  }

  /** This worker's messenger. The first call starts it, with default options. */
  public Messenger messenger() {
    synchronized (messengerLock) {
      return messenger != null ? messenger : messenger(MessengerOptions.defaults());
    }
  }

  /**
   * Starts this worker's own service, and tells the job where it is. It waits for no other worker.
   *
   * @throws IllegalArgumentException if it would listen beyond loopback and is not allowed to
   * @throws java.io.UncheckedIOException if it cannot listen there
   * @throws IllegalStateException if the client already has a messenger
   */
  public Messenger messenger(MessengerOptions options) {
    synchronized (messengerLock) {
      if (messenger != null) {
        throw new IllegalStateException("this client has a messenger; messenger() returns it");
      }
      messenger = new Messenger(new PostOffice(cluster, team, options.settings));
      return messenger;
    }
  }

  /**
   * How pulls and pushes reach each server, by rank, but for any that are down or have left. It
   * connects if need be.
   */
  public List<Route> routes() {
    return cluster.calls().run(cluster.routes());
  }

  /** As {@link #routes}. */
  public CompletableFuture<List<Route>> routesAsync() {
    return cluster.calls().start(cluster.routes());
  }

  /** The job that this worker belongs to. */
  public String job() {
    return settings.job();
  }

  /** This worker's rank in its job, from 0. */
  public int rank() {
    return settings.rank();
  }

  /** The number of workers in this worker's job. */
  public int workerCount() {
    return settings.workerCount();
  }

  /**
   * Flushes, leaves the job, and disconnects. The servers go on, and the other workers no longer
   * wait for this one. In sync mode, pushes that no step has followed get one first. Later calls
   * throw {@link IllegalStateException}, and closing again does nothing.
   *
   * @throws PsException the failure of an async call that changes state, if neither its future nor
   *     a flush has told anyone of it; the client is closed all the same
   */
  @Override
  public void close() {
    try {
      team.close();
    } finally {
      closeMessenger();
    }
  }

  /**
   * Disconnects as a crash would, for a worker that has failed and will be replaced. It sends no
   * held push, fails the calls in flight, and does not leave the job, so the other workers wait for
   * this rank's replacement. Closing afterwards does nothing.
   */
  public void abort() {
    team.abort();
    closeMessenger();
  }

  private void closeMessenger() {
    Messenger started;
    synchronized (messengerLock) {
      started = messenger;
    }
    if (started != null) {
      started.office.close();
    }
  }

  private int checkRank(int rank) {
    if (rank < 0 || rank >= workerCount()) {
      throw new IllegalArgumentException(
          "the workers have ranks 0 to " + (workerCount() - 1) + ", got " + rank);
    }
    return rank;
  }

  /** The settings of a {@link PsClient}, each checked as it is set. Not thread-safe. */
  public static final class Builder {

    private final List<Address> seeds;
    private String job = "default";
    private boolean jobGiven;
    private boolean workerGiven;
    private Mode mode = Mode.direct();
    private @Nullable Duration heartbeatTimeout;
    private Transport transport = RouteSettings.DEFAULT.transport();
    private int connections = RouteSettings.DEFAULT.connections();
    private Interfaces interfaces = Interfaces.DEFAULT;
    private boolean bundling = true;
    private int rank;
    private int workerCount = 1;
    private Duration timeout = Duration.ofSeconds(60);
    private Duration connectTimeout = Duration.ofSeconds(10);
    private boolean connectTimeoutGiven;
    private int retries = 5;
    private int maxCallsInFlight = 256;
    private int maxBytesInFlight = 16 << 20;
    private int chunkBytes = ClientSettings.DEFAULT_CHUNK_BYTES;
    private Compression compression = Compression.NONE;
    private Precision precision = Precision.FLOAT32;
    private SecuritySettings security = new SecuritySettings();

    private Builder(List<Address> seeds) {
      this.seeds = seeds;
    }

    /** Names the job that the ranks belong to. The default is {@code "default"}. */
    public Builder job(String job) {
      require(!job.isBlank(), "a job needs a name", "'" + job + "'");
      this.job = job;
      jobGiven = true;
      return this;
    }

    /**
     * Makes this client worker {@code rank} of {@code count}, and shuts out any process that had
     * the rank. A client that is no worker, or the only one of a job with no name, takes no rank
     * and waits for nobody.
     */
    public Builder worker(int rank, int count) {
      require(rank >= 0 && rank < count, "rank must be from 0 to count - 1", rank + " of " + count);
      this.rank = rank;
      this.workerCount = count;
      workerGiven = true;
      return this;
    }

    /**
     * Reads a YAML file, such as {@code ps4j tune} writes. A line like {@code connections: 4} calls
     * the method of that name. The keys for {@link #worker} are {@code rank} and {@code workers},
     * and those for {@link #security} are {@code tlsCa}, {@code tlsCert}, {@code tlsKey} and {@code
     * tokenFile}. Any {@code servers} are only checked. It overrides earlier calls, and later ones
     * override it.
     *
     * @throws IllegalArgumentException if the file cannot be read, or naming the line that is wrong
     */
    public Builder settings(Path file) {
      return SettingsFile.apply(file, this, rank, workerCount);
    }

    /**
     * Sets the certificates and the token for the servers, and for the other workers. What it
     * leaves unset stays as earlier calls have set it. The default is {@link Security#none()}.
     */
    public Builder security(Security security) {
      this.security = this.security.overriddenBy(SecuritySettings.of(security));
      return this;
    }

    /** Chooses when pushes go out. The default is {@link Mode#direct()}. */
    public Builder mode(Mode mode) {
      this.mode = Objects.requireNonNull(mode, "mode");
      return this;
    }

    /**
     * Sets how long this worker may be silent before the others take it for dead. The default is
     * half the call timeout, but from 2 s to 10 s.
     */
    public Builder heartbeatTimeout(Duration silence) {
      require(
          silence.compareTo(Duration.ofMillis(50)) >= 0,
          "heartbeatTimeout must be at least 50 ms",
          silence);
      this.heartbeatTimeout = checkWait("heartbeatTimeout", silence);
      return this;
    }

    /** Limits the routes to the servers. The default is {@link Transport#AUTO}. */
    public Builder transport(Transport transport) {
      this.transport = Objects.requireNonNull(transport, "transport");
      return this;
    }

    /**
     * Sets how many connections to each server carry sparse traffic. Dense traffic has half as many
     * of its own, or as many with {@link #interfaces}. Each gets one of the server's threads, and
     * opens only when the others are busy. The default is 2.
     */
    public Builder connections(int count) {
      require(count >= 1 && count <= 64, "connections must be from 1 to 64", count);
      this.connections = count;
      return this;
    }

    /**
     * Chooses the local interfaces for pulls and pushes over TCP, such as {@code
     * "eth,10.0.0.0/8,^docker"}: name prefixes and subnets, with {@code ^} before one to exclude.
     * The connections to a server are then spread over all of its addresses that these lead to. By
     * default, or if none does, a server is reached at its address in the cluster's list.
     */
    public Builder interfaces(String list) {
      this.interfaces = Interfaces.parse(list);
      return this;
    }

    /**
     * Sets the deadline of a call or a barrier, with all its waiting and retries. The default is 60
     * s.
     */
    public Builder timeout(Duration timeout) {
      this.timeout = checkWait("timeout", timeout);
      if (!connectTimeoutGiven) {
        connectTimeout = shorter(this.timeout, Duration.ofSeconds(10));
      }
      return this;
    }

    /**
     * Sets how long to wait for a server that is not up yet, and for any one attempt to connect.
     * The default is 10 s, or the call timeout if that is shorter.
     */
    public Builder connectTimeout(Duration connectTimeout) {
      this.connectTimeout = checkWait("connectTimeout", connectTimeout);
      connectTimeoutGiven = true;
      return this;
    }

    /**
     * Sets how often a request is tried again after its connection breaks or is refused, or after
     * {@code timeout / (retries + 1)} with no reply. The pause before a new connection doubles from
     * 0.1 s to 1 s. The default is 5.
     */
    public Builder retries(int retries) {
      require(retries >= 0, "retries must not be negative", retries);
      this.retries = retries;
      return this;
    }

    /**
     * With false, every table's requests travel alone, also those of a {@link Bundle} or a step.
     * Results stay the same. It is for measuring what bundles save.
     */
    public Builder bundling(boolean on) {
      this.bundling = on;
      return this;
    }

    /** Bounds the calls in flight. A further one waits for room. The default is 256. */
    public Builder maxCallsInFlight(int calls) {
      require(calls >= 1, "maxCallsInFlight must be at least 1", calls);
      this.maxCallsInFlight = calls;
      return this;
    }

    /**
     * Bounds the bytes of the requests in flight and of their replies. A larger call goes through
     * chunk by chunk, and one chunk may always be in flight. The default is 16 MiB.
     */
    public Builder maxBytesInFlight(long bytes) {
      require(bytes >= 1 && bytes <= 1 << 30, "maxBytesInFlight must be from 1 to 1 GiB", bytes);
      this.maxBytesInFlight = (int) bytes;
      return this;
    }

    /**
     * Sets about how many bytes of floats a request carries, so that the client and the servers
     * work on one call at the same time. A dense request carries twice as many. A chunk holds at
     * least one row, or 4,096 dense elements. The default is 128 KiB.
     */
    public Builder chunkBytes(int bytes) {
      require(bytes >= 1 && bytes <= 64 << 20, "chunkBytes must be from 1 to 64 MiB", bytes);
      this.chunkBytes = bytes;
      return this;
    }

    /**
     * Compresses the keys and rows of tables and of dispatches. Servers need no setting for it. The
     * default is {@link Compression#NONE}.
     *
     * @throws IllegalArgumentException if its library cannot be loaded on this machine
     */
    public Builder compression(Compression compression) {
      Encoder.checkAvailable(Objects.requireNonNull(compression, "compression"));
      this.compression = compression;
      return this;
    }

    /**
     * Rounds what this client pulls, pushes, dispatches and combines, so that it takes fewer bytes.
     * Other clients may choose differently. The default is {@link Precision#FLOAT32}.
     */
    public Builder precision(Precision precision) {
      this.precision = Objects.requireNonNull(precision, "precision");
      return this;
    }

    /**
     * Fetches the shard map from the first listed server that answers, and joins the job. It does
     * not wait for other workers; servers that are not up yet are waited for when a call first
     * needs them.
     *
     * @throws PsUnreachableException if no listed server answers within the connect timeout
     * @throws PsInvalidCallException if the listed servers belong to different clusters
     * @throws PsSecurityException if a token or a certificate is not accepted
     * @throws IllegalArgumentException if a file of its {@link #security} cannot be used
     */
    public PsClient build() {
      var settings =
          new ClientSettings(
              job,
              rank,
              workerCount,
              timeout,
              connectTimeout,
              retries,
              maxCallsInFlight,
              maxBytesInFlight,
              chunkBytes,
              Credentials.ofClient(security));
      var routing = new RouteSettings(transport, connections, interfaces);
      Encoder encoder = Encoder.of(compression, precision, mode.settings);
      Cluster cluster = Cluster.connect(seeds, settings, routing, encoder);
      var team = new Teamwork(cluster, mode.settings, sharesJob(), lease());
      if (!bundling) {
        team.strategy().stopBundling();
      }
      return new PsClient(cluster, team, settings);
    }

    private boolean sharesJob() {
      return workerCount > 1 || (workerGiven && jobGiven);
    }

    private Duration lease() {
      long half = timeout.toMillis() / 2;
      return Objects.requireNonNullElse(
          heartbeatTimeout, Duration.ofMillis(Math.max(2000, Math.min(10_000, half))));
    }

    private static Duration shorter(Duration left, Duration right) {
      return left.compareTo(right) <= 0 ? left : right;
    }
  }
}
