package io.ps4j.server.contract;

import static io.ps4j.server.contract.Checkpoints.DELTA;
import static io.ps4j.server.contract.Checkpoints.FULL;
import static io.ps4j.server.contract.Checkpoints.createEveryKind;
import static io.ps4j.server.contract.Checkpoints.train;
import static io.ps4j.server.contract.Fixtures.gaussians;
import static org.assertj.core.api.Assertions.assertThat;

import io.ps4j.client.DenseTable;
import io.ps4j.client.LoadOptions;
import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.server.ShardLayout;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.WhenFull;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Training hops from cluster to cluster through one directory, and a follower keeps up. */
class RandomCheckpointsTest {
  private static final int ROUNDS = 12;
  private static final int KEYS = 300;
  private static final List<String> SPARSE = List.of("adam", "half", "counted", "clicks");

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void everyLoadEqualsTheLiveTables(long seed, @TempDir Path root) {
    Random random = new Random(seed);
    String directory = root.toString();
    try (Site one = Site.of(1);
        Site two = Site.of(2, server -> server.shards(3).layout(ShardLayout.CONSECUTIVE));
        Site three = Site.of(3);
        Site follower = Site.of(2)) {
      List<Site> sites = new ArrayList<>(List.of(one, two, three));
      createEveryKind(one.ps(), 9000);
      int deltas = 0;
      for (int round = 0; round < ROUNDS; round++) {
        Site live = sites.get(0);
        for (int change = 0; change < 8; change++) {
          change(live.ps(), random);
        }
        deltas +=
            live.ps().save(directory, random.nextInt(5) == 0 ? FULL : DELTA).isDelta() ? 1 : 0;
        Snapshot expected = live.snapshot();
        Collections.shuffle(sites, random);
        Site reader = random.nextBoolean() ? follower : sites.get(0);
        reader.ps().load(directory, LoadOptions.defaults().withFollowing(reader == follower));
        assertThat(reader.snapshot()).as("round %d", round).isEqualTo(expected);
        if (reader == follower) {
          Collections.swap(sites, 0, sites.indexOf(live));
        }
      }
      assertThat(deltas).isGreaterThan(ROUNDS / 3);
    }
  }

  @Test
  void deltasRecordEvictions(@TempDir Path root) {
    Random random = new Random(4);
    try (Site small = Site.of(2, server -> server.shards(2).memory(1 << 20));
        Site large = Site.of(3)) {
      SparseTable table =
          small.ps().sparseTable(SparseSpec.builder("t", 256).whenFull(WhenFull.EVICT).build());
      for (int round = 0; round < 6; round++) {
        for (int batch = 0; batch < 5; batch++) {
          train(table, random, random.longs(150, 0, 10_000).toArray());
        }
        assertThat(small.ps().save(root.toString(), DELTA).isDelta()).isEqualTo(round > 0);
      }
      Snapshot live = small.snapshot();
      assertThat(table.stats().rows()).as("of some 3,600 keys").isLessThan(2000);

      large.ps().load(root.toString());
      small.ps().load(root.toString());

      assertThat(large.snapshot()).isEqualTo(live);
      assertThat(small.snapshot()).isEqualTo(live);
    }
  }

  private static void change(PsClient ps, Random random) {
    SparseTable table = ps.sparseTable(SPARSE.get(random.nextInt(SPARSE.size())));
    DenseTable layer = ps.denseTable(random.nextBoolean() ? "layer" : "halfLayer");
    long[] keys = random.longs(1 + random.nextInt(KEYS), 0, KEYS).toArray();
    switch (random.nextInt(16)) {
      case 0 -> (random.nextBoolean() ? table : layer).clear();
      case 1 -> (random.nextBoolean() ? table : layer).setLearningRate(random.nextFloat());
      case 2, 3, 4 -> table.remove(keys);
      case 5 -> ps.sparseTable(random.nextBoolean() ? "counted" : "clicks").shrink(2);
      case 6 -> table.pull(keys);
      case 7, 8 -> layer.push(gaussians(random, (int) layer.length()));
      default -> train(table, random, keys);
    }
  }
}
