package io.ps4j.table.internal;

import io.ps4j.table.TableSpec;
import io.ps4j.table.WeightType;

/**
 * How a run of weights is stored with its optimizer state: a sparse row, or a range of a dense
 * table, which is a part of the row with key 0. This class stores floats as {@link Updater} lays
 * them out, which is also the form of a row "with its state". Not thread-safe.
 */
sealed class RowLayout permits Bfloat16Layout {
  final InitialValues initialValues;
  Updater updater;

  RowLayout(TableSpec spec) {
    initialValues = new InitialValues(spec.initializer(), spec.seed());
    updater = new Updater(spec.optimizer(), Kernels.best());
  }

  static RowLayout of(TableSpec spec) {
    return spec.weightType() == WeightType.BFLOAT16
        ? new Bfloat16Layout(spec)
        : new RowLayout(spec);
  }

  final void setLearningRate(float rate) {
    updater = updater.withLearningRate(rate);
  }

  /** Whether a row ends in its step count. */
  boolean countsSteps() {
    return updater.countsSteps();
  }

  final int floatsWithState(int width) {
    return width * (1 + updater.slots()) + (countsSteps() ? 1 : 0);
  }

  int storedFloats(int width) {
    return floatsWithState(width);
  }

  void initialWeights(long key, long firstColumn, int width, float[] into, int to) {
    initialValues.fill(key, firstColumn, into, to, width);
  }

  void create(long key, long firstColumn, float[] row, int at, int width) {
    initialValues.fill(key, firstColumn, row, at, width);
    updater.resetState(row, at, width);
  }

  void read(float[] row, int at, int width, float[] into, int to) {
    System.arraycopy(row, at, into, to, width);
  }

  void set(float[] row, int at, int width, float[] values, int from) {
    System.arraycopy(values, from, row, at, width);
  }

  void step(
      long key, long firstColumn, float[] row, int at, int width, float[] gradients, int from) {
    updater.step(row, at, width, gradients, from);
  }

  final void readWithState(float[] row, int at, int width, float[] into, int to) {
    int state = floatsWithState(width) - width;
    read(row, at, width, into, to);
    System.arraycopy(row, at + storedFloats(width) - state, into, to + width, state);
  }

  final void setWithState(float[] row, int at, int width, float[] values, int from) {
    int state = floatsWithState(width) - width;
    set(row, at, width, values, from);
    System.arraycopy(values, from + width, row, at + storedFloats(width) - state, state);
  }
}
