package io.ps4j.server.contract;

import static io.ps4j.server.contract.Crew.awaitWaiting;
import static io.ps4j.server.contract.Crew.patient;
import static io.ps4j.server.contract.Fixtures.DIM;
import static io.ps4j.server.contract.Fixtures.LONG_WAIT;
import static io.ps4j.server.contract.Fixtures.dense;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.gaussians;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static io.ps4j.server.contract.Fixtures.weightsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.ps4j.client.DenseTable;
import io.ps4j.client.Mode;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsFullException;
import io.ps4j.client.SparseTable;
import io.ps4j.server.LocalCluster;
import io.ps4j.table.Admission;
import io.ps4j.table.Ctr;
import io.ps4j.table.CtrRule;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.WeightType;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a synchronous round computes. */
class SyncRoundsTest {
  private static final int WORKERS = 3;
  private static final int KEYS = 200;
  private static final int LENGTH = 50_001;
  private static final Optimizer ADAM = Optimizer.adam(0.01f);

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void roundIsOneAdamStepOnTheSumOrMeanInRankOrder(boolean mean) {
    try (LocalCluster cluster = LocalCluster.start(2);
        PsClient plain = PsClient.connect(cluster.servers());
        Crew crew = new Crew(cluster.servers(), WORKERS, Mode.sync().withMean(mean))) {
      SparseTable rows = plain.sparseTable(sparse("rows").optimizer(ADAM).build());
      DenseTable vector = plain.denseTable(dense("vector", LENGTH).optimizer(ADAM).build());
      SparseTable modelRows = plain.sparseTable(sparse("model-rows").optimizer(ADAM).build());
      DenseTable modelVector = plain.denseTable(dense("model", LENGTH).optimizer(ADAM).build());

      for (int round = 0; round < 4; round++) {
        List<Batch> batches = Batch.ofRound(round);
        crew.each(ps -> batches.get(ps.rank()).train(ps));

        int divisor = mean ? WORKERS : 1;
        Map<Long, List<float[]>> byKey = new TreeMap<>();
        batches.forEach(batch -> batch.addRowsTo(byKey));
        byKey.forEach((key, parts) -> modelRows.push(new long[] {key}, combine(parts, divisor)));
        modelVector.push(combine(batches.stream().map(batch -> batch.vector).toList(), divisor));
        assertThat(rows.lookup(keysBelow(KEYS))).isEqualTo(modelRows.lookup(keysBelow(KEYS)));
        assertThat(weightsOf(vector)).isEqualTo(weightsOf(modelVector));
        assertThat(crew.map(PsClient::round)).containsOnly(round + 1L);
      }
    }
  }

  @Test
  void sameBitsOnOneTwoAndFiveServersWhateverTheChunks() {
    List<float[]> onOne = trainedOn(1, 128 << 10);

    assertThat(onOne.get(0)).isNotEqualTo(onOne.get(2));
    assertThat(trainedOn(2, 100)).containsExactlyElementsOf(onOne);
    assertThat(trainedOn(5, 20_000)).containsExactlyElementsOf(onOne);
  }

  @Test
  void pushesAreSummedAndStayInvisibleUntilTheLastWorkerSteps() {
    try (ProxiedCluster cluster = new ProxiedCluster(2);
        Crew crew = new Crew(cluster.servers(), 2, Mode.sync())) {
      List<SparseTable> tables = crew.map(ps -> ps.sparseTable(sparse("t").build()));
      tables.get(0).push(keysBelow(2), rowsOf(1, 2));
      tables.get(0).push(new long[] {1, 1}, rowsOf(4, 8));
      crew.get(0).flush();
      var first = awaitWaiting(cluster, 0, crew.get(0)::step);
      assertThat(tables.get(1).pull(keysBelow(2))).containsOnly(0);

      crew.get(1).step();

      assertThat(tables.get(1).pull(keysBelow(2))).isEqualTo(rowsOf(-1, -14));
      assertThat(first).succeedsWithin(LONG_WAIT);
    }
  }

  @Test
  void roundWithNoKeysMovesNoWeightEvenUnderMomentum() {
    try (LocalCluster cluster = LocalCluster.start(2);
        Crew crew = new Crew(cluster.servers(), 2, Mode.sync())) {
      SparseTable rows = crew.get(0).sparseTable(sparse("rows").optimizer(ADAM).build());
      DenseTable vector = crew.get(0).denseTable(dense("vector", 3).optimizer(ADAM).build());
      vector.push(filled(3, 1));
      crew.each(PsClient::step);
      float[] before = weightsOf(vector);

      rows.push(new long[0], new float[0]);
      crew.each(PsClient::step);

      assertThat(weightsOf(vector)).isEqualTo(before).doesNotContain(0);
      assertThat(rows.stats().rows()).isZero();
      assertThat(crew.map(PsClient::round)).containsOnly(2L);
    }
  }

  @Test
  void meanOfClickRowsSumsTheCountsAndKeepsTheSlot() {
    Ctr ctr = Ctr.of(CtrRule.naive(1), CtrRule.naive(1));
    try (LocalCluster cluster = LocalCluster.start(1);
        PsClient plain = PsClient.connect(cluster.servers());
        Crew crew = new Crew(cluster.servers(), 2, Mode.sync().withMean(true))) {
      SparseTable clicks = plain.sparseTable(SparseSpec.builder("clicks", 2).ctr(ctr).build());
      SparseTable model = plain.sparseTable(SparseSpec.builder("model", 2).ctr(ctr).build());

      crew.each(
          ps -> {
            ps.sparseTable("clicks")
                .push(keysBelow(1), new float[] {7, 3, ps.rank(), 2 + 4 * ps.rank(), 0});
            ps.step();
          });

      model.push(keysBelow(1), new float[] {7, 6, 1, 4, 0});
      assertThat(clicks.pull(keysBelow(1))).startsWith(6, 1).isEqualTo(model.pull(keysBelow(1)));
    }
  }

