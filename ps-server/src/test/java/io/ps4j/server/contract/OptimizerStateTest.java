package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.server.LocalCluster;
import io.ps4j.table.Optimizer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a new rate, a set and a clear do to a table in training. */
class OptimizerStateTest {
  private static final Optimizer MOMENTUM = Optimizer.sgd(1).withMomentum(0.5f);

  @AutoClose private static final LocalCluster CLUSTER = LocalCluster.start(2);
  @AutoClose private static final PsClient PS = PsClient.connect(CLUSTER.servers());

  @ParameterizedTest
  @EnumSource
  void newRateAppliesToEveryWorkerAndKeepsTheMomentum(Weights.Kind kind) {
    Weights weights = Weights.of(PS, kind, "rate", 3, MOMENTUM);
    weights.push(8, 8, 8);

    weights.table().setLearningRate(0.25f);
    try (PsClient other = PsClient.connect(CLUSTER.servers())) {
      // The spec with the first rate still opens the table.
      Weights.of(other, kind, "rate", 3, MOMENTUM).push(4, 4, 4);
    }

    assertThat(weights.pull()).containsOnly(-8 - 0.25f * (4 + 4));
    assertThat(weights.table().stats().learningRate()).isEqualTo(0.25f);
  }

  @Test
  void newRateReachesEveryShardAndNoOtherTable() {
    SparseTable changed = PS.sparseTable(sparse("changed").build());
    SparseTable untouched = PS.sparseTable(sparse("untouched").build());
    long[] keys = keysBelow(200);

    changed.setLearningRateAsync(0.5f).join();
    changed.push(keys, rowsOf(filled(200, 1)));
    untouched.push(keys, rowsOf(filled(200, 1)));

    assertThat(changed.pull(keys)).containsOnly(-0.5f);
    assertThat(untouched.pull(keys)).containsOnly(-1);
  }

  @ParameterizedTest
  @ValueSource(floats = {-1, Float.NaN, Float.POSITIVE_INFINITY})
  void impossibleRateIsRefusedAndTheOldOneStays(float rate) {
    SparseTable table = PS.sparseTable(sparse("steady").build());

    assertThatIllegalArgumentException()
        .isThrownBy(() -> table.setLearningRate(rate))
        .withMessageContainingAll("steady", String.valueOf(rate));
    assertThat(table.stats().learningRate()).isEqualTo(1);
  }

  @ParameterizedTest
  @EnumSource
  void setKeepsOptimizerState(Weights.Kind kind) {
    Weights weights = Weights.of(PS, kind, "set", 3, Optimizer.adagrad(1));
    weights.push(3, 3, 3);

    weights.set(10, 10, 10);
    weights.push(4, 4, 4);

    assertArrayEquals(filled(3, 10 - 4 / 5f), weights.pull(), 1e-6f);
  }

  @ParameterizedTest
  @EnumSource
  void clearForgetsOptimizerStateAndKeepsTheRate(Weights.Kind kind) {
    Weights weights = Weights.of(PS, kind, "clear", 3, MOMENTUM);
    weights.push(8, 8, 8);
    weights.table().setLearningRate(0.25f);

    weights.table().clear();
    weights.push(4, 4, 4);

    assertThat(weights.pull()).containsOnly(-1);
  }
}
