package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.gaussians;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.server.LocalCluster;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** FTRL follows Algorithm 1 of McMahan et al., "Ad Click Prediction" (2013). */
class FtrlTest {
  private static final int LENGTH = 21;
  private static final float TOLERANCE = 2e-6f;

  @AutoClose private final LocalCluster cluster = LocalCluster.start(2);
  @AutoClose private final PsClient ps = PsClient.connect(cluster.servers());

  /** The paper's symbols, for one weight and in double precision. */
  private static final class Coordinate {
    private double z;
    private double n;
    private double w;

    Coordinate(double initialN) {
      n = initialN;
    }

    float step(double g, double alpha, double beta, double lambda1, double lambda2) {
      double sigma = (Math.sqrt(n + g * g) - Math.sqrt(n)) / alpha;
      z += g - sigma * w;
      n += g * g;
      w =
          Math.abs(z) <= lambda1
              ? 0
              : -(z - Math.signum(z) * lambda1) / ((beta + Math.sqrt(n)) / alpha + lambda2);
      return (float) w;
    }
  }

  @ParameterizedTest
  @EnumSource
  void defaultsAreTensorFlows(Weights.Kind kind) {
    Weights weights = Weights.of(ps, kind, "ftrl", LENGTH, Optimizer.ftrl(0.1f));

    assertThat(train(weights, 0.1, 0.1, 0, 0, 0)).doesNotContain(0f);
  }

  @ParameterizedTest
  @EnumSource
  void l1HoldsSomeWeightsAtZero(Weights.Kind kind) {
    Optimizer optimizer =
        Optimizer.ftrl(0.2f).withInitialAccumulator(0).withFtrlBeta(1).withL1(2).withL2(0.25f);
    Weights weights = Weights.of(ps, kind, "ftrl", LENGTH, optimizer);

    // TensorFlow's L2 strength is half the paper's.
    float[] trained = train(weights, 0, 0.2, 1, 2, 0.5);

    assertThat(IntStream.range(0, LENGTH).filter(i -> trained[i] == 0).count())
        .isBetween(1L, LENGTH - 1L);
  }

  private static float[] train(
      Weights weights, double initialN, double alpha, double beta, double lambda1, double lambda2) {
    List<Coordinate> model = Stream.generate(() -> new Coordinate(initialN)).limit(LENGTH).toList();
    Random random = new Random(2013);
    float[] expected = new float[LENGTH];
    for (int step = 0; step < 12; step++) {
      float[] gradients = gaussians(random, LENGTH);
      weights.push(gradients);
      for (int i = 0; i < LENGTH; i++) {
        expected[i] = model.get(i).step(gradients[i], alpha, beta, lambda1, lambda2);
      }
      assertArrayEquals(expected, weights.pull(), TOLERANCE, "step " + step);
    }
    return weights.pull();
  }

  @Test
  void gradientsWhoseSquaresUnderflowMoveAWeightOnlyALittle() {
    try (LocalCluster own = LocalCluster.start(1);
        PsClient client = PsClient.connect(own.servers())) {
      Optimizer ftrl = Optimizer.ftrl(1).withInitialAccumulator(0);
      SparseTable table = client.sparseTable(SparseSpec.builder("tiny", 1).optimizer(ftrl).build());
      table.push(new long[] {1}, new float[] {1e-30f});
      assertThat(table.pull(new long[] {1})[0]).isBetween(-1e-6f, 0f);
    }
  }
}
