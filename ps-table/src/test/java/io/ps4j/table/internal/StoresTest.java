package io.ps4j.table.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.ps4j.table.DenseSpec;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The stores against one plain array for each row. */
class StoresTest {
  private static final Initializer INITIALIZER = Initializer.uniform(-1, 1);
  private static final Optimizer OPTIMIZER = Optimizer.adam(0.1f);

  private final Random random = new Random(3);
  private final InitialValues initialValues = new InitialValues(INITIALIZER, 5);
  private final Updater updater = new Updater(OPTIMIZER, Kernels.plain());

  /** Packed rows, padded rows, and rows larger than a page. */
  @ParameterizedTest
  @ValueSource(ints = {1, 5, 10, 16, 100, 6000})
  void aSparseStoreBehavesLikeAMapOfRows(int dim) {
    var store =
        new SparseStore(
            SparseSpec.builder("t", dim)
                .initializer(INITIALIZER)
                .optimizer(OPTIMIZER)
                .seed(5)
                .build(),
            MemoryBudget.unbounded(),
            new AgeClock(System::nanoTime));
    Map<Long, float[]> model = new HashMap<>();
    int keyRange = 60_000 / dim;
    for (int call = 0; call < 120; call++) {
      int count = random.nextInt(keyRange / 5 + 3);
      RowBatch batch = randomBatch(count, keyRange, dim);
      int kind = random.nextInt(4);
      float[] expected = batch.values.clone();
      for (int i = 0; i < count; i++) {
        long key = batch.keys[i];
        int at = batch.places[i] * dim;
        float[] row = model.containsKey(key) ? model.get(key) : newRow(key, 0, dim);
        switch (kind) {
          case 0 -> updater.step(row, 0, dim, expected, at);
          case 1 -> System.arraycopy(expected, at, row, 0, dim);
          default -> System.arraycopy(row, 0, expected, at, dim);
        }
        if (kind != 3) {
          model.put(key, row);
        }
      }
      switch (kind) {
        case 0 -> store.push(batch, 0, count);
        case 1 -> store.set(batch, 0, count);
        case 2 -> store.pull(batch, 0, count);
        default -> store.lookup(batch, 0, count);
      }
      assertThat(batch.values).isEqualTo(expected);
      assertThat(store.rows()).isEqualTo(model.size());
      if (call == 80) {
        store.clear();
        model.clear();
      }
    }
  }

  @Test
  void aDenseStoreBehavesLikeOneLongRow() {
    int length = 2 * DenseStore.BLOCK + 77;
    long start = 5_000_000_000L;
    var spec =
        DenseSpec.builder("t", 2 * start).initializer(INITIALIZER).optimizer(OPTIMIZER).seed(5);
    var store = new DenseStore(spec.build(), start, length, MemoryBudget.unbounded());
    float[] model = newRow(0, start, length);
    for (int step = 0; step < 5; step++) {
      float[] gradients = randomFloats(length);
      updater.step(model, 0, length, gradients, 0);
      store.push(DenseStore.BLOCK, length - DenseStore.BLOCK, gradients, DenseStore.BLOCK);
      store.push(0, DenseStore.BLOCK, gradients, 0);
    }
    assertThat(weightsOf(store)).isEqualTo(Arrays.copyOf(model, length));

    store.clear();
    assertThat(store.bytes()).isEqualTo(DenseStore.bytesFor(spec.build(), length));
    assertThat(weightsOf(store)).isEqualTo(Arrays.copyOf(newRow(0, start, length), length));
  }

  private static float[] weightsOf(DenseStore store) {
    float[] weights = new float[(int) store.rows()];
    store.pull(0, weights.length, weights, 0);
    return weights;
  }

  private float[] newRow(long key, long firstColumn, int width) {
    float[] row = new float[updater.rowFloats(width)];
    initialValues.fill(key, firstColumn, row, 0, width);
    return row;
  }

  private RowBatch randomBatch(int count, int keyRange, int dim) {
    RowBatch batch = new RowBatch();
    batch.reserve(count, count * dim);
    batch.values = randomFloats(count * dim);
    for (int i = 0; i < count; i++) {
      batch.keys[i] = random.nextInt(keyRange) - keyRange / 2;
      batch.places[i] = count - 1 - i;
    }
    return batch;
  }

  private float[] randomFloats(int count) {
    float[] values = new float[count];
    for (int i = 0; i < count; i++) {
      values[i] = random.nextFloat() - 0.5f;
    }
    return values;
  }
}