  @Test
  void saveBetweenRoundsIsOneCutThoughOthersHaveGoneOn(@TempDir Path directory) {
    try (LocalCluster cluster = LocalCluster.start(2, server -> server.dataDirectory(directory));
        Crew crew = Crew.withOneHasty(cluster.servers(), 1, Mode.sync())) {
      List<SparseTable> rows = crew.map(ps -> ps.sparseTable(sparse("rows").build()));
      List<DenseTable> vectors = crew.map(ps -> ps.denseTable(dense("vector", LENGTH).build()));
      Consumer<PsClient> round =
          ps -> {
            rows.get(ps.rank()).push(keysBelow(KEYS), filled(KEYS * DIM, 1));
            vectors.get(ps.rank()).push(filled(LENGTH, 1));
            ps.step();
          };
      crew.each(round);
      assertThatThrownBy(() -> round.accept(crew.get(1))).hasMessageContaining("worker 0 (alive)");

      crew.get(0).save("cut");

      round.accept(crew.get(0));
      assertThat(weightsOf(vectors.get(0))).containsOnly(-4);
      crew.get(0).load("cut");
      assertThat(rows.get(0).pull(keysBelow(KEYS))).containsOnly(-2);
      assertThat(weightsOf(vectors.get(0))).containsOnly(-2);
    }
  }

  @Test
  void fullBudgetEndsTheRoundAndTellsEachPusherTheKeysLeftOut() {
    int dim = 256;
    long[] keys = keysBelow(3000);
    try (LocalCluster cluster = LocalCluster.start(1, server -> server.shards(2).memory(1 << 20));
        Crew crew = new Crew(cluster.servers(), 2, Mode.sync())) {
      var tables = crew.map(ps -> ps.sparseTable(SparseSpec.builder("wide", dim).build()));
      tables.forEach(table -> table.push(keys, filled(keys.length * dim, 1)));

      var failures = crew.map(ps -> catchThrowableOfType(PsFullException.class, ps::step));

      long[] leftOut = failures.get(0).keys();
      assertThat(failures.get(1).keys()).isEqualTo(leftOut);
      long[] kept =
          LongStream.of(keys).filter(key -> Arrays.binarySearch(leftOut, key) < 0).toArray();
      assertThat(crew.map(PsClient::round)).containsOnly(1L);
      crew.each(PsClient::step);
      assertThat(tables.get(0).lookup(kept)).containsOnly(2);
      assertThat(tables.get(0).lookup(leftOut)).containsOnly(0);
    }
  }

  /** The rows, the vector, and the rows as they were at first. */
  private static List<float[]> trainedOn(int servers, int chunkBytes) {
    SparseSpec spec =
        sparse("rows")
            .initializer(Initializer.normal(0, 1))
            .optimizer(ADAM)
            .admission(Admission.afterSightings(3))
            .weightType(WeightType.BFLOAT16)
            .build();
    try (LocalCluster cluster = LocalCluster.start(servers);
        Crew crew =
            new Crew(
                WORKERS,
                rank ->
                    patient(cluster.servers()).mode(Mode.sync()).chunkBytes(chunkBytes << rank))) {
      SparseTable rows = crew.get(0).sparseTable(spec);
      DenseTable vector = crew.get(0).denseTable(dense("vector", LENGTH).optimizer(ADAM).build());
      float[] initial = rows.lookup(keysBelow(KEYS));
      crew.each(
          ps -> {
            for (int round = 0; round < 5; round++) {
              Batch batch = Batch.ofRound(round).get(ps.rank());
              float[] pulled = ps.sparseTable("rows").pull(batch.keys);
              for (int i = 0; i < pulled.length; i++) {
                batch.rows[i] += pulled[i]; // so that a pull which saw a half-applied round shows
              }
              batch.train(ps);
            }
          });
      assertThat(rows.stats().rows()).as("only some are admitted").isBetween(1L, KEYS - 1L);
      return List.of(rows.lookup(keysBelow(KEYS)), weightsOf(vector), initial);
    }
  }

  private static float[] combine(List<float[]> parts, int divisor) {
    float[] result = new float[parts.get(0).length];
    for (int i = 0; i < result.length; i++) {
      for (float[] part : parts) {
        result[i] += part[i];
      }
      result[i] /= divisor;
    }
    return result;
  }

  /** One worker's gradients for one round. */
  private static final class Batch {
    final long[] keys;
    final float[] rows;
    final float[] vector;

    Batch(Random random) {
      keys = random.longs(0, KEYS).distinct().limit(KEYS / 4).toArray();
      rows = gaussians(random, keys.length * DIM);
      vector = gaussians(random, LENGTH);
    }

    static List<Batch> ofRound(int round) {
      Random random = new Random(round);
      return Stream.generate(() -> new Batch(random)).limit(WORKERS).toList();
    }

    void train(PsClient ps) {
      ps.sparseTable("rows").push(keys, rows);
      ps.denseTable("vector").push(vector);
      ps.step();
    }

    void addRowsTo(Map<Long, List<float[]>> byKey) {
      for (int i = 0; i < keys.length; i++) {
        byKey
            .computeIfAbsent(keys[i], any -> new ArrayList<>())
            .add(Arrays.copyOfRange(rows, i * DIM, (i + 1) * DIM));
      }
    }
  }
}
