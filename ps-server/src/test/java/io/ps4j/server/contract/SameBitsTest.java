package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.gaussians;
import static io.ps4j.server.contract.Fixtures.weightsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.ps4j.client.DenseTable;
import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.server.ShardLayout;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import java.nio.FloatBuffer;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The same seed and batches give the same model, whatever the cluster and the chunks. */
class SameBitsTest {
  private static final int KEYS = 300;
  private static final int DIM = 9;
  private static final int LENGTH = 20_011;
  private static final List<Optimizer> OPTIMIZERS =
      List.of(
          Optimizer.sum(),
          Optimizer.sgd(0.1f).withMomentum(0.9f),
          Optimizer.adagrad(0.1f),
          Optimizer.rmsprop(0.01f),
          Optimizer.adam(0.01f),
          Optimizer.adamW(0.01f),
          Optimizer.ftrl(0.1f));
  private static final List<Initializer> INITIALIZERS =
      List.of(
          Initializer.uniform(-1, 1), Initializer.normal(0, 1), Initializer.truncatedNormal(0, 1));

  private static float[] onOneServer;

  @BeforeAll
  static void trainOnOneServer() {
    onOneServer = train(1, ShardLayout.INTERLEAVED, 1 << 20, false, 42);
  }

  @ParameterizedTest(name = "{0} servers, {1}, chunks of {2} bytes, mixed keys: {3}")
  @CsvSource({
    "2, INTERLEAVED, 131072, false",
    "3, CONSECUTIVE, 100, false",
    "4, CONSECUTIVE, 40000, true",
    "5, INTERLEAVED, 500, true"
  })
  void moreServersGiveTheSameBits(int servers, ShardLayout layout, int chunkBytes, boolean mix) {
    assertArrayEquals(onOneServer, train(servers, layout, chunkBytes, mix, 42));
  }

  @Test
  void anotherSeedGivesAnotherModel() {
    float[] other = train(1, ShardLayout.INTERLEAVED, 1 << 20, false, 43);

    assertThat(IntStream.range(0, other.length).filter(i -> other[i] == onOneServer[i]).count())
        .isLessThan(other.length / 100);
  }

  private static float[] train(
      int servers, ShardLayout layout, int chunkBytes, boolean mixKeys, long seed) {
    Random random = new Random(1);
    long[] keys = random.longs(KEYS).toArray();
    FloatBuffer model = FloatBuffer.allocate(OPTIMIZERS.size() * (KEYS * DIM + LENGTH));
    try (var cluster = new ManualCluster(servers, server -> server.layout(layout)).startAll();
        PsClient ps = PsClient.builder(cluster.servers()).chunkBytes(chunkBytes).build()) {
      for (int i = 0; i < OPTIMIZERS.size(); i++) {
        Initializer initializer = INITIALIZERS.get(i % INITIALIZERS.size());
        SparseTable rows =
            ps.sparseTable(
                SparseSpec.builder("rows-" + i, DIM)
                    .initializer(initializer)
                    .optimizer(OPTIMIZERS.get(i))
                    .seed(seed)
                    .mixKeys(mixKeys)
                    .build());
        DenseTable vector =
            ps.denseTable(
                DenseSpec.builder("vector-" + i, LENGTH)
                    .initializer(initializer)
                    .optimizer(OPTIMIZERS.get(i))
                    .seed(seed)
                    .build());
        for (int step = 0; step < 4; step++) {
          // Many repeats, whose sum depends on the order of the additions.
          long[] batch = random.ints(200, 0, KEYS / 3).mapToLong(at -> keys[at]).toArray();
          rows.push(batch, gaussians(random, batch.length * DIM));
          vector.push(gaussians(random, LENGTH));
        }
        model.put(rows.lookup(keys)).put(weightsOf(vector));
      }
    }
    return model.array();
  }
}
