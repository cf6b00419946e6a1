package io.ps4j.server.internal;

import io.ps4j.table.internal.DenseStore;
import io.ps4j.table.internal.Floats;
import io.ps4j.table.internal.RowBatch;
import io.ps4j.table.internal.SparseStore;
import java.util.Arrays;
import java.util.stream.LongStream;

/** Adds a geo worker's deltas to weights, past the optimizer, whose state stays as it is. */
final class Deltas {
  private Deltas() {}

  /** Returns the keys for which there was no memory. */
  static long[] add(SparseStore store, int dim, RowBatch batch, int from, int to) {
    float[] delta = new float[dim];
    LongStream.Builder leftOut = LongStream.builder();
    for (int i = from; i < to; i++) { // key by key, since a plain stub may repeat one
      int at = batch.places[i] * dim;
      System.arraycopy(batch.values, at, delta, 0, dim);
      store.lookup(batch, i, i + 1);
      Floats.add(batch.values, at, delta, 0, dim);
      Arrays.stream(store.set(batch, i, i + 1)).forEach(leftOut);
    }
    return leftOut.build().toArray();
  }

  static void add(DenseStore store, long offset, int count, float[] deltas, int at) {
    float[] weights = new float[count];
    store.pull(offset, count, weights, 0);
    Floats.add(weights, 0, deltas, at, count);
    store.set(offset, count, weights, 0);
  }
}
