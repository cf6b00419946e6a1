package io.ps4j.client.internal;

import static io.ps4j.table.internal.Kernels.finite;

import io.ps4j.table.Optimizer;
import io.ps4j.table.internal.Kernels;
import io.ps4j.table.internal.Updater;
import org.jspecify.annotations.Nullable;

/**
 * A worker's local copy of one table in geo mode. Its own lock guards it, also while it fetches.
 */
abstract sealed class GeoTable permits GeoSparse, GeoDense {
  /*
   * Beside each local weight is its base: what the servers are known to have. Their difference is
   * the training that has not been sent. As in Paddle, an exchange sends one part in T of it, for T
   * workers, and the rest follows later, which keeps T workers that have all learnt the same thing
   * from overshooting. With a mean, the rest is dropped.
   */

  final Cluster cluster;
  final Calls calls;
  final TableRef ref;
  final boolean mean;
  private @Nullable Updater updater;

  GeoTable(Cluster cluster, TableRef ref, boolean mean) {
    this.cluster = cluster;
    this.calls = cluster.calls();
    this.ref = ref;
    this.mean = mean;
  }

  /** Sends a share of the unsent training, and takes in what the other workers have sent. */
  abstract void exchange();

  /** Sends all of it, and expires. */
  abstract void settle();

  /** The weights and the rate are fetched again when they are next needed. */
  abstract void expire();

  /** Whether it has weights that it would answer with, or training to send. */
  abstract boolean isInUse();

  /**
   * The table's optimizer, at the rate that the servers had at the last exchange or the first fetch
   * after an expiry. Those ask for it, so that a push after a pull waits for no server.
   */
  final Updater updater() {
    if (updater == null) {
      Optimizer optimizer = ref.spec().optimizer();
      float rate = new StatusReader(cluster).table(ref).learningRate();
      updater =
          new Updater(
              rate == optimizer.learningRate() ? optimizer : optimizer.withLearningRate(rate),
              Kernels.best());
    }
    return updater;
  }

  final void forgetRate() {
    updater = null;
  }

  /** {@code width} local weights from {@code at}, whose bases are {@code baseOffset} further on. */
  @SuppressWarnings("ArrayRecordComponent")
  record Run(float[] floats, int at, int width, int baseOffset) {}

  /** Moves the due share of the unsent training to {@code deltas}, and counts it as sent. */
  final void takeDelta(Run run, boolean all, float[] deltas, int to) {
    int parts = all && !mean ? 1 : cluster.settings().workerCount();
    float[] local = run.floats;
    for (int i = 0, weight = run.at; i < run.width; i++, weight++) {
      int base = weight + run.baseOffset;
      deltas[to + i] = finite(local[weight] - local[base]) / parts;
      local[base] = parts == 1 ? local[weight] : local[base] + deltas[to + i];
      local[weight] = mean ? local[base] : local[weight];
    }
  }

  /** Whether {@link #takeDelta} leaves training to be sent later. */
  final boolean leavesSome(boolean all) {
    return !all && !mean && cluster.settings().workerCount() > 1;
  }

  /** Puts the servers' weights under the unsent training. */
  static void rebase(Run run, float[] servers, int from) {
    float[] local = run.floats;
    for (int i = 0, weight = run.at; i < run.width; i++, weight++) {
      int base = weight + run.baseOffset;
      local[weight] = finite(servers[from + i] + finite(local[weight] - local[base]));
      local[base] = servers[from + i];
    }
  }

  /** Has the servers add the values to the weights, past the optimizer. */
  final void sendDeltas(Operation<Void> push) {
    try {
      calls.run(push.marked(message -> message.setAsDelta(true)));
    } catch (RuntimeException failure) {
      expire(); // the bases count the deltas as applied, which only the servers know
      throw failure;
    }
  }
}
