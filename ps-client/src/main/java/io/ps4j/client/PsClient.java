package io.ps4j.client;

import io.ps4j.client.internal.Calls;
import io.ps4j.client.internal.Catalog;
import io.ps4j.client.internal.ClientSettings;
import io.ps4j.client.internal.Cluster;
import io.ps4j.client.internal.ControlOperation;
import io.ps4j.client.internal.StatusReader;
import io.ps4j.client.internal.TableJobs;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.LaunchVariables;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * A connection to a cluster of parameter servers.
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
 * bytes in flight. A callback on a future may block, and may call the client. Cancelling a future
 * does not stop its call.
 *
 * <p>A call that changes state is applied once, however often the client retries it. Its part on
 * one shard is atomic for each chunk; the whole call is not.
 */
public final class PsClient implements AutoCloseable {
  private final ClientSettings settings;
  private final Cluster cluster;
  private final Calls calls;
  private final Catalog catalog;

  private PsClient(List<Address> seeds, ClientSettings settings) {
    this.settings = settings;
    this.cluster = Cluster.connect(seeds, settings);
    this.calls = cluster.calls();
    this.catalog = new Catalog(cluster);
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
   * (by default 0 of 1).
   */
  public static Builder builderFromEnvironment() {
    var variables = new LaunchVariables(System.getenv());
    int count = variables.workerCount().orElse(1);
    int rank = variables.workerRank().orElse(count == 1 ? 0 : -1);
    if (rank < 0 || rank >= count) {
      throw new IllegalArgumentException(
          "PADDLE_TRAINER_ID (%s) must be from 0 to PADDLE_TRAINERS_NUM (%s) minus 1"
              .formatted(
                  variables.workerRank().map(String::valueOf).orElse("unset"),
                  variables.workerCount().map(String::valueOf).orElse("unset")));
    }
    return new Builder(variables.servers().orElse(List.of(Address.DEFAULT))).worker(rank, count);
  }

  /**
   * Creates the table, or opens it if one with an equal spec exists.
   *
   * @throws PsInvalidCallException if the name is taken by a table with another spec
   */
  public SparseTable sparseTable(SparseSpec spec) {
    return calls.runSteps(() -> new SparseTable(cluster, catalog.create(spec)));
  }

  /**
   * Opens a table that exists.
   *
   * @throws PsInvalidCallException if no sparse table has this name
   */
  public SparseTable sparseTable(String name) {
    return calls.runSteps(() -> new SparseTable(cluster, catalog.open(name, SparseSpec.class)));
  }

  /** As {@link #sparseTable(SparseSpec)}. */
  public CompletableFuture<SparseTable> sparseTableAsync(SparseSpec spec) {
    return calls.startChangingSteps(() -> new SparseTable(cluster, catalog.create(spec)));
  }

  /** As {@link #sparseTable(String)}. */
  public CompletableFuture<SparseTable> sparseTableAsync(String name) {
    return calls.startReadingSteps(
        () -> new SparseTable(cluster, catalog.open(name, SparseSpec.class)));
  }

  /**
   * Creates the table, or opens it if one with an equal spec exists.
   *
   * @throws PsInvalidCallException if the name is taken by a table with another spec
   * @throws PsFullException if a server's memory budget has no room for its slice
   */
  public DenseTable denseTable(DenseSpec spec) {
    return calls.runSteps(() -> new DenseTable(cluster, catalog.create(spec)));
  }

  /**
   * Opens a table that exists.
   *
   * @throws PsInvalidCallException if no dense table has this name
   */
  public DenseTable denseTable(String name) {
    return calls.runSteps(() -> new DenseTable(cluster, catalog.open(name, DenseSpec.class)));
  }

  /** As {@link #denseTable(DenseSpec)}. */
  public CompletableFuture<DenseTable> denseTableAsync(DenseSpec spec) {
    return calls.startChangingSteps(() -> new DenseTable(cluster, catalog.create(spec)));
  }

  /** As {@link #denseTable(String)}. */
  public CompletableFuture<DenseTable> denseTableAsync(String name) {
    return calls.startReadingSteps(
        () -> new DenseTable(cluster, catalog.open(name, DenseSpec.class)));
  }

  /** The specs of all tables, in the order of their creation. */
  public List<TableSpec> tables() {
    return calls.runSteps(catalog::specs);
  }

  /** As {@link #tables}. */
  public CompletableFuture<List<TableSpec>> tablesAsync() {
    return calls.startReadingSteps(catalog::specs);
  }

  /**
   * Removes a table and frees its name. Handles to it then fail with {@link PsTableLostException}.
   *
   * @return false if there was no such table
   */
  public boolean dropTable(String name) {
    return calls.runSteps(() -> catalog.drop(name));
  }

  /** As {@link #dropTable}. */
  public CompletableFuture<Boolean> dropTableAsync(String name) {
    return calls.startChangingSteps(() -> catalog.drop(name));
  }

  /** Clears every table, as its own {@code clear()} does. */
  public void clearAll() {
    calls.run(ControlOperation.clearAll(cluster));
  }

  /** As {@link #clearAll}. */
  public CompletableFuture<Void> clearAllAsync() {
    return calls.start(ControlOperation.clearAll(cluster));
  }

  /** Saves every table in full. See {@link #save(String, SaveOptions)}. */
  public SaveResult save(String directory) {
    return save(directory, SaveOptions.defaults());
  }

  /**
   * Waits for this client's calls, then has the servers write a checkpoint. Training goes on
   * meanwhile, and each shard is captured at one instant. The directory's earlier checkpoints stay
   * whole until the new one is safely on disk.
   *
   * @param directory a path that all servers share, inside their data directory
   * @throws PsCheckpointException if a server cannot write there; nothing has been harmed
   */
  public SaveResult save(String directory, SaveOptions options) {
    return calls.runSteps(new TableJobs(cluster).save(directory, options));
  }

  /** As {@link #save(String)}. */
  public CompletableFuture<SaveResult> saveAsync(String directory) {
    return saveAsync(directory, SaveOptions.defaults());
  }

  /** As {@link #save(String, SaveOptions)}. */
  public CompletableFuture<SaveResult> saveAsync(String directory, SaveOptions options) {
    return calls.startChangingSteps(new TableJobs(cluster).save(directory, options));
  }

  /** Loads every table of a checkpoint. See {@link #load(String, LoadOptions)}. */
  public LoadResult load(String directory) {
    return load(directory, LoadOptions.defaults());
  }

  /**
   * Waits for this client's calls, then replaces tables by those of the directory's newest
   * checkpoint, on any number of servers. Missing tables are created, and others are left alone.
   * Handles and ids stay valid, and calls wait while their table is replaced.
   *
   * <p>Every server verifies its part first, so a refusal leaves the tables as they were. If a load
   * fails after that, its message says so, and the tables are unavailable until loaded again.
   *
   * @param directory as given to a save, or one generation in it, such as {@code day-1/gen-000003}
   * @throws PsCheckpointException if there is no checkpoint, or a file is damaged or missing
   * @throws PsInvalidCallException if a table of the same name has another spec
   * @throws PsFullException if it does not fit a server's memory budget
   */
  public LoadResult load(String directory, LoadOptions options) {
    return calls.runSteps(new TableJobs(cluster).load(directory, options));
  }

  /** As {@link #load(String)}. */
  public CompletableFuture<LoadResult> loadAsync(String directory) {
    return loadAsync(directory, LoadOptions.defaults());
  }

  /** As {@link #load(String, LoadOptions)}. */
  public CompletableFuture<LoadResult> loadAsync(String directory, LoadOptions options) {
    return calls.startChangingSteps(new TableJobs(cluster).load(directory, options));
  }

  /** Asks every server how it is. One that does not answer is part of the result, not an error. */
  public ClusterStatus status() {
    return calls.runSteps(new StatusReader(cluster)::cluster);
  }

  /** As {@link #status}. */
  public CompletableFuture<ClusterStatus> statusAsync() {
    return calls.startReadingSteps(new StatusReader(cluster)::cluster);
  }

  /**
   * Waits for this client's calls, then tells every server to stop. Their tables are lost, unless
   * they were started with a checkpoint directory, to which they save after this returns.
   *
   * @throws PsUnreachableException if a server did not confirm; the others have still been told
   */
  public void stopServers() {
    calls.runSteps(stopping());
  }

  /** As {@link #stopServers}. */
  public CompletableFuture<Void> stopServersAsync() {
    return calls.startChangingSteps(stopping());
  }

  /**
   * Waits until every call started before this is done, though not for callbacks on its future.
   *
   * @throws PsException the failure of an async call that changes state, if there has been one
   *     since the last flush; further ones are attached as suppressed
   */
  public void flush() {
    calls.flush();
  }

  /** As {@link #flush}. */
  public CompletableFuture<Void> flushAsync() {
    return calls.flushAsync();
  }

  /** The cluster's servers by rank, each as {@code HOST:PORT}. */
  public List<String> servers() {
    return cluster.addresses();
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
   * Waits for the calls in flight, then disconnects. The servers go on. Later calls throw {@link
   * IllegalStateException}, and closing again does nothing.
   *
   * @throws PsException the failure of an async call that changes state, if neither its future nor
   *     a flush has told anyone of it; the client is closed all the same
   */
  @Override
  public void close() {
    cluster.close();
  }

  private Supplier<Void> stopping() {
    return calls.afterOpenCalls(() -> calls.run(ControlOperation.stop(cluster)));
  }

  /** The settings of a {@link PsClient}, each checked as it is set. Not thread-safe. */
  public static final class Builder {
    private static final Duration LONGEST_WAIT = Duration.ofDays(365);

    private final List<Address> seeds;
    private String job = "default";
    private int rank;
    private int workerCount = 1;
    private Duration timeout = Duration.ofSeconds(60);
    private Duration connectTimeout = Duration.ofSeconds(10);
    private boolean connectTimeoutGiven;
    private int retries = 5;
    private int maxCallsInFlight = 256;
    private int maxBytesInFlight = 16 << 20;
    private int chunkBytes = 128 << 10;

    private Builder(List<Address> seeds) {
      this.seeds = seeds;
    }

    /** Names the job that the ranks belong to. The default is {@code "default"}. */
    public Builder job(String job) {
      require(!job.isBlank(), "a job needs a name", "'" + job + "'");
      this.job = job;
      return this;
    }

    /** Makes this client worker {@code rank} of {@code count}. The default is 0 of 1. */
    public Builder worker(int rank, int count) {
      require(rank >= 0 && rank < count, "rank must be from 0 to count - 1", rank + " of " + count);
      this.rank = rank;
      this.workerCount = count;
      return this;
    }

    /** Chooses when pushes go out. The default, and so far the only mode, is direct. */
    public Builder mode(Mode mode) {
      Objects.requireNonNull(mode, "mode");
      return this;
    }

    /** Chooses the route to the servers. So far every choice leads over TCP. */
    public Builder transport(Transport transport) {
      Objects.requireNonNull(transport, "transport");
      return this;
    }

    /** Sets the deadline of a call, with all its waiting and retries. The default is 60 s. */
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
     * work on one call at the same time. A chunk holds at least one row, or 4,096 dense elements.
     * The default is 128 KiB.
     */
    public Builder chunkBytes(int bytes) {
      require(bytes >= 1 && bytes <= 64 << 20, "chunkBytes must be from 1 to 64 MiB", bytes);
      this.chunkBytes = bytes;
      return this;
    }

    /**
     * Fetches the shard map from the first listed server that answers. It does not wait for other
     * workers; servers that are not up yet are waited for when a call first needs them.
     *
     * @throws PsUnreachableException if no listed server answers within the connect timeout
     * @throws PsInvalidCallException if the listed servers belong to different clusters
     */
    public PsClient build() {
      return new PsClient(
          seeds,
          new ClientSettings(
              job,
              rank,
              workerCount,
              timeout,
              connectTimeout,
              retries,
              maxCallsInFlight,
              maxBytesInFlight,
              chunkBytes));
    }

    private static Duration checkWait(String setting, Duration wait) {
      require(!wait.isNegative() && !wait.isZero(), setting + " must be above zero", wait);
      return shorter(wait, LONGEST_WAIT);
    }

    private static Duration shorter(Duration left, Duration right) {
      return left.compareTo(right) <= 0 ? left : right;
    }

    private static void require(boolean holds, String rule, Object given) {
      if (!holds) {
        throw new IllegalArgumentException(rule + ", got " + given);
      }
    }
  }
}
