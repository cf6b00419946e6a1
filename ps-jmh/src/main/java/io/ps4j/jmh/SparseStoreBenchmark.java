package io.ps4j.jmh;

import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.internal.AgeClock;
import io.ps4j.table.internal.MemoryBudget;
import io.ps4j.table.internal.RowBatch;
import io.ps4j.table.internal.SparseStore;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** A pull and an Adagrad push of rows that exist, in one store, with no network and no lock. */
@OperationsPerInvocation(KeyBatches.KEYS)
@SuppressWarnings("NullAway.Init")
public class SparseStoreBenchmark extends PerItem {
  @Param("1000000")
  int rows;

  @Param({"1", "16", "128"})
  int dim;

  private final RowBatch batch = new RowBatch();
  private SparseStore store;
  private KeyBatches batches;

  @Setup
  public void fill() {
    store =
        new SparseStore(
            SparseSpec.builder("rows", dim).optimizer(Optimizer.adagrad(0.05f)).build(),
            MemoryBudget.unbounded(),
            new AgeClock(System::nanoTime));
    batch.reserve(KeyBatches.KEYS, KeyBatches.KEYS * dim);
    Arrays.setAll(batch.places, i -> i);
    var random = new SplittableRandom(1);
    for (int i = 0; i < batch.values.length; i++) {
      batch.values[i] = (float) random.nextGaussian();
    }
    for (int row = 0; row < rows; row++) {
      batch.keys[0] = KeyBatches.keyOf(row);
      store.set(batch, 0, 1);
    }
    batches = KeyBatches.uniform(rows);
  }

  @Benchmark
  public float[] pull() {
    batch.keys = batches.next();
    store.pull(batch, 0, KeyBatches.KEYS);
    return batch.values;
  }

  @Benchmark
  public SparseStore push() {
    batch.keys = batches.next();
    store.push(batch, 0, KeyBatches.KEYS);
    return store;
  }
}
