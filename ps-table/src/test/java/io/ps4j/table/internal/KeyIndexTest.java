package io.ps4j.table.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class KeyIndexTest {
  private static final int COUNT = 200_000;

  static List<Named<LongUnaryOperator>> keyShapes() {
    return List.of(
        Named.of("consecutive", i -> i),
        Named.of("negative", i -> -i),
        Named.of("strided", i -> i * 64_000),
        Named.of("alike in the low half", i -> i << 32),
        Named.of("alike but for the top bits", Long::reverse),
        Named.of("hashed", Hashing::mix));
  }

  @ParameterizedTest
  @MethodSource("keyShapes")
  void findsWhatWasAddedAndNothingElse(LongUnaryOperator shape) {
    long[] keys = LongStream.range(0, 2 * COUNT).map(shape).toArray();
    KeyIndex index = new KeyIndex();
    for (int row = 0; row < COUNT; row++) {
      index.add(keys[row], row);
    }

    int[] found = new int[keys.length];
    index.findAll(keys, 0, keys.length, found);

    int[] expected =
        IntStream.range(0, keys.length).map(i -> i < COUNT ? i : KeyIndex.ABSENT).toArray();
    assertThat(Arrays.mismatch(found, expected)).isEqualTo(-1);
    assertThat(index.bytes() / (double) COUNT).isBetween(14.0, 29.0);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 30_000})
  void aWalkMeetsEachLastingKeyOnceWhileOthersComeAndGo(int expected) {
    Random random = new Random(6);
    KeyIndex index = KeyIndex.withRoomFor(expected);
    Map<Long, Integer> model = new HashMap<>();
    for (int lasting = 1; lasting <= 5000; lasting++) {
      index.add(-lasting, lasting);
      model.put((long) -lasting, lasting);
    }
    List<Long> met = new ArrayList<>();
    long position = 0;
    do {
      int max = 1 + random.nextInt(100);
      KeyIndex.Entries entries = index.entriesFrom(position, max);
      assertThat(entries.count()).isLessThanOrEqualTo(max);
      for (int i = 0; i < entries.count(); i++) {
        assertThat(entries.rows()[i]).isEqualTo(model.get(entries.keys()[i]));
        met.add(entries.keys()[i]);
      }
      position = entries.next();
      boolean growing = position > 0; // the first half of the walk
      for (int change = 0; change < 600; change++) {
        long key = random.nextInt(60_000);
        assertThat(index.find(key)).isEqualTo(model.getOrDefault(key, KeyIndex.ABSENT));
        if (model.remove(key) != null) {
          index.remove(key);
        } else if (growing) {
          index.add(key, 0);
          index.move(key, change);
          model.put(key, change);
        }
      }
      index.shrinkAt(random.nextLong());
    } while (position != 0);

    assertThat(met).doesNotHaveDuplicates().filteredOn(key -> key < 0).hasSize(5000);
  }

  @Test
  void anEntryCostsAboutTwentyBytesOverTheShardsOfAServerOfAnySize() {
    List<KeyIndex> shards = Stream.generate(KeyIndex::new).limit(21).toList();
    for (int size = 1; size <= 50_000; size++) {
      for (KeyIndex shard : shards) {
        shard.add(size, size);
      }
      if (size % 1000 == 0) {
        double bytes = shards.stream().mapToLong(KeyIndex::bytes).average().orElseThrow();
        assertThat(bytes / size).isBetween(19.0, 22.0);
      }
    }
  }

  @Test
  void noKeyIsASentinel() {
    long[] keys = {0, -1, -2, Long.MIN_VALUE, Long.MAX_VALUE, 1L << 32, 0xffffffffL};
    KeyIndex index = new KeyIndex();
    for (int row = 0; row < keys.length; row++) {
      assertThat(index.find(keys[row])).isEqualTo(KeyIndex.ABSENT);
      index.add(keys[row], row);
    }

    assertThat(Arrays.stream(keys).mapToInt(index::find)).containsExactly(0, 1, 2, 3, 4, 5, 6);
  }
}
