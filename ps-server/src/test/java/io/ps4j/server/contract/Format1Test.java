package io.ps4j.server.contract;

import static io.ps4j.server.contract.Checkpoints.DELTA;
import static io.ps4j.server.contract.Checkpoints.setRows;
import static io.ps4j.server.contract.Fixtures.counting;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.weightsOf;
import static io.ps4j.server.contract.Snapshot.rowsWithState;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.ps4j.client.DenseTable;
import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.table.Admission;
import io.ps4j.table.Ctr;
import io.ps4j.table.CtrRule;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import io.ps4j.table.WeightType;
import io.ps4j.table.WhenFull;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Every release must load the checkpoint in {@code checkpoint-format-1}. It was written once, by
 * {@link #write}, and is never written again: a new format gets a fixture of its own.
 */
class Format1Test {
  private static final Path FIXTURE = Path.of("src/test/resources/checkpoint-format-1");
  private static final long[] KEYS = {0, 1, 2, -1, Long.MIN_VALUE};
  private static final Map<String, String> METADATA = Map.of("file", "día-2", "line", "4711");

  /** Tables whose rows are set with their state, and the floats of such a row. */
  private static final Map<SparseSpec, Integer> SET = new LinkedHashMap<>();

  static {
    Optimizer adamW = Optimizer.adamW(0.5f).withBetas(0.5f, 0.75f).withEpsilon(1e-3f);
    Optimizer nesterov = Optimizer.sgd(0.1f).withMomentum(0.9f).withNesterov(true);
    Optimizer rmsprop = Optimizer.rmsprop(0.1f).withAlpha(0.5f).withMomentum(0.25f);
    CtrRule bounded = CtrRule.adagrad(0.1f).withBounds(-2, 2).withInitialG2Sum(4);
    Ctr ctr = Ctr.of(bounded, CtrRule.adam(0.01f)).withScore(0.25f, 2).withDecay(0.5f);
    SET.put(spec("adamW", adamW).initializer(Initializer.normal(1, 2)).seed(-7).build(), 10);
    SET.put(spec("half", nesterov).weightType(WeightType.BFLOAT16).mixKeys(true).build(), 7);
    SET.put(spec("rmsprop", rmsprop).admission(Admission.byProbability(0.25f)).build(), 9);
    SET.put(spec("ftrl", Optimizer.ftrl(0.1f)).initializer(Initializer.constant(3)).build(), 9);
    SET.put(
        spec("adagrad", Optimizer.adagrad(0.1f).withInitialAccumulator(2).withWeightDecay(0.5f))
            .initializer(Initializer.truncatedNormal(0, 1))
            .whenFull(WhenFull.EVICT)
            .expireAfter(Duration.ofDays(1))
            .build(),
        6);
    SET.put(SparseSpec.builder("ctr1", 3).ctr(ctr).build(), 16);
    SET.put(ctr("ctr2", CtrRule.naive(0.1f), CtrRule.stdAdagrad(0.1f)), 11);
    SET.put(ctr("ctr3", CtrRule.sharedAdam(0.1f), CtrRule.naive(0.1f)), 13);
  }

  private static final SparseSpec COUNTED =
      spec("counted", Optimizer.sum())
          .admission(Admission.afterSightings(3))
          .keepAges(true)
          .build();
  private static final DenseSpec LAYER =
      DenseSpec.builder("layer", 11).optimizer(Optimizer.adam(0.125f)).build();
  private static final DenseSpec HALF_LAYER =
      DenseSpec.builder("halfLayer", 5).weightType(WeightType.BFLOAT16).build();
  private static final DenseSpec UNUSED =
      DenseSpec.builder("unused", 3).initializer(Initializer.uniform(-1, 1)).seed(5).build();

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void theFixtureLoads(int servers) {
    check(FIXTURE, servers);
  }

  @Test
  void theSameStepsGiveTheSameContentsToday(@TempDir Path directory) {
    write(directory);
    check(directory, 2);
  }

  private static void write(Path directory) {
    try (Site site = Site.of(2)) {
      PsClient ps = site.ps();
      SET.keySet().forEach(spec -> set(ps.sparseTable(spec), 1, KEYS));
      SparseTable counted = ps.sparseTable(COUNTED);
      setRows(counted, 1, 2, 1);
      counted.shrink(2);
      counted.pull(new long[] {7, 7, 8, 8, 9});
      ps.denseTable(LAYER).push(filled(11, 1));
      ps.denseTable(HALF_LAYER).set(counting(-2, 5));
      ps.denseTable(UNUSED);
      ps.save(directory.toString());

      for (SparseSpec spec : SET.keySet()) {
        ps.sparseTable(spec).remove(new long[] {2});
        set(ps.sparseTable(spec), 2, 1, 6);
      }
      counted.pull(new long[] {7, 10});
      ps.denseTable(LAYER).setLearningRate(0.25f);
      ps.denseTable(LAYER).push(filled(11, 1));
      ps.save(directory.toString(), DELTA.withMetadata(METADATA));
    }
  }

  private static void check(Path directory, int servers) {
    try (Site site = Site.of(servers)) {
      PsClient ps = site.ps();
      assertThat(ps.load(directory.toString()).metadata()).isEqualTo(METADATA);

      List<TableSpec> specs = new ArrayList<>(SET.keySet());
      specs.addAll(List.of(COUNTED, LAYER, HALF_LAYER, UNUSED));
      assertThat(ps.tables()).isEqualTo(specs);
      for (SparseSpec spec : SET.keySet()) {
        Map<Long, float[]> rows = rowsWithState(ps.sparseTable(spec));
        assertThat(rows).containsOnlyKeys(0L, 1L, 6L, -1L, Long.MIN_VALUE);
        rows.forEach(
            (key, row) ->
                assertThat(row)
                    .as("%s, key %d", spec.name(), key)
                    .isEqualTo(rowOf(spec, key == 1 || key == 6 ? 2 : 1, key)));
      }
      checkCountsAndAges(ps.sparseTable(COUNTED));
      checkDense(ps);
    }
  }

  private static void checkCountsAndAges(SparseTable counted) {
    assertThat(counted.stats().awaitingAdmission()).isEqualTo(3);
    counted.pull(new long[] {8, 9, 10});
    assertThat(rowsWithState(counted)).containsOnlyKeys(1L, 7L, 8L);
    counted.shrink(2);
    assertThat(rowsWithState(counted)).containsOnlyKeys(7L, 8L);
  }

  private static void checkDense(PsClient ps) {
    assertThat(weightsOf(ps.denseTable(HALF_LAYER))).containsExactly(-2, -1, 0, 1, 2);
    assertThat(weightsOf(ps.denseTable(UNUSED)))
        .containsExactly(-0.91676259f, 0.209741369f, 0.328195721f);
    // Under a constant gradient Adam moves by its rate, if its moments and step count agree.
    DenseTable layer = ps.denseTable(LAYER);
    layer.push(filled(11, 1));
    assertThat(weightsOf(layer)).containsExactly(filled(11, -0.625f), within(1e-4f));
  }

  private static void set(SparseTable table, int version, long... keys) {
    for (long key : keys) {
      table.setWithState(new long[] {key}, rowOf(table.spec(), version, key));
    }
  }

  /** Fractions that bfloat16 holds exactly. A CTR row has its embedding if its key is odd. */
  private static float[] rowOf(SparseSpec spec, int version, long key) {
    float[] row = new float[SET.get(spec)];
    for (int i = 0; i < row.length; i++) {
      row[i] = (16 * version + 2 * (key & 7) + i) / 128f;
    }
    if (spec.ctr().isPresent()) {
      int embedding = Map.of("ctr1", 8, "ctr2", 4, "ctr3", 2).get(spec.name());
      row[row.length - 1] = 1;
      Arrays.fill(row, key % 2 == 0 ? row.length - 1 - embedding : row.length, row.length, 0);
    } else if (spec.name().equals("adamW") || spec.name().equals("half")) {
      row[row.length - 1] = 3 * version; // the step count
    }
    return row;
  }

  private static SparseSpec.Builder spec(String name, Optimizer optimizer) {
    return SparseSpec.builder(name, 3).optimizer(optimizer);
  }

  private static SparseSpec ctr(String name, CtrRule weightRule, CtrRule embeddingRule) {
    return SparseSpec.builder(name, 3).ctr(Ctr.of(weightRule, embeddingRule)).build();
  }
}
