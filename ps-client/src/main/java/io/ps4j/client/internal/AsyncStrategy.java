package io.ps4j.client.internal;

import io.ps4j.client.PsException;
import io.ps4j.table.SparseSpec;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Paddle's async mode: pushes are merged and sent in the background, and nobody waits for anyone.
 */
final class AsyncStrategy extends Strategy {
  private final Merging settings;
  private final Executor mergers;
  private final Map<TableRef, MergeQueue> queues = new ConcurrentHashMap<>();
  private final Map<TableRef, DenseCache> caches = new ConcurrentHashMap<>();
  private volatile boolean closing;

  AsyncStrategy(Cluster cluster, Membership membership, Merging settings) {
    super(cluster, membership);
    this.settings = settings;
    mergers = Threads.pool("ps4j-merge", settings.threads());
  }

  @Override
  public void push(TableRef table, long[] keys, int count, float[] gradients) {
    CompletableFuture<?> unused = queueOf(table).add(copyOf(table, keys, count, gradients), false);
  }

  @Override
  public CompletableFuture<Void> pushAsync(
      TableRef table, long[] keys, int count, float[] gradients) {
    return addWatched(table, copyOf(table, keys, count, gradients));
  }

  @Override
  public void push(DenseTransfers table, Regions gradients) {
    CompletableFuture<?> unused = queueOf(table.ref()).add(copyOf(table, gradients), false);
  }

  @Override
  public CompletableFuture<Void> pushAsync(DenseTransfers table, Regions gradients) {
    return addWatched(table.ref(), copyOf(table, gradients));
  }

  @Override
  public void pull(DenseTransfers table, Regions into) {
    if (settings.pullDenseLimit() == 0) {
      super.pull(table, into);
    } else {
      membership.checkOpen();
      MergeQueue pushes = queueOf(table.ref());
      caches
          .computeIfAbsent(table.ref(), any -> new DenseCache(calls, table, pushes, settings))
          .pull(into);
    }
  }

  @Override
  public void beforeChange(@Nullable TableRef changed) {
    queues.values().forEach(MergeQueue::hurry); // a load or a shrink waits for every table's
    queues.forEach(
        (table, queue) -> {
          if (affects(changed, table)) {
            queue.drain();
          }
        });
    afterChange(changed);
  }

  @Override
  public void afterChange(@Nullable TableRef changed) {
    caches.keySet().removeIf(table -> affects(changed, table));
  }

  @Override
  public void sendHeldPushes() {
    queues.values().forEach(MergeQueue::hurry);
    caches.values().forEach(DenseCache::expire);
  }

  /** A push that has returned at once has no other way to report its failure soon. */
  @Override
  void step() {
    calls.reportFailures();
    countStep();
  }

  @Override
  void finish() {
    closing = true;
    sendHeldPushes();
  }

  private CompletableFuture<Void> addWatched(TableRef table, Consumer<HeldPushes> addition) {
    try {
      return queueOf(table).add(addition, true);
    } catch (PsException noRoom) {
      return failedPush(noRoom);
    }
  }

  private MergeQueue queueOf(TableRef table) {
    return queues.computeIfAbsent(
        table, any -> new MergeQueue(cluster, table, settings, mergers, () -> closing));
  }

  private Consumer<HeldPushes> copyOf(TableRef table, long[] keys, int count, float[] gradients) {
    SparseWrite.checkPush(cluster, table, keys, count, gradients);
    long[] ownKeys = Arrays.copyOf(keys, count);
    float[] own = Arrays.copyOf(gradients, count * ((SparseSpec) table.spec()).pushDim());
    return sums -> sums.add(table, ownKeys, count, own);
  }

  private static Consumer<HeldPushes> copyOf(DenseTransfers table, Regions gradients) {
    table.checkValues(gradients);
    DenseCopy own = new DenseCopy(table.ref()).readFrom(gradients);
    return sums -> sums.add(table, own.regions());
  }
}
