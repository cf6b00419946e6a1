package io.ps4j.jmh;

import io.ps4j.table.internal.KeyIndex;
import java.util.HashMap;
import java.util.Map;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;

/** Growing from nothing to a million keys, with every resize and collection on the way. */
@OperationsPerInvocation(IndexInsertBenchmark.ROWS)
public class IndexInsertBenchmark extends PerItem {
  static final int ROWS = 1_000_000;

  @Benchmark
  public KeyIndex keyIndex() {
    return indexOf(ROWS);
  }

  @Benchmark
  public Map<Long, Integer> hashMap() {
    return mapOf(ROWS);
  }

  static KeyIndex indexOf(int rows) {
    var index = new KeyIndex();
    for (int row = 0; row < rows; row++) {
      long key = KeyBatches.keyOf(row);
      if (index.find(key) == KeyIndex.ABSENT) { // add trusts its caller, where a map checks
        index.add(key, row);
      }
    }
    return index;
  }

  static Map<Long, Integer> mapOf(int rows) {
    Map<Long, Integer> map = new HashMap<>();
    for (int row = 0; row < rows; row++) {
      map.putIfAbsent(KeyBatches.keyOf(row), row);
    }
    return map;
  }
}
