package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.affine;
import static io.ps4j.server.contract.Fixtures.counting;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.StoredRows.rowOf;
import static io.ps4j.server.contract.StoredRows.statesOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.ps4j.client.PsClient;
import io.ps4j.client.SaveMode;
import io.ps4j.client.SaveOptions;
import io.ps4j.client.SparseTable;
import io.ps4j.server.LocalCluster;
import io.ps4j.table.Ctr;
import io.ps4j.table.CtrRule;
import io.ps4j.table.SparseSpec;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The tests of Paddle's CTR accessor and its sparse table, through the client. */
class CtrScenariosTest {
  private static final int UNSEEN_DAYS = 1;
  private static final int DELTA_SCORE = 2;
  private static final CtrRule NAIVE = CtrRule.naive(0.1f).withInitialRange(0.3f);
  private static final Ctr ACCESSOR = paddles(CtrRule.stdAdagrad(0.1f).withInitialG2Sum(0), NAIVE);
  private static final long[] KEY = {1};

  @AutoClose private final LocalCluster cluster = LocalCluster.start(1, s -> s.shards(10));
  @AutoClose private final PsClient ps = PsClient.connect(cluster.servers());

  @Test
  void sparseSgdDropsTheFirstEmbeddingGradient() {
    CtrRule rule = NAIVE.withLearningRate(1);
    SparseTable table =
        table(10, paddles(rule, rule).withEmbeddingThreshold(0).withStatisticsInPull(false));
    long[] keys = keysBelow(10);
    assertThat(table.pull(keys)).hasSize(100).containsOnly(0);
    assertThat(table.stats().rows()).isZero();

    table.push(keys, filled(130, 1));
    float[] first = table.pull(keys);
    table.push(keys, filled(130, 1));

    for (int key = 0; key < 10; key++) {
      assertThat(first[10 * key]).isEqualTo(-1);
      assertRandom(Arrays.copyOfRange(first, 10 * key + 1, 10 * key + 10));
    }
    assertThat(table.pull(keys)).isEqualTo(affine(first, 1, -1));
  }

  @Test
  void aPushAddsItsScore() {
    SparseTable table = table(9, ACCESSOR);

    table.push(KEY, Arrays.copyOf(new float[] {3, 10, 6}, 12));

    assertThat(statesOf(table).get(1L))
        .containsExactly(Arrays.copyOf(new float[] {3, 0, 6.8f, 10, 6}, 16), within(1e-6f));
  }

  @Test
  void aShrinkDecaysARowAndDeletesOneThatIsStaleOrScoresLow() {
    SparseTable table = table(9, ACCESSOR);
    float[] row = counting(0, 16);
    table.setWithState(KEY, row);
    table.set(new long[] {2}, Arrays.copyOf(new float[] {4, 0, 1, 1}, 11)); // decays below 0.8

    assertThat(table.shrink(1)).isOne();
    assertThat(table.pull(KEY))
        .containsExactly(new float[] {2.97f, 3.96f, 5, 7, 8, 9, 10, 11, 12, 13, 14}, within(1e-6f));

    row[UNSEEN_DAYS] = 1000;
    row[DELTA_SCORE] = 0.001f;
    table.setWithState(KEY, row);
    try (var stub = new PlainStub(cluster.server(0))) {
      stub.succeed(PlainStub.command(4, table.id()));
    }
    assertThat(table.stats().bytes()).isZero();
  }

  @ParameterizedTest
  @EnumSource(names = {"FULL", "SERVING_DELTA", "SERVING_BASE"})
  void everyModeSavesTheRow(SaveMode mode, @TempDir Path directory) {
    SparseTable table = table(9, ACCESSOR);
    table.setWithState(KEY, counting(0, 16));

    assertThat(ps.save(directory.toString(), SaveOptions.defaults().withMode(mode)).rows()).isOne();

    assertThat(statesOf(table).get(1L)[DELTA_SCORE]).isEqualTo(mode == SaveMode.FULL ? 2 : 0);
  }

