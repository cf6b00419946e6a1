package io.ps4j.client;

import io.ps4j.client.internal.Calls;
import io.ps4j.client.internal.Catalog;
import io.ps4j.client.internal.Cluster;
import io.ps4j.client.internal.ControlOperation;
import io.ps4j.client.internal.Drain;
import io.ps4j.client.internal.Operation;
import io.ps4j.client.internal.StatusReader;
import io.ps4j.client.internal.Strategy;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * What a {@link PsClient} does to the cluster as a whole: tables, checkpoints and status. Users see
 * these as that class's own methods. None may be final, or javac gives it no public bridge there,
 * and reflection cannot call it.
 */
abstract sealed class ClusterClient permits PsClient {
  final Cluster cluster;
  final Calls calls;
  final Strategy strategy;
  final Catalog catalog;

  ClusterClient(Cluster cluster, Strategy strategy) {
    this.cluster = cluster;
    this.calls = cluster.calls();
    this.strategy = strategy;
    this.catalog = new Catalog(cluster);
  }

  /**
   * Creates the table, or opens it if one with an equal spec exists.
   *
   * @throws PsInvalidCallException if the name is taken by a table with another spec
   */
  public SparseTable sparseTable(SparseSpec spec) {
    return calls.runSteps(() -> new SparseTable(cluster, strategy, catalog.create(spec)));
  }

  /**
   * Opens a table that exists.
   *
   * @throws PsInvalidCallException if no sparse table has this name
   */
  public SparseTable sparseTable(String name) {
    return calls.runSteps(
        () -> new SparseTable(cluster, strategy, catalog.open(name, SparseSpec.class)));
  }

  /** As {@link #sparseTable(SparseSpec)}. */
  public CompletableFuture<SparseTable> sparseTableAsync(SparseSpec spec) {
    return calls.startChangingSteps(() -> new SparseTable(cluster, strategy, catalog.create(spec)));
  }

  /** As {@link #sparseTable(String)}. */
  public CompletableFuture<SparseTable> sparseTableAsync(String name) {
    return calls.startReadingSteps(
        () -> new SparseTable(cluster, strategy, catalog.open(name, SparseSpec.class)));
  }

  /**
   * Creates the table, or opens it if one with an equal spec exists.
   *
   * @throws PsInvalidCallException if the name is taken by a table with another spec
   * @throws PsFullException if a server's memory budget has no room for its slice
   */
  public DenseTable denseTable(DenseSpec spec) {
    return calls.runSteps(() -> new DenseTable(cluster, strategy, catalog.create(spec)));
  }

  /**
   * Opens a table that exists.
   *
   * @throws PsInvalidCallException if no dense table has this name
   */
  public DenseTable denseTable(String name) {
    return calls.runSteps(
        () -> new DenseTable(cluster, strategy, catalog.open(name, DenseSpec.class)));
  }

  /** As {@link #denseTable(DenseSpec)}. */
  public CompletableFuture<DenseTable> denseTableAsync(DenseSpec spec) {
    return calls.startChangingSteps(() -> new DenseTable(cluster, strategy, catalog.create(spec)));
  }

  /** As {@link #denseTable(String)}. */
  public CompletableFuture<DenseTable> denseTableAsync(String name) {
    return calls.startReadingSteps(
        () -> new DenseTable(cluster, strategy, catalog.open(name, DenseSpec.class)));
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
    return calls.runSteps(dropping(name));
  }

  /** As {@link #dropTable}. */
  public CompletableFuture<Boolean> dropTableAsync(String name) {
    return calls.startChangingSteps(dropping(name));
  }

  /** Clears every table, as its own {@code clear()} does. */
  public void clearAll() {
    calls.run(clearing());
  }

  /** As {@link #clearAll}. */
  public CompletableFuture<Void> clearAllAsync() {
    return calls.start(clearing());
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
    return calls.runSteps(saving(directory, options));
  }

  /** As {@link #save(String)}. */
  public CompletableFuture<SaveResult> saveAsync(String directory) {
    return saveAsync(directory, SaveOptions.defaults());
  }

  /** As {@link #save(String, SaveOptions)}. */
  public CompletableFuture<SaveResult> saveAsync(String directory, SaveOptions options) {
    return calls.startChangingSteps(saving(directory, options));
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
    return calls.runSteps(loading(directory, options));
  }

  /** As {@link #load(String)}. */
  public CompletableFuture<LoadResult> loadAsync(String directory) {
    return loadAsync(directory, LoadOptions.defaults());
  }

