package io.ps4j.client.internal;

import java.util.concurrent.CompletableFuture;

/** What the modes share in which a push only adds to a sum, and a step sends it. */
abstract class HoldingStrategy extends Strategy {
  private final Object holding = new Object();
  private HeldPushes held;
  private boolean closing;

  HoldingStrategy(Cluster cluster, Membership membership) {
    super(cluster, membership);
    held = new HeldPushes(cluster);
  }

  @Override
  public void push(TableRef table, long[] keys, int count, float[] gradients) {
    synchronized (holding) {
      checkOpen();
      SparseWrite.checkPush(cluster, table, keys, count, gradients);
      held.add(table, keys, count, gradients);
    }
  }

  @Override
  public final CompletableFuture<Void> pushAsync(
      TableRef table, long[] keys, int count, float[] gradients) {
    push(table, keys, count, gradients);
    return CompletableFuture.allOf();
  }

  @Override
  public void push(DenseTransfers table, Regions gradients) {
    synchronized (holding) {
      checkOpen();
      table.checkValues(gradients);
      held.add(table, gradients);
    }
  }

  @Override
  public final CompletableFuture<Void> pushAsync(DenseTransfers table, Regions gradients) {
    push(table, gradients);
    return CompletableFuture.allOf();
  }

  /** All that has been pushed since the last time. */
  final HeldPushes takeHeld() {
    synchronized (holding) {
      HeldPushes taken = held;
      held = new HeldPushes(cluster);
      return taken;
    }
  }

  final boolean holdsPushes() {
    synchronized (holding) {
      return !held.isEmpty();
    }
  }

  /** For closing: a push that came after the last step would be lost without a word. */
  final void refusePushes() {
    synchronized (holding) {
      closing = true;
    }
  }

  private void checkOpen() {
    if (closing) {
      throw new IllegalStateException("the client is closed");
    }
    membership.checkOpen();
  }
}
