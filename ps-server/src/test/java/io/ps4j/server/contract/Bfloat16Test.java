package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.dense;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.gaussians;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.weightsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.ps4j.client.DenseTable;
import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.server.LocalCluster;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.WeightType;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class Bfloat16Test {
  /** The distance between neighbours from 1 to 2. */
  private static final float STEP = 0x1p-7f;

  @AutoClose private static final LocalCluster CLUSTER = LocalCluster.start(1);
  @AutoClose private static final PsClient PS = PsClient.connect(CLUSTER.servers());

  @Test
  void weightsTakeHalfTheMemory() {
    SparseTable floats = PS.sparseTable(SparseSpec.builder("floats", 512).build());
    SparseTable halves = PS.sparseTable(half("halves", 512).build());
    floats.pull(keysBelow(2048));
    halves.pull(keysBelow(2048));
    DenseTable vector =
        PS.denseTable(dense("vector", 1 << 16).weightType(WeightType.BFLOAT16).build());

    assertThat((double) halves.stats().bytes() / (double) floats.stats().bytes())
        .isBetween(0.5, 0.56);
    assertThat(vector.stats().bytes()).isBetween(2L << 16, (2L << 16) + 1000);
  }

  @Test
  void aSetRoundsToTheNearestWithTiesToEvenAndNeverOverflows() {
    SparseTable table = PS.sparseTable(half("nearest", 7).build());
    long[] key = {1};
    float[] given = {
      1 + STEP / 2, 1 + 3 * STEP / 2, -1 - STEP * 0.6f, -0f, 0x1p-133f, 0, Float.MAX_VALUE
    };

    table.set(key, given);

    assertThat(table.pull(key))
        .isEqualTo(new float[] {1, 1 + 2 * STEP, -1 - STEP, -0f, 0x1p-133f, 0, 0x1.fep127f});
    table.push(key, filled(7, Float.MAX_VALUE));
    assertThat(table.pull(key)[6]).isEqualTo(0x1.fep127f);
  }

  @Test
  void anUnseenKeyReadsAsItsRowWillStart() {
    SparseTable table =
        PS.sparseTable(half("unseen", 3).initializer(Initializer.normal(0, 1)).build());

    assertThat(table.lookup(keysBelow(50))).isEqualTo(table.pull(keysBelow(50)));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, -1})
  void stepsFarBelowTheLastBitCountOnAverage(int sign) {
    var start = Initializer.constant(sign);
    SparseTable rows = PS.sparseTable(half("rows" + sign, 5).initializer(start).build());
    DenseTable vector =
        PS.denseTable(
            DenseSpec.builder("vector" + sign, 5000)
                .initializer(start)
                .weightType(WeightType.BFLOAT16)
                .build());

    for (int step = 0; step < 64; step++) {
      rows.push(keysBelow(1000), filled(5000, sign * STEP / 16));
      vector.push(filled(5000, sign * STEP / 16));
    }

    for (float[] weights : List.of(rows.pull(keysBelow(1000)), weightsOf(vector))) {
      double[] moves =
          IntStream.range(0, 5000).mapToDouble(i -> (sign * weights[i] - 1) / STEP).toArray();
      // Independent draws make the moves binomial, with mean 4 and variance 3.75.
      assertThat(Arrays.stream(moves).sum() / 5000).isCloseTo(4, within(0.1));
      assertThat(Arrays.stream(moves).map(move -> (move - 4) * (move - 4)).sum() / 5000)
          .isCloseTo(3.75, within(0.3));
    }
  }

  @Test
  void anyNumberOfServersGivesTheSameBits() {
    try (LocalCluster three = LocalCluster.start(3);
        PsClient other = PsClient.builder(three.servers()).chunkBytes(1000).build()) {
      assertThat(train(other)).containsExactlyElementsOf(train(PS));
    }
  }

  private static List<float[]> train(PsClient ps) {
    SparseTable rows = ps.sparseTable(half("same", 7).optimizer(Optimizer.adam(0.01f)).build());
    DenseTable vector =
        ps.denseTable(
            DenseSpec.builder("sameVector", 20_003)
                .initializer(Initializer.uniform(-1, 1))
                .optimizer(Optimizer.adagrad(0.01f))
                .weightType(WeightType.BFLOAT16)
                .build());
    var random = new Random(1);
    for (int step = 0; step < 5; step++) {
      rows.push(random.longs(300, 0, 200).toArray(), gaussians(random, 2100));
      vector.push(gaussians(random, 20_003));
    }
    return List.of(rows.pull(keysBelow(200)), weightsOf(vector));
  }

  private static SparseSpec.Builder half(String name, int dim) {
    return SparseSpec.builder(name, dim).weightType(WeightType.BFLOAT16);
  }
}
