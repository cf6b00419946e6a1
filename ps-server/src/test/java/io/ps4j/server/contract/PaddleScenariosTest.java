package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.affine;
import static io.ps4j.server.contract.Fixtures.counting;
import static io.ps4j.server.contract.Fixtures.dense;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.inParallel;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.weightsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.ps4j.client.DenseTable;
import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.server.LocalCluster;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import java.util.Arrays;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** PaddlePaddle's unit tests of its parameter server, run through the client. */
class PaddleScenariosTest {
  @AutoClose private final LocalCluster cluster = LocalCluster.start(1);
  @AutoClose private final PsClient ps = PsClient.connect(cluster.servers());

  /** brpc_service_dense_sgd_test. */
  @Test
  void denseServiceTakesParamsThenAGradientThenStops() throws InterruptedException {
    DenseTable table = ps.denseTable(dense("w", 100).initializer(Initializer.constant(1)).build());
    assertThat(weightsOf(table)).containsOnly(1);

    table.set(counting(0, 100));
    assertArrayEquals(counting(0, 100), weightsOf(table));

    table.push(filled(100, 1));
    assertArrayEquals(counting(-1, 100), weightsOf(table));

    ps.stopServers();
    cluster.server(0).awaitStop();
  }

  /** brpc_service_sparse_sgd_test, in its early version. */
  @Test
  void sparseServiceTakesParamsThenGradientsThenStops() throws InterruptedException {
    SparseTable table = ps.sparseTable(uniformRows(Optimizer.sgd(1)));
    long[] keys = keysBelow(10);
    float[] first = table.pull(keys);
    assertThat(first).doesNotHaveDuplicates();

    table.set(keys, affine(first, 2, 0));
    assertArrayEquals(affine(first, 2, 0), table.pull(keys));

    table.push(keys, filled(100, 1));
    assertArrayEquals(affine(first, 2, -1), table.pull(keys));

    ps.stopServers();
    cluster.server(0).awaitStop();
  }

  /** dense_table_test, with SGD. */
  @Test
  void twoTrainersPushToADenseTableAtOnce() {
    DenseTable table =
        ps.denseTable(dense("w", 10).initializer(Initializer.normal(0, 1)).seed(0).build());
    float[] expected = weightsOf(table);

    asTwoTrainers((trainer, rank) -> trainer.denseTable("w").push(ramp(10, rank, 10)));

    for (int j = 0; j < 10; j++) {
      expected[j] -= ramp(10, 0, 10)[j] + ramp(10, 1, 10)[j];
    }
    assertArrayEquals(expected, weightsOf(table), 1e-5f);
  }

  /** sparse_table_test, with SGD. */
  @Test
  void twoTrainersPushToASparseTableAtOnce() {
    SparseTable table = ps.sparseTable(uniformRows(Optimizer.sgd(1)));
    long[] keys = keysBelow(5);
    float[] expected = table.pull(keys);

    asTwoTrainers((trainer, rank) -> trainer.sparseTable("w").push(keys, ramp(0, rank, 50)));

    for (int i = 0; i < 50; i++) {
      expected[i] -= ramp(0, 0, 50)[i] + ramp(0, 1, 50)[i];
    }
    assertArrayEquals(expected, table.pull(keys), 1e-5f);
  }

  /** sparse_table_test, with Adam. */
  @Test
  void sparseAdamTakesOneStepForEachTrainer() {
    SparseTable table = ps.sparseTable(uniformRows(Optimizer.adam(1)));
    long[] keys = keysBelow(5);
    float[] first = table.pull(keys);

    table.push(keys, ramp(0, 0, 50));
    table.push(keys, ramp(0, 1, 50));

    float[] moved = table.pull(new long[] {0});
    for (int column = 0; column < 10; column++) {
      moved[column] -= first[column];
    }
    float[] expected = {
      -0.744137f, -1.757123f, -1.769327f, -1.780797f, -1.791579f,
      -1.801718f, -1.811254f, -1.820228f, -1.828675f, -1.836630f
    };
    assertArrayEquals(expected, moved, 1e-4f);
  }

  private void asTwoTrainers(BiConsumer<PsClient, Integer> work) {
    inParallel(
        2,
        rank -> {
          try (PsClient trainer = PsClient.builder(cluster.servers()).worker(rank, 2).build()) {
            work.accept(trainer, rank);
          }
          return rank;
        });
  }

  private static SparseSpec uniformRows(Optimizer optimizer) {
    return SparseSpec.builder("w", 10)
        .initializer(Initializer.uniform(-1, 1))
        .optimizer(optimizer)
        .seed(0)
        .build();
  }

  /** A trainer's share of one sequence that grows by repeated addition of 0.1. */
  private static float[] ramp(float start, int trainer, int length) {
    float[] ramp = filled((trainer + 1) * length, start);
    for (int i = 1; i < ramp.length; i++) {
      ramp[i] = ramp[i - 1] + 0.1f;
    }
    return Arrays.copyOfRange(ramp, trainer * length, ramp.length);
  }
}
