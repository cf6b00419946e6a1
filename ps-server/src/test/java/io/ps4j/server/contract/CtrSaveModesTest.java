package io.ps4j.server.contract;

import static io.ps4j.server.contract.StoredRows.keysOf;
import static io.ps4j.server.contract.StoredRows.statesOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.ps4j.client.PsClient;
import io.ps4j.client.SaveMode;
import io.ps4j.client.SaveOptions;
import io.ps4j.client.SparseTable;
import io.ps4j.server.LocalCluster;
import io.ps4j.table.Ctr;
import io.ps4j.table.CtrRule;
import io.ps4j.table.SparseSpec;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Paddle's four save modes. Here a row's score is its shows. */
class CtrSaveModesTest {
  private static final int UNSEEN_DAYS = 1;
  private static final int DELTA_SCORE = 2;
  private static final Ctr CTR =
      Ctr.of(CtrRule.naive(1), CtrRule.naive(1))
          .withScore(1, 1)
          .withEmbeddingThreshold(5)
          .withSaveThresholds(3, 2, 1)
          .withDeletion(0, 2)
          .withDecay(0.5f);

  @AutoClose private final LocalCluster cluster = LocalCluster.start(2, s -> s.shards(4));
  @AutoClose private final PsClient ps = PsClient.connect(cluster.servers());
  private final SparseTable table = ps.sparseTable(SparseSpec.builder("t", 2).ctr(CTR).build());
  @TempDir private Path directory;

  @Test
  void aCheckpointKeepsAnEmbeddingWhoseScoreHasDecayed() {
    show(1, 6);
    show(2, 1);
    table.shrink(1);
    Map<Long, float[]> before = statesOf(table);

    assertThat(save(SaveMode.FULL)).isEqualTo(2);
    ps.load(directory.toString());

    assertThat(statesOf(table)).containsExactlyEntriesOf(before);
    assertThat(table.stats().embeddings()).isOne();
  }

  @Test
  void aBaseHasTheRowsThatScoreAndZeroesTheirDeltaScores() {
    show(1, 3);
    show(2, 2.5f);

    assertThat(save(SaveMode.SERVING_BASE)).isOne();

    assertThat(column(DELTA_SCORE)).containsExactly(0f, 2.5f);
    ps.load(directory.toString());
    assertThat(keysOf(table)).containsExactly(1);
    assertThat(column(DELTA_SCORE)).containsExactly(0f);
  }

  @Test
  void aDeltaHasThoseThatHaveAlsoGainedEnough() {
    show(1, 3);
    show(2, 3);
    save(SaveMode.SERVING_BASE);
    show(1, 2);
    show(2, 1);
    show(3, 2);
    show(4, 3);

    assertThat(save(SaveMode.SERVING_DELTA)).isEqualTo(2);

    assertThat(column(DELTA_SCORE)).containsExactly(0f, 1f, 2f, 0f);
    assertThat(save(SaveMode.SERVING_DELTA)).isZero();
    ps.load(directory.toString());
    assertThat(keysOf(table)).containsExactly(1, 2, 4);
    assertThat(column(3)).as("shows").containsExactly(5f, 3f, 3f);
    assertThat(column(DELTA_SCORE)).as("as Paddle writes them").containsExactly(2f, 0f, 3f);
    assertThat(table.stats().embeddings()).isOne();
  }

  @Test
  void onlyModeThreeAgesRows(@TempDir Path serving) {
    show(1, 3);
    show(2, 3);
    assertThat(save(SaveMode.FULL_THEN_AGE)).isEqualTo(2);
    save(SaveMode.FULL_THEN_AGE);
    show(2, 30);
    table.pull(new long[] {1});

    SaveOptions base = SaveOptions.defaults().withMode(SaveMode.SERVING_BASE);
    assertThat(ps.save(serving.toString(), base).rows()).as("seen within a day").isOne();
    assertThat(table.shrink(1)).isZero();
    assertThat(column(UNSEEN_DAYS)).containsExactly(2f, 0f);

    save(SaveMode.FULL_THEN_AGE);
    assertThat(table.shrink(1)).isOne();
    assertThat(keysOf(table)).containsExactly(2);
  }

  private void show(long key, float shows) {
    table.push(new long[] {key}, new float[] {0, shows, 0, 1, 1});
  }

  private long save(SaveMode mode) {
    return ps.save(directory.toString(), SaveOptions.defaults().withMode(mode)).rows();
  }

  private List<Float> column(int column) {
    return statesOf(table).values().stream().map(row -> row[column]).toList();
  }
}
