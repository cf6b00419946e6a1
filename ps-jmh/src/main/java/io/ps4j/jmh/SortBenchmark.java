package io.ps4j.jmh;

import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.ShardMap;
import io.ps4j.proto.internal.SortedKeys;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** Sorting one call's keys. The baseline does less: it neither routes, dedups nor keeps places. */
@OperationsPerInvocation(KeyBatches.KEYS)
@SuppressWarnings("NullAway.Init")
public class SortBenchmark extends PerItem {
  private static final int ROWS = 1_000_000;

  /** Uniform hashes, uniform small ids, or small ids of which the lowest repeat the most. */
  @Param({"hashed", "ids", "skewed"})
  String keys;

  private final ShardMap map =
      ShardMap.interleaved(List.of(Address.DEFAULT), ShardMap.defaultShardCount(1));
  private final SortedKeys sorted = new SortedKeys();
  private final long[] copy = new long[KeyBatches.KEYS];
  private KeyBatches batches;

  @Setup
  public void draw() {
    batches =
        switch (keys) {
          case "hashed" -> KeyBatches.uniform(ROWS);
          case "ids" -> new KeyBatches(random -> random.nextInt(ROWS));
          case "skewed" -> new KeyBatches(SortBenchmark::zipf);
          default -> throw new IllegalArgumentException("no keys are named " + keys);
        };
  }

  @Benchmark
  public SortedKeys sortedKeys() {
    sorted.sort(batches.next(), KeyBatches.KEYS, map, false);
    return sorted;
  }

  @Benchmark
  public long[] arraysSort() {
    System.arraycopy(batches.next(), 0, copy, 0, copy.length);
    Arrays.sort(copy);
    return copy;
  }

  /** Id k comes about 1/k as often as id 1. */
  private static long zipf(SplittableRandom random) {
    return (long) Math.pow(ROWS, random.nextDouble());
  }
}
