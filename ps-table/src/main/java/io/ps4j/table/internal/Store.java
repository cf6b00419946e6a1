package io.ps4j.table.internal;

import io.ps4j.table.TableSpec;

/** One shard's part of a table. Not thread-safe: the shard's lock guards it. */
public abstract sealed class Store permits SparseStore, DenseStore {
  final InitialValues initialValues;
  Updater updater;

  Store(TableSpec spec) {
    initialValues = new InitialValues(spec.initializer(), spec.seed());
    updater = new Updater(spec.optimizer(), Kernels.best());
  }

  public final float learningRate() {
    return updater.learningRate();
  }

  public final void setLearningRate(float rate) {
    updater = updater.withLearningRate(rate);
  }

  /** Forgets all weights and optimizer state. The learning rate stays. */
  public abstract void clear();

  /** Rows of a sparse table, or elements of a dense one. */
  public abstract long rows();

  /** The memory in use. */
  public abstract long bytes();
}