  @Test
  void aNewRowHasNoSlotAndNoEmbedding() {
    SparseTable table = table(9, ACCESSOR);

    table.set(KEY, new float[11]);

    assertThat(statesOf(table).get(1L)).isEqualTo(Arrays.copyOf(new float[] {-1}, 16));
  }

  /** Paddle's first weight ends at -10 here, since its 0 / 0 is clamped to the lower bound. */
  @Test
  void anUpdateKeepsTheBooksAndRunsBothRules() {
    SparseTable table = table(9, ACCESSOR);
    float[] zeroed = new float[16];
    zeroed[15] = 1;
    for (int k = 1; k <= 10; k++) {
      table.setWithState(new long[] {k}, zeroed);
      table.push(new long[] {k}, filled(12, k));

      float[] expected = Arrays.copyOf(new float[] {k, 0, k, k, k, -0.1f, 1}, 16);
      Arrays.fill(expected, 7, 15, -0.1f * k);
      expected[15] = 1;
      assertThat(statesOf(table).get((long) k)).containsExactly(expected, within(1e-7f));
    }
  }

  @Test
  void twoTrainersEarnThreeOfFiveEmbeddings(@TempDir Path directory) {
    SparseTable table = table(9, paddles(NAIVE, NAIVE).withEmbeddingThreshold(5));
    long[] keys = keysBelow(5);
    float[] ramp = new float[60];
    for (int i = 1; i < 60; i++) {
      ramp[i] = ramp[i - 1] + 0.1f;
    }
    assertThat(table.pull(keys)).hasSize(55).containsOnly(0);

    CompletableFuture.allOf(table.pushAsync(keys, ramp), table.pushAsync(keys, ramp)).join();

    float[] rows = table.pull(keys);
    for (int key = 0; key < 5; key++) {
      float[] row = rowOf(rows, key, 11);
      float[] expected = {0.2f + 2.4f * key, 0.4f + 2.4f * key, -0.06f - 0.24f * key};
      assertThat(Arrays.copyOf(row, 3)).containsExactly(expected, within(1e-4f));
      if (key < 2) {
        assertThat(Arrays.copyOfRange(row, 3, 11)).containsOnly(0);
      } else {
        assertRandom(Arrays.copyOfRange(row, 3, 11));
      }
    }
    assertThat(ps.save(directory.toString()).rows()).isEqualTo(5);
    ps.load(directory.toString());
    assertThat(table.pull(keys)).isEqualTo(rows);
    assertThat(table.stats().embeddings()).isEqualTo(3);
    try (var stub = new PlainStub(cluster.server(0))) {
      assertThat(stub.succeed(PlainStub.command(PlainStub.TABLE_STAT, table.id())).getData())
          .isEqualTo(PlainStub.u64(5, 3));
    }
  }

  @Test
  void mergingSumsAllButTheSlot() {
    SparseTable table = table(1, Ctr.of(CtrRule.naive(1), NAIVE).withScore(1, 1));

    table.push(new long[] {1, 1}, new float[] {7, 1, 0, 2, 7, 2, 1, 3});

    assertThat(statesOf(table).get(1L)).containsExactly(7, 0, 3, 3, 1, -5, 0);
  }

  private static void assertRandom(float[] weights) {
    assertThat(weights)
        .doesNotHaveDuplicates()
        .containsExactly(new float[weights.length], within(0.3f));
  }

  private static Ctr paddles(CtrRule weightRule, CtrRule embeddingRule) {
    return Ctr.of(weightRule, embeddingRule)
        .withScore(0.2f, 1)
        .withSaveThresholds(0.5f, 0.2f, 16)
        .withDecay(0.99f);
  }

  private SparseTable table(int dim, Ctr ctr) {
    return ps.sparseTable(SparseSpec.builder("t", dim).ctr(ctr).build());
  }
}
