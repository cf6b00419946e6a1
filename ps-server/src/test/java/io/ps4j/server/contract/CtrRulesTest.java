package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.affine;
import static io.ps4j.server.contract.Fixtures.counting;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.gaussians;
import static io.ps4j.server.contract.StoredRows.leftOutBy;
import static io.ps4j.server.contract.StoredRows.statesOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.server.LocalCluster;
import io.ps4j.table.Ctr;
import io.ps4j.table.CtrRule;
import io.ps4j.table.SparseSpec;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Paddle's five update rules, on an embedding of ten weights. */
class CtrRulesTest {
  private static final int WIDTH = 10;

  /** Five statistics and the first weight, whose rule here has no state. */
  private static final int HEAD = 6;

  private static final long[] KEY = {1};
  private static final float[] TENTHS = affine(counting(1, WIDTH), -0.1f, 0);

  @AutoClose private static final LocalCluster CLUSTER = LocalCluster.start(1, s -> s.shards(1));
  @AutoClose private static final PsClient PS = PsClient.connect(CLUSTER.servers());

  private SparseTable table;

  @Test
  void naiveGivesPaddlesNumbers() {
    start(ctr(CtrRule.naive(0.1f)));
    assertWithinFourUlps(step(1, counting(1, WIDTH)), TENTHS);
  }

  @Test
  void adagradGivesPaddlesNumbers() {
    start(ctr(CtrRule.adagrad(0.1f).withInitialG2Sum(0.2f)));
    float[] expected = Arrays.copyOf(TENTHS, WIDTH + 1);
    expected[WIDTH] = 38.5f;
    assertWithinFourUlps(step(1, counting(1, WIDTH)), expected);
  }

  @Test
  @SuppressWarnings("FloatingPointLiteralPrecision") // as Paddle's test has them
  void adamGivesPaddlesNumbers() {
    start(ctr(CtrRule.adam(0.1f)));
    float[] expected = {
      -0.0999999642f, -0.099999994f, -0.099999994f, -0.099999994f, -0.099999994f,
      -0.099999994f, -0.099999994f, -0.100000001f, -0.100000009f, -0.100000001f,
      0.100000024f, 0.200000048f, 0.300000072f, 0.400000095f, 0.500000119f,
      0.600000143f, 0.700000167f, 0.800000191f, 0.900000215f, 1.00000024f,
      0.000999987125f, 0.0039999485f, 0.00899988413f, 0.015999794f, 0.0249996781f,
      0.0359995365f, 0.0489993691f, 0.063999176f, 0.0809989572f, 0.0999987125f,
      0.809999943f, 0.998001039f
    };
    assertWithinFourUlps(step(1, counting(1, WIDTH)), expected);
  }

  @ParameterizedTest
  @CsvSource({
    "naive, true",
    "adagrad, true",
    "adagrad, false",
    "stdAdagrad, true",
    "adam, true",
    "sharedAdam, true"
  })
  void manyStepsFollowTheFormula(String rule, boolean showScale) {
    start(
        ctr(CtrRule.of(rule, Map.of("rate", 0.1f)).withBounds(-0.25f, 0.3f))
            .withShowScale(showScale));
    var random = new Random(1);
    var formula = new Formula(rule);
    for (int step = 0; step < 20; step++) {
      int shows = step % 4;
      float[] gradients = gaussians(random, WIDTH);
      formula.step(gradients, showScale && shows > 0 ? shows : 1);

      assertThat(Arrays.copyOf(step(shows, gradients), WIDTH))
          .containsExactly(formula.weights, within(1e-5f));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"naive", "adagrad", "stdAdagrad", "adam", "sharedAdam"})
  void hugeGradientsLeaveARowThatCanBeTrainedOn(String rule) {
    start(ctr(CtrRule.of(rule, Map.of())));

    for (float shows : new float[] {Float.MIN_VALUE, Float.MAX_VALUE, Float.MAX_VALUE, 0}) {
      step(shows, filled(WIDTH, -Float.MAX_VALUE));
    }

    float[] row = statesOf(table).get(1L);
    table.setWithState(KEY, row); // which refuses what is not finite, or not sound
    assertThat(row[HEAD]).isPositive().isLessThanOrEqualTo(10);
  }

