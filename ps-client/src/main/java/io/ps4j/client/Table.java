package io.ps4j.client;

import io.ps4j.client.internal.Calls;
import io.ps4j.client.internal.Cluster;
import io.ps4j.client.internal.ControlOperation;
import io.ps4j.client.internal.Operation;
import io.ps4j.client.internal.StatusReader;
import io.ps4j.client.internal.Strategy;
import io.ps4j.client.internal.TableRef;
import io.ps4j.table.TableSpec;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * What sparse and dense tables share. A handle is thread-safe, and works until its client closes.
 * {@link PsClient} says how calls wait and fail.
 */
public abstract sealed class Table permits SparseTable, DenseTable {
  final Cluster cluster;
  final Calls calls;
  final Strategy strategy;
  final TableRef ref;

  Table(Cluster cluster, Strategy strategy, TableRef ref) {
    this.strategy = strategy;
    this.cluster = cluster;
    this.calls = cluster.calls();
    this.ref = ref;
    strategy.opened(ref);
  }

  /** The spec that the table was created with, whatever its learning rate is now. */
  public abstract TableSpec spec();

  /** The table's name. */
  public final String name() {
    return ref.spec().name();
  }

  /** The table's {@code table_id} on the wire. Tables are numbered from 0 as they are created. */
  public final int id() {
    return ref.id();
  }

  /**
   * Changes the learning rate for all workers. Optimizer state stays.
   *
   * @throws IllegalArgumentException if the optimizer does not allow this rate, or has none
   */
  public final void setLearningRate(float rate) {
    calls.run(changing(ControlOperation.setLearningRate(cluster, ref, rate)));
  }

  /** As {@link #setLearningRate}. */
  public final CompletableFuture<Void> setLearningRateAsync(float rate) {
    return calls.start(changing(ControlOperation.setLearningRate(cluster, ref, rate)));
  }

  /**
   * Forgets all training: sparse rows are removed, dense weights return to their initial values,
   * optimizer state starts again, and all sources are released. The learning rate stays.
   */
  public final void clear() {
    calls.run(clearing());
  }

  /** As {@link #clear}. */
  public final CompletableFuture<Void> clearAsync() {
    return calls.start(clearing());
  }

  /**
   * Forgets the sources of {@linkplain PushId named pushes} whose names start with the prefix, and
   * frees their memory. Do so once no task can repeat their pushes, which would then count again.
   */
  public final void releaseSources(String prefix) {
    calls.run(releasing(prefix));
  }

  /** As {@link #releaseSources}. */
  public final CompletableFuture<Void> releaseSourcesAsync(String prefix) {
    return calls.start(releasing(prefix));
  }

  /**
   * Saves this table alone, with the default options, which keep no earlier checkpoint in the
   * directory. For others, use {@code PsClient.save(String, SaveOptions)}.
   */
  public final SaveResult save(String directory) {
    return calls.runSteps(saving(directory));
  }

  /** As {@link #save}. */
  public final CompletableFuture<SaveResult> saveAsync(String directory) {
    return calls.startChangingSteps(saving(directory));
  }

  /** Loads this table alone. See {@code PsClient.load(String, LoadOptions)}. */
  public final LoadResult load(String directory) {
    return calls.runSteps(loading(directory));
  }

  /** As {@link #load}. */
  public final CompletableFuture<LoadResult> loadAsync(String directory) {
    return calls.startChangingSteps(loading(directory));
  }

  /** Asks every server for the size of its part. */
  public final TableStats stats() {
    return calls.runSteps(this::readStats);
  }

  /** As {@link #stats}. */
  public final CompletableFuture<TableStats> statsAsync() {
    return calls.startReadingSteps(this::readStats);
  }

  @Override
  public final String toString() {
    return spec().toString();
  }

  /** Lets the mode prepare for a change that is not a push, once that has passed its checks. */
  final Operation<Void> changing(Operation<Void> change) {
    return strategy.changing(ref, change);
  }

  private Operation<Void> releasing(String prefix) {
    strategy.forgetSources(ref, prefix);
    return ControlOperation.releaseSources(cluster, ref, prefix);
  }

  private Operation<Void> clearing() {
    strategy.forgetSources(ref, "");
    return changing(cluster.ownChanges().following(ref, ControlOperation.clear(cluster, ref)));
  }

  private Supplier<SaveResult> saving(String directory) {
    strategy.sendHeldPushes();
    return Checkpoints.save(cluster, directory, SaveOptions.defaults().withTables(name()));
  }

  private Supplier<LoadResult> loading(String directory) {
    LoadOptions options = LoadOptions.defaults().withTables(name());
    return strategy.changingInSteps(ref, () -> Checkpoints.load(cluster, directory, options));
  }

  private TableStats readStats() {
    return new StatusReader(cluster).table(ref);
  }
}
