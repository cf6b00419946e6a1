package io.ps4j.table.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.ps4j.table.Initializer;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class InitialValuesTest {
  private static final int KEYS = 20_000;
  private static final int DIM = 5;

  static List<Initializer> random() {
    return List.of(
        Initializer.uniform(-1, 1), Initializer.normal(0, 1), Initializer.truncatedNormal(0, 1));
  }

  @Test
  void constantsFillEveryWeight() {
    assertThat(sample(Initializer.zeros())).containsOnly(0);
    assertThat(sample(Initializer.constant(2.5f))).containsOnly(2.5);
  }

  @Test
  void uniformValuesFillTheirRange() {
    double[] values = sample(Initializer.uniform(2, 6));

    assertThat(Arrays.stream(values).min().orElseThrow()).isBetween(2.0, 2.001);
    assertThat(Arrays.stream(values).max().orElseThrow()).isStrictlyBetween(5.999, 6.0);
    assertMoments(values, 4, 4 / Math.sqrt(12));
  }

  @Test
  void uniformNeverRoundsUpToItsEnd() {
    assertThat(sample(Initializer.uniform(1, Math.nextUp(1f)))).containsOnly(1);
    assertThat(sample(Initializer.uniform(3, 3))).containsOnly(3);
  }

  @Test
  void normalValuesHaveTails() {
    double[] values = sample(Initializer.normal(1, 2));

    assertMoments(values, 1, 2);
    assertThat(shareBeyond(values, 1, 4)).isCloseTo(0.0455, within(0.003));
  }

  @Test
  void truncatedValuesAreDrawnAgainAndNotClipped() {
    double[] values = sample(Initializer.truncatedNormal(1, 2));

    assertThat(shareBeyond(values, 1, 4)).isZero();
    assertMoments(values, 1, 2 * 0.8796);
  }

  @ParameterizedTest
  @MethodSource("random")
  void aValueDependsOnSeedKeyAndColumnAlone(Initializer initializer) {
    float[] whole = row(initializer, 1, 7, 0, 10);

    assertThat(row(initializer, 1, 7, 4, 6)).isEqualTo(Arrays.copyOfRange(whole, 4, 10));
    assertThat(row(initializer, 2, 7, 0, 10)).doesNotContain(whole);
    assertThat(row(initializer, 1, 8, 0, 10)).doesNotContain(whole);
    assertThat(row(initializer, 7, 1, 0, 10)).doesNotContain(whole);
    assertThat(row(initializer, 1, 7, 1L << 32, 10)).doesNotContain(whole);
  }

  @ParameterizedTest
  @MethodSource("random")
  void neighbouringKeysAndColumnsAreUncorrelated(Initializer initializer) {
    double[] values = sample(initializer);
    for (int lag : new int[] {1, DIM - 1, DIM, DIM + 1}) {
      double products =
          IntStream.range(lag, values.length).mapToDouble(i -> values[i] * values[i - lag]).sum();
      assertThat(products / values.length).isCloseTo(0, within(0.015));
    }
  }

  /** Routing and every seeded model depend on these bits, so they may never change. */
  @Test
  void theMixerIsSplitMix64() {
    for (long seed : new long[] {0, 1, -1, Long.MIN_VALUE}) {
      assertThat(Hashing.mix(seed + Hashing.GOLDEN_GAMMA))
          .isEqualTo(new SplittableRandom(seed).nextLong());
    }
  }

  @Test
  void aSeedGivesTheSameValuesInEveryRelease() {
    assertThat(random().stream().map(shape -> Arrays.toString(row(shape, 42, -7, 3, 2))))
        .containsExactly(
            "[0.04256077, -0.33069715]", "[-0.7687588, 0.61556226]", "[-0.7687588, 0.61556226]");
  }

  private static float[] row(Initializer initializer, long seed, long key, long from, int count) {
    float[] row = new float[count];
    new InitialValues(initializer, seed).fill(key, from, row, 0, count);
    return row;
  }

  private static double[] sample(Initializer initializer) {
    InitialValues initialValues = new InitialValues(initializer, 1);
    float[] values = new float[KEYS * DIM];
    for (int key = 0; key < KEYS; key++) {
      initialValues.fill(key, 0, values, key * DIM, DIM);
    }
    return IntStream.range(0, values.length).mapToDouble(i -> values[i]).toArray();
  }

  private static void assertMoments(double[] values, double mean, double std) {
    double squares = Arrays.stream(values).map(value -> Math.pow(value - mean, 2)).sum();
    assertThat(Arrays.stream(values).average().orElseThrow()).isCloseTo(mean, within(0.01 * std));
    assertThat(Math.sqrt(squares / values.length)).isCloseTo(std, within(0.01 * std));
  }

  private static double shareBeyond(double[] values, double mean, double distance) {
    return Arrays.stream(values).filter(value -> Math.abs(value - mean) > distance).count()
        / (double) values.length;
  }
}
