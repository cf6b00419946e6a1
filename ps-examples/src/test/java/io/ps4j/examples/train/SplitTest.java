package io.ps4j.examples.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ps4j.examples.data.DataException;
import io.ps4j.examples.data.Dataset;
import io.ps4j.examples.data.Example;
import io.ps4j.examples.data.Examples;
import io.ps4j.examples.data.Task;
import io.ps4j.examples.model.ModelKind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class SplitTest {
  private static final long BUFFER_BYTES = 512 << 10;
  private static final TrainOptions OPTIONS = TrainOptions.of(ModelKind.LR, 5);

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
  void workersShareEachPartAndNoExampleIsLost() {
    try (Split first = new Split(2, List.of(0), BUFFER_BYTES);
        Split second = new Split(2, List.of(1), BUFFER_BYTES)) {
      first.deal(sorted(1000, 100), OPTIONS, Progress.SILENT);
      second.deal(sorted(1000, 100), OPTIONS, Progress.SILENT);

      assertThat(first.test.size()).isEqualTo(200);
      assertThat(keys(first.test.of(0))).hasSize(100).filteredOn(key -> key < 100).hasSize(10);
      assertThat(keys(second.validation.of(1))).hasSize(40);
      assertThat(keys(second.training.of(1))).hasSize(360);
      List<Long> all = new ArrayList<>();
      List.of(first.test, first.validation, first.training)
          .forEach(part -> all.addAll(keys(part.of(0))));
      List.of(second.test, second.validation, second.training)
          .forEach(part -> all.addAll(keys(part.of(1))));
      assertThat(all.stream().sorted()).isEqualTo(LongStream.range(0, 1000).boxed().toList());
    }
  }

  @Test
  void aTinyFileIsNotValidatedAndATinierOneIsRefused() {
    try (Split split = new Split(1, List.of(0), BUFFER_BYTES)) {
      assertThatThrownBy(() -> split.deal(sorted(10, 1), OPTIONS, Progress.SILENT))
          .isInstanceOf(DataException.class)
          .hasMessageContaining("give --test");
      split.deal(sorted(10, 2), OPTIONS, Progress.SILENT);
      assertThat(split.validation.size()).isZero();
      assertThat(keys(split.test.of(0))).filteredOn(key -> key < 2).hasSize(1);
    }
  }

  @Test
  void everyShareTakesTheSameStepsHoweverWideItsExamples() {
    var builder = new Example.Builder();
    LongStream.range(0, Batcher.MAX_FEATURES / 2).forEach(key -> builder.add(0, key, 1));
    List<Example> wide = Collections.nCopies(4, builder.build(1));
    StringBuilder calls = new StringBuilder();

    Batcher.forEachStep(
        wide::forEach, 3, 7, batch -> calls.append(batch.size()), () -> calls.append('|'));

    assertThat(calls).hasToString("21|1||");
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
