package io.ps4j.client.internal;

import io.ps4j.table.SparseSpec;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Paddle's async mode: pushes are merged and sent in the background, and nobody waits for anyone.
 */
final class AsyncStrategy extends Strategy {
  private final Merging settings;
  private final Executor mergers;
  private final Map<TableRef, MergeQueue> queues = new ConcurrentHashMap<>();
  private final Map<TableRef, DenseCache> caches = new ConcurrentHashMap<>();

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
    return queueOf(table).add(copyOf(table, keys, count, gradients), true);
  }

  @Override
  public void push(DenseTransfers table, Regions gradients) {
    CompletableFuture<?> unused = queueOf(table.ref()).add(copyOf(table, gradients), false);
  }

  @Override
  public CompletableFuture<Void> pushAsync(DenseTransfers table, Regions gradients) {
    return queueOf(table.ref()).add(copyOf(table, gradients), true);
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
    Predicate<TableRef> affected = table -> changed == null || table.uid() == changed.uid();
    queues.forEach(
        (table, queue) -> {
          if (affected.test(table)) {
            queue.drain();
          }
        });
    caches.keySet().removeIf(affected);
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

  private MergeQueue queueOf(TableRef table) {
    return queues.computeIfAbsent(table, any -> new MergeQueue(cluster, table, settings, mergers));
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