  /** As {@link #load(String, LoadOptions)}. */
  public CompletableFuture<LoadResult> loadAsync(String directory, LoadOptions options) {
    return calls.startChangingSteps(loading(directory, options));
  }

  /**
   * Waits for this client's calls, then has a server read what the directory's newest checkpoint
   * says of itself. It loads nothing and verifies no rows, but needs the same role as a load.
   *
   * @param directory as for a {@linkplain #load(String, LoadOptions) load}
   * @return empty if the directory has no checkpoint
   * @throws PsCheckpointException if its manifest is damaged, or a named generation is missing
   */
  public Optional<CheckpointInfo> findCheckpoint(String directory) {
    return calls.runSteps(Checkpoints.find(cluster, directory));
  }

  /** As {@link #findCheckpoint}. */
  public CompletableFuture<Optional<CheckpointInfo>> findCheckpointAsync(String directory) {
    return calls.startReadingSteps(Checkpoints.find(cluster, directory));
  }

  /** Starts a JDK flight recording on every server, with an event for each command. */
  public void startProfiler() {
    calls.run(ControlOperation.profiler(cluster, true));
  }

  /** As {@link #startProfiler}. */
  public CompletableFuture<Void> startProfilerAsync() {
    return calls.start(ControlOperation.profiler(cluster, true).then(Operation::nothing));
  }

  /**
   * Has every server write its recording to {@code profiles} in its data directory.
   *
   * @return the files' paths on the servers, by rank; empty for one that is down or has left
   */
  public List<String> stopProfiler() {
    return calls.run(ControlOperation.profiler(cluster, false));
  }

  /** As {@link #stopProfiler}. */
  public CompletableFuture<List<String>> stopProfilerAsync() {
    return calls.start(ControlOperation.profiler(cluster, false));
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

  /** Drains a server without force. See {@link #drain(String, DrainOptions)}. */
  public void drain(String server) {
    drain(server, DrainOptions.defaults());
  }

  /**
   * Moves a server's shards to the others while training goes on, and returns when it has left the
   * cluster. It then stops by itself. The drain goes on if this client fails or closes.
   *
   * @param server as {@link #servers} gives it
   * @throws PsInvalidCallException if the cluster is not elastic, has no such server, or cannot do
   *     without it
   * @throws PsTimeoutException if it has not left within the options' timeout
   */
  public void drain(String server, DrainOptions options) {
    calls.runSteps(draining(server, options));
  }

  /** As {@link #drain(String)}. */
  public CompletableFuture<Void> drainAsync(String server) {
    return drainAsync(server, DrainOptions.defaults());
  }

  /** As {@link #drain(String, DrainOptions)}. */
  public CompletableFuture<Void> drainAsync(String server, DrainOptions options) {
    return calls.startChangingSteps(draining(server, options));
  }

  /**
   * The cluster's servers by rank, each as {@code HOST:PORT}, as this client last heard. In an
   * elastic cluster the list only grows, and keeps those that are down or have left.
   */
  public List<String> servers() {
    return cluster.addresses();
  }

  /** Those of {@link #servers} that were neither down nor gone when this client last heard. */
  public List<String> presentServers() {
    int[] ranks = cluster.map().presentRanks();
    return Arrays.stream(ranks).mapToObj(cluster.addresses()::get).toList();
  }

  private Supplier<Boolean> dropping(String name) {
    strategy.beforeChange(null);
    return () -> {
      try {
        return catalog.drop(name);
      } finally {
        cluster.ownChanges().changedAll(null);
      }
    };
  }

  private Operation<Void> clearing() {
    strategy.forgetSources(null, "");
    return strategy.changing(
        null, cluster.ownChanges().following(null, ControlOperation.clearAll(cluster)));
  }

  private Supplier<SaveResult> saving(String directory, SaveOptions options) {
    strategy.sendHeldPushes();
    return Checkpoints.save(cluster, directory, options);
  }

  private Supplier<LoadResult> loading(String directory, LoadOptions options) {
    return strategy.changingInSteps(null, () -> Checkpoints.load(cluster, directory, options));
  }

  private Supplier<Void> draining(String server, DrainOptions options) {
    return new Drain(cluster, server).steps(options.force, options.timeout, options.progress);
  }

  private Supplier<Void> stopping() {
    strategy.sendHeldPushes();
    return calls.afterOpenCalls(
        () -> {
          cluster.refreshMap("stopping the servers"); // one may have joined
          return calls.run(ControlOperation.stop(cluster));
        });
  }
}
