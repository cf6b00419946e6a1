package io.ps4j.server.contract;

import static io.ps4j.server.contract.Checkpoints.DELTA;
import static io.ps4j.server.contract.Checkpoints.FULL;
import static io.ps4j.server.contract.Checkpoints.createEveryKind;
import static io.ps4j.server.contract.Checkpoints.during;
import static io.ps4j.server.contract.Checkpoints.train;
import static io.ps4j.server.contract.Fixtures.DIM;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.inParallel;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static io.ps4j.server.contract.Snapshot.rowsWithState;
import static org.assertj.core.api.Assertions.assertThat;

import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SaveWhileTrainingTest {
  @TempDir Path root;

  @Test
  void eachShardIsCapturedAtOneInstant() {
    long[] keys = keysBelow(30_000);
    float[] ones = filled(keys.length, 1);
    try (Site site = Site.of(2, server -> server.shards(2));
        Site reader = Site.of(1);
        PsClient worker = PsClient.builder(site.cluster().servers()).chunkBytes(1 << 20).build()) {
      SparseTable first = worker.sparseTable(SparseSpec.builder("first", 1).build());
      SparseTable second = worker.sparseTable(SparseSpec.builder("second", 1).build());
      IntConsumer step =
          any -> {
            first.push(keys, ones);
            second.push(keys, ones);
          };
      Set<Float> instants = new HashSet<>();
      during(
          1,
          step,
          () -> {
            for (int save = 0; save < 10 || (instants.size() < 3 && save < 200); save++) {
              site.ps().save(root.toString(), save % 3 == 0 ? FULL : DELTA);
              reader.ps().load(root.toString());
              float[] ahead = reader.ps().sparseTable("first").lookup(keys);
              float[] behind = reader.ps().sparseTable("second").lookup(keys);
              for (int shard = 0; shard < 2; shard++) {
                assertThat(ahead[shard] - behind[shard]).isIn(0f, 1f);
              }
              assertThat(ahead).isEqualTo(firstTwoRepeated(ahead));
              assertThat(behind).isEqualTo(firstTwoRepeated(behind));
              instants.add(ahead[0]);
            }
          });
      assertThat(instants).hasSizeGreaterThan(2);
    }
  }

  @Test
  void adamRowsHoldAWholeNumberOfSteps() {
    long[] keys = keysBelow(2000);
    float[] gradients = filled(keys.length * DIM, 0.5f);
    try (Site site = Site.of(2);
        Site reader = Site.of(1)) {
      SparseSpec spec = sparse("t").optimizer(Optimizer.adam(0.01f)).build();
      SparseTable table = site.ps().sparseTable(spec);
      table.push(keys, gradients);
      during(
          4,
          any -> table.push(keys, gradients),
          () -> IntStream.range(0, 3).forEach(any -> site.ps().save(root.toString())));
      reader.ps().load(root.toString());

      Map<Float, List<float[]>> bySteps =
          rowsWithState(reader.ps().sparseTable("t")).values().stream()
              .collect(
                  Collectors.groupingBy(row -> row[3 * DIM], TreeMap::new, Collectors.toList()));
      SparseTable calm =
          reader.ps().sparseTable(sparse("calm").optimizer(spec.optimizer()).build());
      int steps = 0;
      for (var group : bySteps.entrySet()) {
        for (; steps < group.getKey(); steps++) {
          calm.push(keysBelow(1), rowsOf(0.5f));
        }
        assertThat(group.getValue()).containsOnly(rowsWithState(calm).get(0L));
      }
      assertThat(bySteps.values().stream().mapToInt(List::size).sum()).isEqualTo(keys.length);
    }
  }

  @Test
  void changesDuringOneDeltaAreInTheNext() {
    try (Site site = Site.of(2);
        Site reader = Site.of(3)) {
      PsClient ps = site.ps();
      createEveryKind(ps, 20_000);
      during(
          2,
          step -> {
            train(ps, step, 3000);
            long[] keys = new Random(step).longs(1000, 0, 3000).toArray();
            ps.sparseTable(step % 2 == 0 ? "adam" : "clicks").remove(keys);
          },
          () -> IntStream.range(0, 15).forEach(any -> ps.save(root.toString(), DELTA)));

      assertThat(ps.save(root.toString(), DELTA).isDelta()).isTrue();
      reader.ps().load(root.toString());
      assertThat(reader.snapshot()).isEqualTo(site.snapshot());
    }
  }

  @Test
  void savesAndLoadsFromSeveralClientsTakeTurns() {
    try (Site site = Site.of(2)) {
      createEveryKind(site.ps(), 1003);
      train(site.ps(), 1, 300);
      Snapshot only = site.snapshot();
      site.ps().save(root.toString());

      List<List<String>> written = inParallel(4, thread -> saveAndLoad(site, thread));

      assertThat(written.stream().flatMap(List::stream)).hasSize(12).doesNotHaveDuplicates();
      assertThat(site.snapshot()).isEqualTo(only);
    }
  }

  private List<String> saveAndLoad(Site site, int thread) {
    List<String> written = new ArrayList<>();
    try (PsClient ps = PsClient.connect(site.cluster().servers())) {
      for (int i = 0; i < 3; i++) {
        written.add(ps.save(root.toString(), thread % 2 == 0 ? FULL : DELTA).checkpoint());
        ps.load(root.toString());
      }
    }
    return written;
  }

  private static float[] firstTwoRepeated(float[] values) {
    float[] repeated = new float[values.length];
    for (int i = 0; i < repeated.length; i++) {
      repeated[i] = values[i % 2];
    }
    return repeated;
  }
}
