package io.ps4j.examples.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ps4j.examples.data.DataException;
import io.ps4j.examples.data.Dataset;
import io.ps4j.examples.data.Example;
import io.ps4j.examples.data.Examples;
import io.ps4j.examples.data.Task;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class SplitTest {
  private static final long BUFFER_BYTES = 512 << 10;

  /** Example i has the key i, and the positives come first. */
  private static Dataset sorted(int size, int positives) {
    Examples examples =
        action -> {
          for (int i = 0; i < size; i++) {
            action.accept(new Example.Builder().add(i, i, i / 2f).build(i < positives ? 1 : 0));
          }
        };
    return new Dataset("sorted", Task.CLASSIFICATION, size, positives, examples, null);
  }

  private static List<Long> keys(Examples examples) {
    List<Long> keys = new ArrayList<>();
    examples.forEach(example -> keys.add(example.key(0)));
    return keys;
  }

  @Test
  void workersHoldOutTheSameExamplesAndShareTheRest() {
    try (Split first = new Split(BUFFER_BYTES);
        Split second = new Split(BUFFER_BYTES)) {
      first.deal(sorted(1000, 100), true, 5, 0, 2);
      second.deal(sorted(1000, 100), true, 5, 1, 2);

      assertThat(keys(first.test)).hasSize(200).isEqualTo(keys(second.test));
      assertThat(keys(first.test)).filteredOn(key -> key < 100).hasSize(20);
      assertThat(keys(first.validation)).hasSize(80).isEqualTo(keys(second.validation));
      assertThat(first.training.size()).isEqualTo(second.training.size());
      List<Long> all = keys(first.test);
      List.of(first.validation, first.training, second.training)
          .forEach(part -> all.addAll(keys(part)));
      assertThat(all.stream().sorted()).isEqualTo(LongStream.range(0, 1000).boxed().toList());
    }
  }

  @Test
  void aTinyFileIsNotValidatedAndATinierOneIsRefused() {
    try (Split split = new Split(BUFFER_BYTES)) {
      assertThatThrownBy(() -> split.deal(sorted(10, 1), true, 5, 0, 1))
          .isInstanceOf(DataException.class)
          .hasMessageContaining("give --test");
      split.deal(sorted(10, 2), true, 5, 0, 1);
      assertThat(split.validation.size()).isZero();
      assertThat(keys(split.test)).filteredOn(key -> key < 2).hasSize(1);
    }
  }

  @Test
  void aSortedStoreManyTimesTheBufferComesOutMixedAndWhole() {
    int size = 100_000;
    try (ExampleStore store = new ExampleStore(BUFFER_BYTES)) {
      sorted(size, size / 2).training().forEach(store::add);
      List<Example> shuffled = new ArrayList<>();
      store.forEachShuffled(new Random(1), shuffled::add);

      assertThat(shuffled.stream().mapToLong(example -> example.key(0)).sorted().toArray())
          .isEqualTo(LongStream.range(0, size).toArray());
      assertThat(shuffled)
          .allMatch(
              e -> e.value(0) == e.key(0) / 2f && e.field(0) == e.key(0) % Example.MAX_FIELDS);
      for (int start = 0; start < size; start += 1000) {
        assertThat(shuffled.subList(start, start + 1000).stream().mapToDouble(Example::label).sum())
            .isBetween(400.0, 600.0);
      }
    }
  }
}
