package io.ps4j.examples.train;

import io.ps4j.examples.data.DataException;
import io.ps4j.examples.data.Dataset;
import io.ps4j.examples.data.Example;
import io.ps4j.examples.data.Task;
import java.util.List;
import java.util.SplittableRandom;

/**
 * A data set dealt into training, validation and test examples, each class in proportion. Workers
 * with the same seed hold out the same examples, and each gets a share of all three parts.
 */
final class Split implements AutoCloseable {
  private static final double TEST_SHARE = 0.2;
  private static final double VALIDATION_SHARE = 0.1;
  private static final long MAX_VALIDATION = 100_000;

  /** With fewer examples in all, or of one class, a validation loss is mostly noise. */
  private static final long MIN_VALIDATION = 20;

  private static final long MIN_VALIDATION_OF_A_CLASS = 3;

  final Shares training;
  final Shares validation;
  final Shares test;
  final Summary summary = new Summary();

  /** What remains to be dealt of one class. */
  private static final class Quota {
    long left;
    long forTest;
    long forValidation;
  }

  /** Keeps the shares of {@code ranks}, each with a buffer of its own. */
  Split(int workers, List<Integer> ranks, long bufferBytes) {
    training = new Shares(workers, ranks, bufferBytes);
    validation = new Shares(workers, ranks, bufferBytes);
    test = new Shares(workers, ranks, bufferBytes);
  }

  /** Reads all of the data, so that any fault in it shows before training starts. */
  void deal(Dataset data, TrainOptions options, Progress progress) {
    if (data.test() != null) {
      data.test().forEach(example -> test.add(example, classOf(example, data.task())));
    }
    Quota[] quotas = quotas(data, options.epochs() == null);
    SplittableRandom random = new SplittableRandom(options.seed());
    data.training()
        .forEach(
            example -> {
              int itsClass = classOf(example, data.task());
              Quota quota = quotas[itsClass];
              if (quota.left == 0) {
                throw new DataException(data.name(), "the file changed while it was being read");
              }
              long draw = random.nextLong(quota.left--);
              if (draw < quota.forTest) {
                quota.forTest--;
                test.add(example, itsClass);
                return;
              }
              summary.add(example);
              if (draw < quota.forTest + quota.forValidation) {
                quota.forValidation--;
                validation.add(example, itsClass);
              } else {
                training.add(example, itsClass);
              }
            });
    if (training.size() == 0) {
      throw new DataException(data.name(), "too few rows to train on");
    }
    if (data.test() == null) {
      progress.note("no test file: " + test.size() + " rows, a fifth, are held out");
    }
  }

  @Override
  public void close() {
    training.close();
    validation.close();
    test.close();
  }

  private static int classOf(Example example, Task task) {
    return task == Task.RATING ? 0 : (int) example.label();
  }

  private static Quota[] quotas(Dataset data, boolean validate) {
    long[] sizes =
        data.task() == Task.RATING
            ? new long[] {data.size()}
            : new long[] {data.size() - data.positives(), data.positives()};
    double validationShare = Math.min(VALIDATION_SHARE, MAX_VALIDATION / (double) data.size());
    Quota[] quotas = new Quota[sizes.length];
    long validationSize = 0;
    boolean enoughOfEachClass = true;
    for (int i = 0; i < sizes.length; i++) {
      Quota quota = new Quota();
      quota.left = sizes[i];
      if (data.test() == null) {
        if (sizes[i] < 2) {
          throw new DataException(
              data.name(),
              "too few rows%s to hold one out for testing; give --test"
                  .formatted(sizes.length > 1 ? " of a class" : ""));
        }
        quota.forTest = Math.max(1, Math.round(TEST_SHARE * (double) sizes[i]));
      }
      quota.forValidation = Math.round(validationShare * (double) (sizes[i] - quota.forTest));
      validationSize += quota.forValidation;
      enoughOfEachClass &= quota.forValidation >= MIN_VALIDATION_OF_A_CLASS;
      quotas[i] = quota;
    }
    if (!validate || !enoughOfEachClass || validationSize < MIN_VALIDATION) {
      for (Quota quota : quotas) {
        quota.forValidation = 0;
      }
    }
    return quotas;
  }
}
