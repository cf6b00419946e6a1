package io.ps4j.table.internal;

import io.ps4j.table.SparseSpec;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;

/** A sparse store with a clock that tests move, and calls on plain arrays. */
final class DrivenStore {
  final AtomicLong nanos = new AtomicLong();
  final AgeClock clock = new AgeClock(nanos::get);
  final SparseStore store;
  private final SparseSpec spec;

  DrivenStore(SparseSpec.Builder spec, MemoryBudget budget) {
    this.spec = spec.build();
    store = new SparseStore(this.spec, budget, clock);
  }

  static long[] range(long from, long to) {
    return LongStream.range(from, to).toArray();
  }

  static void finish(List<Sweep> sweeps) {
    for (Sweep sweep : sweeps) {
      boolean more = true;
      while (more) {
        more = sweep.step();
      }
    }
  }

  /** Pushes this value in every column, and returns the keys left out. */
  long[] push(float value, long... keys) {
    RowBatch batch = batchOf(keys, spec.pushDim());
    Arrays.fill(batch.values, value);
    return store.push(batch, 0, keys.length);
  }

  float[] pull(long... keys) {
    RowBatch batch = batchOf(keys, spec.pullDim());
    store.pull(batch, 0, keys.length);
    return batch.values;
  }

  float[] lookup(long... keys) {
    RowBatch batch = batchOf(keys, spec.pullDim());
    store.lookup(batch, 0, keys.length);
    return batch.values;
  }

  void remove(long... keys) {
    store.remove(batchOf(keys, 0), 0, keys.length);
  }

  void compact() {
    finish(store.contents().compaction());
  }

  /** In ascending order. */
  long[] keys() {
    RowBatch page = new RowBatch();
    int room = (int) store.rows() + 1;
    page.reserve(room, room * spec.pullDim());
    return Arrays.stream(page.keys, 0, store.scan(0, room, false, page).count()).sorted().toArray();
  }

  private static RowBatch batchOf(long[] keys, int width) {
    RowBatch batch = new RowBatch();
    batch.reserve(keys.length, keys.length * width);
    batch.keys = keys.clone();
    Arrays.setAll(batch.places, i -> i);
    Arrays.fill(batch.sightings, 1);
    return batch;
  }
}
