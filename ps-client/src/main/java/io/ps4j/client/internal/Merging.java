package io.ps4j.client.internal;

import java.time.Duration;

/**
 * The async mode's settings.
 *
 * @param pullDenseLimit 0 if dense pulls always go to the servers
 */
public record Merging(
    Batches sparse,
    Batches dense,
    int maxQueuedCalls,
    boolean mean,
    int threads,
    int pullDenseLimit)
    implements ModeSettings {
  /** A batch leaves when it has {@code limit} pushes, or its first has waited {@code interval}. */
  public record Batches(int limit, Duration interval) {}

  private static final Batches PADDLE_BATCHES = new Batches(12, Duration.ofMillis(10));

  public static final Merging DEFAULTS =
      new Merging(PADDLE_BATCHES, PADDLE_BATCHES, 13, false, 6, 12);

  public Merging withBatches(Batches forSparse, Batches forDense) {
    return new Merging(forSparse, forDense, maxQueuedCalls, mean, threads, pullDenseLimit);
  }

  public Merging withLimits(int queuedCalls, int mergeThreads, int pushesPerDensePull) {
    return new Merging(sparse, dense, queuedCalls, mean, mergeThreads, pushesPerDensePull);
  }

  public Merging withMean(boolean divide) {
    return new Merging(sparse, dense, maxQueuedCalls, divide, threads, pullDenseLimit);
  }

  @Override
  public Strategy strategy(Cluster cluster, Membership membership) {
    return new AsyncStrategy(cluster, membership, this);
  }

  @Override
  public String toString() {
    return "async";
  }
}
