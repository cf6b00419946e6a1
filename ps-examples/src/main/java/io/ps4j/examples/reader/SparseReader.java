package io.ps4j.examples.reader;

import io.ps4j.examples.data.Dataset;
import io.ps4j.examples.data.Example;
import io.ps4j.examples.data.Examples;
import io.ps4j.examples.data.Keys;
import io.ps4j.examples.data.Task;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads LIBSVM and libffm files. A common feature whose value varies is really a column of numbers,
 * and is encoded as one. The others keep their values, with large ones damped. So do all features
 * of a file whose numbers lie mostly in rare ones: those are weights of words, on one scale.
 */
final class SparseReader {
  /** Common features show up early, so the first so many to hold a number include them. */
  private static final int MAX_PROFILES = 512;

  private static final double COMMON_SHARE = 0.1;

  private final SparseFile training;
  private final Labels labels;
  private final Map<Long, NumberEncoder> encoders = new HashMap<>();

  /** Reads the training file once, to check it and to learn its labels and scales. */
  SparseReader(SparseFile training, ReadOptions options, Consumer<String> notes) {
    this.training = training;
    ValueCounts labelCounts = new ValueCounts();
    Map<Long, NumberProfile> profiles = new HashMap<>();
    long[] numbers = {0};
    training.visit(
        new SparseFile.Visitor() {
          @Override
          public void feature(int field, long index, double value) {
            long key = key(field, index);
            numbers[0] += value == 1 ? 0 : 1;
            NumberProfile profile = profiles.get(key);
            if (profile == null && value != 1 && profiles.size() < MAX_PROFILES) {
              profile = new NumberProfile();
              profiles.put(key, profile);
            }
            if (profile != null) {
              profile.add(value);
            }
          }

          @Override
          public void endOfLine(long line, String label) {
            labelCounts.add(Labels.identity(label), label, line);
          }
        });
    labels = Labels.of(training.file(), "the first column", labelCounts, options.positive());
    profiles
        .values()
        .removeIf(
            profile -> profile.count() < COMMON_SHARE * labels.size() || profile.distinct() < 2);
    if (2 * profiles.values().stream().mapToLong(NumberProfile::count).sum() >= numbers[0]) {
      profiles.forEach((key, profile) -> encoders.put(key, new NumberEncoder(key, profile)));
    }
    notes.accept(
        "%s: %s; %s".formatted(training.file().name(), training.format(), labels.describe()));
  }

  Dataset dataset(@Nullable SparseFile test) {
    return new Dataset(
        training.file().name(),
        Task.CLASSIFICATION,
        labels.size(),
        labels.positives(),
        examples(training),
        test == null ? null : examples(test));
  }

  private Examples examples(SparseFile source) {
    return action -> {
      Example.Builder example = new Example.Builder();
      Labels.Pass pass = labels.startPass(source.file());
      source.visit(
          new SparseFile.Visitor() {
            @Override
            public void feature(int field, long index, double value) {
              long key = key(field, index);
              NumberEncoder encoder = encoders.get(key);
              if (encoder == null) {
                example.add(field, key, damp(value));
              } else {
                encoder.encode(value, field, example);
              }
            }

            @Override
            public void endOfLine(long line, String label) {
              action.accept(example.addBias().build(pass.read(line, label)));
            }
          });
      pass.finish();
    };
  }

  /** Some libffm files count their indices afresh in each field. */
  private static long key(int field, long index) {
    return Keys.of(field, index);
  }

  private static float damp(double value) {
    double size = Math.abs(value);
    return (float) (size <= 1 ? value : Math.copySign(1 + StrictMath.log10(size), value));
  }
}
