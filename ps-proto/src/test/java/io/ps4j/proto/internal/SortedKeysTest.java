package io.ps4j.proto.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class SortedKeysTest {
  private record Entry(int rank, long key, List<Integer> places) {}

  static List<Named<ToLongFunction<Random>>> keyShapes() {
    return List.of(
        Named.of("spread", Random::nextLong),
        Named.of("small, with repeats", random -> random.nextInt(500)),
        Named.of("around zero", random -> random.nextInt(2000) - 1000),
        Named.of("all in one shard", random -> random.nextInt(9999) * 64L * 65 * 33),
        Named.of("of every magnitude", random -> random.nextLong() >>> random.nextInt(64)),
        Named.of("all the same", random -> Long.MIN_VALUE));
  }

  @ParameterizedTest
  @MethodSource("keyShapes")
  void sortsByServerShardAndUnsignedKeyAndKeepsTheOrderOfRepeats(ToLongFunction<Random> shape) {
    Random random = new Random(4);
    SortedKeys sorted = new SortedKeys(); // reused, as the client does
    for (int trial = 0; trial < 80; trial++) {
      int servers = 1 + random.nextInt(5);
      ShardMap map =
          random.nextBoolean()
              ? Maps.byDefault(servers)
              : ShardMap.consecutive(Maps.servers(servers), servers * (1 + random.nextInt(40)));
      boolean mix = random.nextInt(4) == 0;
      int count = random.nextInt(1 << random.nextInt(14));
      long[] keys = LongStream.range(0, count + 2).map(i -> shape.applyAsLong(random)).toArray();
      long[] given = keys.clone();

      sorted.sort(given, count, map, mix);

      assertThat(given).isEqualTo(keys);
      assertThat(entriesOf(sorted, servers)).isEqualTo(expected(keys, count, map, mix));
    }
  }

  private static List<Entry> entriesOf(SortedKeys sorted, int servers) {
    List<Entry> entries = new ArrayList<>();
    for (int rank = 0; rank < servers; rank++) {
      for (int key = sorted.firstKeyOf(rank); key < sorted.firstKeyOf(rank + 1); key++) {
        var occurrences =
            IntStream.range(sorted.firstOccurrence(key), sorted.firstOccurrence(key + 1));
        entries.add(
            new Entry(rank, sorted.keys()[key], occurrences.map(sorted::place).boxed().toList()));
      }
    }
    return entries;
  }

  private static List<Entry> expected(long[] keys, int count, ShardMap map, boolean mix) {
    Map<Long, Entry> entries =
        new TreeMap<>(
            Comparator.<Long>comparingInt(key -> map.ownerOf(map.shardOf(key, mix)))
                .thenComparingInt(key -> map.shardOf(key, mix))
                .thenComparing(Long::compareUnsigned));
    for (int i = 0; i < count; i++) {
      entries
          .computeIfAbsent(
              keys[i], key -> new Entry(map.ownerOf(map.shardOf(key, mix)), key, new ArrayList<>()))
          .places()
          .add(i);
    }
    return List.copyOf(entries.values());
  }
}
