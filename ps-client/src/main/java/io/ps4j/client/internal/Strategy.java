package io.ps4j.client.internal;

import io.ps4j.client.PsTableLostException;
import io.ps4j.client.PushId;
import io.ps4j.proto.v1.Gathering;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * How a {@link io.ps4j.client.Mode} treats pulls, pushes and steps. By default every call goes
 * straight to the servers, and the modes override what they do differently. Thread-safe.
 *
 * <p>The tables have checked lengths before they call, and nothing else.
 */
public abstract class Strategy {
  final Cluster cluster;
  final Calls calls;
  final Membership membership;
  private final AtomicReference<@Nullable SharedSorts> lastSorts = new AtomicReference<>();
  private final NamedPushes named = new NamedPushes();
  private volatile boolean bundling = true;

  Strategy(Cluster cluster, Membership membership) {
    this.cluster = cluster;
    this.calls = cluster.calls();
    this.membership = membership;
  }

  /** From now on, every table's requests travel alone. */
  public final void stopBundling() {
    bundling = false;
  }

  /** A handle to the table is about to be given to the user. */
  public void opened(TableRef table) {}

  public void pull(TableRef table, long[] keys, int count, float[] into) {
    calls.run(SparseRead.pull(cluster, table, keys, count, into));
  }

  /** {@code result} runs once the rows are in, and before a flush counts the call as done. */
  public <T extends @Nullable Object> CompletableFuture<T> pullAsync(
      TableRef table, long[] keys, int count, float[] into, Supplier<T> result) {
    return calls.start(SparseRead.pull(cluster, table, keys, count, into).then(result));
  }

  public float[] lookup(TableRef table, long[] keys, float[] into) {
    return calls.run(SparseRead.lookup(cluster, table, keys, into));
  }

  public CompletableFuture<float[]> lookupAsync(TableRef table, long[] keys, float[] into) {
    return calls.start(SparseRead.lookup(cluster, table, keys, into));
  }

  public void push(TableRef table, long[] keys, int count, float[] gradients) {
    calls.run(SparseWrite.push(cluster, table, keys, count, gradients));
  }

  public CompletableFuture<Void> pushAsync(
      TableRef table, long[] keys, int count, float[] gradients) {
    return calls.start(SparseWrite.push(cluster, table, keys, count, gradients));
  }

  public void pull(DenseTransfers table, Regions into) {
    calls.run(table.pull(into));
  }

  public CompletableFuture<Void> pullAsync(DenseTransfers table, Regions into) {
    return calls.start(table.pull(into));
  }

  public void push(DenseTransfers table, Regions gradients) {
    calls.run(table.push(gradients));
  }

  public CompletableFuture<Void> pushAsync(DenseTransfers table, Regions gradients) {
    return calls.start(table.push(gradients));
  }

  /** Puts a push that has been checked after those held back, and its source's earlier ones. */
  public final Operation<Void> named(TableRef table, PushId id, Operation<Void> push) {
    if (!takesNamedPushes()) {
      throw table.misuse("sync and geo mode take no PushId; in sync mode, resume at round()");
    }
    return followed(table, named.inTurn(table, id, push, () -> beforeChange(table)));
  }

  /** For when the servers forget these sources. */
  public final void forgetSources(@Nullable TableRef table, String prefix) {
    named.forget(table, prefix);
  }

  /**
   * Runs before any other call changes this table on the servers, or with null any table: a set, a
   * removal, a clear, a new rate, a shrink or a load. Earlier pushes must come before it. It does
   * not fail for their sake, since the change may be the cure.
   */
  public void beforeChange(@Nullable TableRef table) {}

  /** Runs after such a change, and after a barrier. Copies fetched until now are out of date. */
  public void afterChange(@Nullable TableRef table) {}

  /** Puts a change that has been checked between those two. */
  public final Operation<Void> changing(@Nullable TableRef table, Operation<Void> change) {
    beforeChange(table);
    return followed(table, change);
  }

  private Operation<Void> followed(@Nullable TableRef table, Operation<Void> change) {
    return change.then(
        () -> {
          afterChange(table);
          return Operation.nothing();
        });
  }

  /** The same for a change in several steps, which are planned after the earlier pushes. */
  public final <T> Supplier<T> changingInSteps(
      @Nullable TableRef table, Supplier<Supplier<T>> plan) {
    beforeChange(table);
    Supplier<T> steps = plan.get();
    return () -> {
      try {
        return steps.get();
      } finally {
        cluster.encoder().dense.forget(table);
        afterChange(table);
        cluster.ownChanges().changedAll(table);
      }
    };
  }

  /** Starts the pushes that it holds back. A flush then waits for them, and reports failures. */
  public void sendHeldPushes() {}

  /** The calling thread will take no more steps. */
  public void finishThread() {}

  /**
   * If it matters which thread steps: notes that this one has, and returns the rest of its step.
   */
  public Optional<Runnable> stepOfThisThread() {
    return Optional.empty();
  }

  /** Ends the round. If it throws, the round has not ended, and it may be called again. */
  void step() {
    calls.flush();
    countStep();
  }

  /** Sends the pushes, which only a mode that {@link #pushesAtOnce} gets, steps, and reads. */
  void stepBetween(List<Part> pushes, List<Part> reads) {
    BundleRun.run(this, pushes);
    step();
    BundleRun.run(this, reads);
  }

  boolean takesNamedPushes() {
    return true;
  }

  /** False if a push stays in the client for a while. */
  boolean pushesAtOnce() {
    return false;
  }

  /** True if pulls read copies in the client. */
  boolean readsLocally() {
    return false;
  }

  /** True if {@link #stepOfThisThread} has something to return. */
  boolean stepsByThread() {
    return false;
  }

  /** Where prefetches wait for the next round, in a mode whose pulls belong to a round. */
  Optional<WaitingPrefetches> waitingPrefetches() {
    return Optional.empty();
  }

  /** Whether rows that were pulled in that round lack something that a pull must have now. */
  boolean outdates(long round) {
    return waitingPrefetches().isPresent() && round != membership.round();
  }

  /** Runs blocking reads as one async call. */
  <T extends @Nullable Object> CompletableFuture<T> startReading(Supplier<T> steps) {
    return calls.startReadingSteps(steps);
  }

  final Bundler bundler() {
    SharedSorts sorts = bundling ? new SharedSorts(lastSorts) : SharedSorts.NONE;
    return new Bundler(cluster, bundling, sorts);
  }

  /** Sees to it that the job's last step has been applied, on joining and on leaving. */
  void catchUp(Gathering lastStep, boolean leaving) {}

  /** The last call, before the worker leaves its job. */
  void finish() {
    sendHeldPushes();
  }

  /** The future of an async push that failed before it could return. */
  final CompletableFuture<Void> failedPush(RuntimeException failure) {
    Calls.Promise promise = calls.promise(false);
    promise.settle(failure);
    return promise.future();
  }

  /**
   * Whether a push that failed ahead of a change is still to be reported. Not if its table is lost:
   * the change then replaces that table, or any call on it says so.
   */
  static boolean outlastsChange(RuntimeException failure) {
    return !(failure instanceof PsTableLostException);
  }

  static boolean affects(@Nullable TableRef changed, TableRef table) {
    return changed == null || changed.uid() == table.uid();
  }

  final void countStep() {
    synchronized (membership) {
      membership.setRound(membership.round() + 1);
    }
  }
}
