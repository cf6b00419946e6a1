package io.ps4j.examples.reader;

import java.util.Arrays;
import java.util.SplittableRandom;

/** What a pass over a file learns of the numbers in one column, in bounded memory. */
final class NumberProfile {
  private static final int SAMPLE_SIZE = 4096;

  private final DistinctCounter distinct = new DistinctCounter();
  // The bins are a property of the file, so they do not follow the seed of a run.
  private final SplittableRandom random = new SplittableRandom(0);
  private double[] sample = new double[4];
  private long count;
  private boolean whole = true;
  private boolean countsUp = true;
  private double last;

  void add(double number) {
    distinct.add(Cells.identity(number));
    whole &= number == Math.rint(number);
    countsUp &= count == 0 || number == last + 1;
    last = number;
    long slot = count < SAMPLE_SIZE ? count : random.nextLong(count + 1);
    if (slot < SAMPLE_SIZE) {
      if (slot == sample.length) {
        sample = Arrays.copyOf(sample, 2 * sample.length);
      }
      sample[(int) slot] = number;
    }
    count++;
  }

  long count() {
    return count;
  }

  double distinct() {
    return distinct.count();
  }

  /** Tells whether each number is 1 more than the one before. */
  boolean countsUp() {
    return whole && countsUp;
  }

  boolean allWhole() {
    return whole;
  }

  /** Returns an even sample of the whole column, in ascending order. */
  double[] sortedSample() {
    double[] sorted = Arrays.copyOf(sample, (int) Math.min(count, SAMPLE_SIZE));
    Arrays.sort(sorted);
    return sorted;
  }
}
