package io.ps4j.examples.reader;

import io.ps4j.examples.data.Example;
import io.ps4j.examples.data.Keys;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Turns the numbers of one column into features that do not depend on its unit.
 *
 * <p>A number may be a measurement, a code or an identifier, and a file does not say which. So it
 * gives up to three features, and training finds out which matter: its standard score, for a trend;
 * its quantile bin, for any other shape; and the value itself, where whole numbers recur.
 */
final class NumberEncoder {
  private static final int MAX_BINS = 64;
  private static final int MIN_MEAN_REPEATS = 5;
  private static final double TRIMMED_SHARE = 0.01;
  private static final double MAX_SCORE = 4;

  /** A smaller value learns more slowly, so bins fit less of the noise around a straight trend. */
  private static final float BIN_BESIDE_TREND = 0.4f;

  private final long trendKey;
  private final long binGroup;
  private final long valueGroup;
  private final double[] binEnds;
  private final double mean;
  private final double deviation;
  private final boolean usesBin;
  private final boolean usesValue;

  NumberEncoder(long column, NumberProfile profile) {
    trendKey = Keys.of(column, 1);
    binGroup = Keys.of(column, 2);
    valueGroup = Keys.of(column, 3);
    double[] sorted = profile.sortedSample();
    int bins = (int) Math.min(MAX_BINS, Math.max(2, StrictMath.cbrt((double) profile.count()) / 2));
    binEnds =
        IntStream.range(1, bins)
            .mapToDouble(i -> sorted[i * sorted.length / bins])
            .distinct()
            .toArray();
    usesBin = profile.distinct() > bins;
    usesValue =
        !usesBin
            || (profile.allWhole() && profile.count() >= MIN_MEAN_REPEATS * profile.distinct());

    // Outliers would otherwise squeeze every other score to nothing.
    int trimmed = (int) (TRIMMED_SHARE * sorted.length);
    double[] middle = Arrays.copyOfRange(sorted, trimmed, sorted.length - trimmed);
    double average = Arrays.stream(middle).average().orElse(0);
    double variance =
        Arrays.stream(middle).map(x -> (x - average) * (x - average)).average().orElse(0);
    mean = average;
    deviation =
        profile.distinct() > 2 && middle[0] < middle[middle.length - 1] ? Math.sqrt(variance) : 0;
  }

  void encode(double number, int field, Example.Builder example) {
    if (deviation > 0) {
      double score = Math.max(-MAX_SCORE, Math.min(MAX_SCORE, (number - mean) / deviation));
      example.add(field, trendKey, (float) score);
    }
    if (usesBin) {
      example.add(field, Keys.of(binGroup, bin(number)), deviation > 0 ? BIN_BESIDE_TREND : 1);
    }
    if (usesValue) {
      example.add(field, Keys.of(valueGroup, Cells.identity(number)), 1);
    }
  }

  private int bin(double number) {
    int found = Arrays.binarySearch(binEnds, number + 0.0);
    return found >= 0 ? found : -found - 1;
  }
}