  @Test
  void aNewLearningRateKeepsTheRatioOfTheTwoRules() {
    start(ctr(CtrRule.naive(0.5f)));

    table.setLearningRate(4);

    assertThat(step(1, filled(WIDTH, 1))).containsOnly(-2);
    assertThat(table.stats().learningRate()).isEqualTo(4);
  }

  @Test
  void randomWeightsStartWithinTheBounds() {
    CtrRule rule = CtrRule.naive(0).withInitialRange(5).withBounds(-1e-3f, 1e-3f);
    Ctr ctr =
        Ctr.of(rule, rule)
            .withZeroInit(false)
            .withEmbeddingThreshold(0)
            .withStatisticsInPull(false);
    SparseTable random = PS.sparseTable(SparseSpec.builder("random", 20).ctr(ctr).build());

    leftOutBy(random, KEY);

    assertThat(random.pull(KEY)).containsOnly(-1e-3f, 1e-3f);
  }

  private static Ctr ctr(CtrRule embeddingRule) {
    return Ctr.of(CtrRule.naive(1), embeddingRule.withInitialRange(0)).withEmbeddingThreshold(0);
  }

  /** Makes the row, with an embedding of zeros. */
  private void start(Ctr ctr) {
    PS.dropTable("t");
    table = PS.sparseTable(SparseSpec.builder("t", 1 + WIDTH).ctr(ctr).build());
    step(1, new float[WIDTH]);
  }

  /** Returns the embedding and its state. */
  private float[] step(float shows, float[] gradients) {
    float[] push = Arrays.copyOf(new float[] {0, shows}, 4 + WIDTH);
    System.arraycopy(gradients, 0, push, 4, WIDTH);
    table.push(KEY, push);
    float[] row = statesOf(table).get(1L);
    return Arrays.copyOfRange(row, HEAD, row.length - 1);
  }

  private static void assertWithinFourUlps(float[] actual, float[] expected) {
    assertThat(actual).hasSameSizeAs(expected);
    for (int i = 0; i < expected.length; i++) {
      assertThat(actual[i]).isCloseTo(expected[i], within(4 * Math.ulp(expected[i])));
    }
  }

  /** Keeps state for each weight. A rule that shares it sets all of it to the mean. */
  private static final class Formula {
    final float[] weights = new float[WIDTH];
    private final double[] means = new double[WIDTH];
    private final double[] squares = new double[WIDTH];
    private final String rule;
    private int steps;

    Formula(String rule) {
      this.rule = rule;
    }

    void step(float[] gradients, double scale) {
      steps++;
      for (int i = 0; i < WIDTH; i++) {
        double direction =
            switch (rule) {
              case "naive" -> gradients[i];
              case "adagrad", "stdAdagrad" -> adagrad(i, gradients[i] / scale);
              default -> adam(i, gradients[i]);
            };
        weights[i] = (float) Math.max(-0.25, Math.min(0.3, weights[i] - 0.1 * direction));
      }
      if (rule.equals("adagrad") || rule.equals("sharedAdam")) {
        Arrays.fill(means, Arrays.stream(means).sum() / WIDTH);
        Arrays.fill(squares, Arrays.stream(squares).sum() / WIDTH);
      }
    }

    private double adagrad(int i, double gradient) {
      double direction = gradient * Math.sqrt(3 / (3 + squares[i]));
      squares[i] += gradient * gradient;
      return direction;
    }

    private double adam(int i, double gradient) {
      means[i] = 0.9 * means[i] + 0.1 * gradient;
      squares[i] = 0.999 * squares[i] + 0.001 * gradient * gradient;
      double correction = Math.sqrt(1 - Math.pow(0.999, steps)) / (1 - Math.pow(0.9, steps));
      return correction * means[i] / (Math.sqrt(squares[i]) + 1e-8);
    }
  }
}
