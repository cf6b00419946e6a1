package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.filled;

import io.ps4j.client.PsFullException;
import io.ps4j.client.RowPage;
import io.ps4j.client.Scan;
import io.ps4j.client.SparseTable;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;

/** Reads what a sparse table really stores, which a pull cannot tell from initial values. */
final class StoredRows {
  private StoredRows() {}

  static long[] range(long from, long to) {
    return LongStream.range(from, to).toArray();
  }

  /** In ascending order, and as often as the scan gives them. */
  static long[] keysOf(Scan scan) {
    LongStream.Builder keys = LongStream.builder();
    scan.forEach(page -> Arrays.stream(page.keys()).forEach(keys));
    return keys.build().sorted().toArray();
  }

  static long[] keysOf(SparseTable table) {
    return keysOf(table.scan());
  }

  static Map<Long, float[]> statesOf(SparseTable table) {
    Map<Long, float[]> rows = new TreeMap<>();
    for (RowPage page : table.scan().withState()) {
      for (int i = 0; i < page.keys().length; i++) {
        rows.put(page.keys()[i], rowOf(page.values(), i, page.width()));
      }
    }
    return rows;
  }

  static float[] rowOf(float[] rows, int number, int width) {
    return Arrays.copyOfRange(rows, number * width, (number + 1) * width);
  }

  /** Pushes ones, and returns the keys for which there was no memory. */
  static long[] leftOutBy(SparseTable table, long[] keys) {
    try {
      table.push(keys, filled(keys.length * table.spec().pushDim(), 1));
      return new long[0];
    } catch (PsFullException full) {
      return full.keys();
    }
  }
}
