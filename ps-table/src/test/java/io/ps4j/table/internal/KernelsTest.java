package io.ps4j.table.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.ps4j.table.Optimizer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class KernelsTest {
  private static final int MARGIN = 3;
  private static final float[] EXTREMES = {
    0f, -0f, Float.MIN_VALUE, Float.MIN_NORMAL, 1e-30f, 1e19f, 1e30f, Float.MAX_VALUE
  };

  static List<Optimizer> optimizers() {
    float max = Float.MAX_VALUE;
    return List.of(
        Optimizer.sum(),
        Optimizer.sgd(0.1f),
        Optimizer.sgd(0).withWeightDecay(max),
        Optimizer.sgd(0.1f).withMomentum(0.9f).withWeightDecay(0.01f),
        Optimizer.sgd(max).withMomentum(max).withNesterov(true),
        Optimizer.adagrad(0.1f),
        Optimizer.adagrad(max).withInitialAccumulator(max).withEpsilon(max).withWeightDecay(max),
        Optimizer.rmsprop(0.1f),
        Optimizer.rmsprop(max).withAlpha(0).withEpsilon(Float.MIN_NORMAL),
        Optimizer.rmsprop(0.1f).withMomentum(0.9f).withWeightDecay(0.01f),
        Optimizer.rmsprop(0).withMomentum(max).withEpsilon(Float.MIN_NORMAL),
        Optimizer.adam(0.1f).withWeightDecay(0.01f),
        Optimizer.adam(max).withBetas(0.9999999f, 0.9999999f).withEpsilon(max),
        Optimizer.adamW(0.1f),
        Optimizer.adamW(max).withWeightDecay(max).withBetas(0, 0),
        Optimizer.ftrl(0.1f).withL1(0.5f).withL2(0.1f).withFtrlBeta(1),
        Optimizer.ftrl(Float.MIN_NORMAL).withInitialAccumulator(0),
        Optimizer.ftrl(max).withInitialAccumulator(0).withL2(max));
  }

  @Test
  void theVectorKernelsAreChosenWhereTheModuleIsLoaded() {
    assertThat(Kernels.best().name()).isEqualTo("vector");
  }

  @ParameterizedTest
  @MethodSource("optimizers")
  void vectorAndPlainKernelsGiveTheSameFiniteBits(Optimizer optimizer) {
    Random random = new Random(1);
    for (int width : new int[] {1, 3, 7, 8, 9, 16, 17, 31, 64, 100}) {
      compare(optimizer, width, 40, false, random);
      compare(optimizer, width, 40, true, random);
    }
  }

  /** Only hot code uses vector instructions; until then the JVM runs the API as Java loops. */
  @ParameterizedTest
  @MethodSource("optimizers")
  void theyStillDoOnceCompiled(Optimizer optimizer) {
    Random random = new Random(2);
    for (int row = 0; row < 600; row++) {
      compare(optimizer, 19, 30, row % 2 == 0, random);
    }
  }

  @ParameterizedTest
  @MethodSource("optimizers")
  void aBatchGetsTheBitsOfItsRowsInTurn(Optimizer optimizer) {
    Random random = new Random(3);
    Updater plain = new Updater(optimizer, Kernels.plain());
    Updater vector = new Updater(optimizer, Kernels.vector().orElseThrow());
    int count = 50;
    RowBatch batch = new RowBatch();
    batch.reserve(count, 0);
    for (int width : new int[] {8, 16, 48}) {
      int floats = plain.rowFloats(width);
      float[] expected = draw(count * floats, false, random);
      batch.values = draw(count * width, false, random);
      for (int i = 0; i < count; i++) {
        plain.resetState(expected, i * floats, width);
        batch.rows[i] = random.nextInt(count + 5) - 5; // some are absent, and some repeat
        batch.offsets[i] = batch.rows[i] * floats;
        batch.places[i] = count - 1 - i;
        batch.values[random.nextInt(count * width)] = draw(1, true, random)[0];
      }
      float[] actual = expected.clone();

      plain.stepAll(new float[][] {expected}, width, batch, 0, count);
      vector.stepAll(new float[][] {actual}, width, batch, 0, count);

      assertThat(Arrays.mismatch(actual, expected)).isEqualTo(-1);
    }
  }

  @Test
  void findsTheFirstValueThatIsNotFinite() {
    for (float bad : new float[] {Float.NaN, Float.POSITIVE_INFINITY, Float.NEGATIVE_INFINITY}) {
      for (int at = 1; at < 49; at++) {
        float[] values = new float[50];
        values[0] = bad;
        values[at] = bad;
        values[49] = bad;
        assertThat(Floats.firstNonFinite(values, 1, 49)).isEqualTo(at);
        assertThat(Floats.firstNonFinite(values, 1, at)).isEqualTo(-1);
        assertThat(Float.isFinite(Kernels.plain().sumOfMagnitudes(values, 1, 49))).isFalse();
      }
    }
  }

  @Test
  void thePlainCheckSeesEachPartOfALongRangeAndForgetsTheLast() {
    float[] values = new float[10_000];
    for (int at = 1; at < values.length; at += 331) {
      values[at] = Float.NaN;
      assertThat(Kernels.plain().sumOfMagnitudes(values, 1, values.length)).isNaN();
      values[at] = -2;
      assertThat(Kernels.plain().sumOfMagnitudes(values, 1, values.length)).isEqualTo(2);
      values[at] = 0;
    }
  }

  @Test
  void largeValuesAreFiniteButNotSafelySummable() {
    float[] values = new float[40];
    Arrays.fill(values, Float.MAX_VALUE);

    assertThat(Floats.safelySummable(values, 0, 40)).isFalse();
    assertThat(Floats.firstNonFinite(values, 0, 40)).isEqualTo(-1);
  }

  private static void compare(
      Optimizer optimizer, int width, int steps, boolean extreme, Random random) {
    Updater plain = new Updater(optimizer, Kernels.plain());
    Updater vector = new Updater(optimizer, Kernels.vector().orElseThrow());
    float[] expected = draw(plain.rowFloats(width) + 2 * MARGIN, extreme, random);
    plain.resetState(expected, MARGIN, width);
    float[] before = expected.clone();
    float[] actual = expected.clone();
    for (int step = 0; step < steps; step++) {
      float[] gradients = draw(width + 1, extreme, random);
      plain.step(expected, MARGIN, width, gradients, 1);
      vector.step(actual, MARGIN, width, gradients, 1);
      // Arrays.equals compares bits, so it tells -0 from 0.
      if (!Arrays.equals(actual, expected)) {
        assertThat(Arrays.toString(actual)).isEqualTo(Arrays.toString(expected));
      }
    }
    assertThat(IntStream.range(0, actual.length).filter(i -> !Float.isFinite(actual[i]))).isEmpty();
    assertThat(actual)
        .startsWith(Arrays.copyOf(before, MARGIN))
        .endsWith(Arrays.copyOfRange(before, before.length - MARGIN, before.length));
  }

  private static float[] draw(int count, boolean extreme, Random random) {
    float[] values = new float[count];
    for (int i = 0; i < count; i++) {
      values[i] =
          extreme && random.nextInt(3) > 0
              ? EXTREMES[random.nextInt(EXTREMES.length)] * (random.nextBoolean() ? 1 : -1)
              : 4 * random.nextFloat() - 2;
    }
    return values;
  }
}
