package io.ps4j.cli.checkpoint;

import static org.awaitility.Awaitility.await;

import io.ps4j.client.DenseTable;
import io.ps4j.client.RowPage;
import io.ps4j.client.SparseTable;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;

/** Makes tables and their contents, and reads them back in a form that compares bit for bit. */
final class Models {
  static final int DIM = 4;

  private Models() {}

  /** Zero initial values and SGD at rate 1, so that a push of -1 counts up. */
  static SparseSpec.Builder plain(String name) {
    return SparseSpec.builder(name, DIM).optimizer(Optimizer.sgd(1));
  }

  static SparseSpec.Builder adam(String name) {
    return SparseSpec.builder(name, DIM).optimizer(Optimizer.adam(0.01f));
  }

  static long[] keys(long from, long to) {
    return LongStream.range(from, to).toArray();
  }

  static float[] filled(int length, float value) {
    float[] values = new float[length];
    Arrays.fill(values, value);
    return values;
  }

  static float[] random(int length, long seed) {
    var random = new Random(seed);
    float[] values = new float[length];
    for (int i = 0; i < length; i++) {
      values[i] = random.nextFloat() - 0.5f;
    }
    return values;
  }

  /** Pushes the same gradient to every column. */
  static void push(SparseTable table, float gradient, long... keys) {
    table.push(keys, filled(keys.length * table.dim(), gradient));
  }

  /** Every row with its optimizer state. */
  static Map<Long, List<Integer>> rowsOf(SparseTable table) {
    Map<Long, List<Integer>> rows = new HashMap<>();
    for (RowPage page : table.scan().withState()) {
      long[] keys = page.keys();
      float[] values = page.values();
      for (int row = 0; row < keys.length; row++) {
        rows.put(
            keys[row],
            IntStream.range(row * page.width(), (row + 1) * page.width())
                .mapToObj(at -> Float.floatToRawIntBits(values[at]))
                .toList());
      }
    }
    return rows;
  }

  /** The number of rows and a sum of their hashes, for tables too large for {@link #rowsOf}. */
  static List<Long> digestOf(SparseTable table) {
    long rows = 0;
    long sum = 0;
    for (RowPage page : table.scan().withState()) {
      long[] keys = page.keys();
      float[] values = page.values();
      int at = 0;
      for (long key : keys) {
        long hash = key;
        for (int column = 0; column < page.width(); column++) {
          hash =
              Long.rotateLeft(hash * 0x9E3779B97F4A7C15L, 29)
                  + Float.floatToRawIntBits(values[at++]);
        }
        sum += hash;
      }
      rows += keys.length;
    }
    return List.of(rows, sum);
  }

  static float[] weightsOf(DenseTable table) {
    float[] weights = new float[Math.toIntExact(table.length())];
    table.pull(weights);
    return weights;
  }

  static List<String> namesIn(Path directory) throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      return files.map(file -> file.getFileName().toString()).sorted().toList();
    }
  }

  static ConditionFactory eventually() {
    return await().atMost(Duration.ofMinutes(2)).pollInterval(Duration.ofMillis(20));
  }
}
