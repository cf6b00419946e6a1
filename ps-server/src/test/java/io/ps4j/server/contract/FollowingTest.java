package io.ps4j.server.contract;

import static io.ps4j.server.contract.Checkpoints.DELTA;
import static io.ps4j.server.contract.Checkpoints.FOLLOW;
import static io.ps4j.server.contract.Checkpoints.FULL;
import static io.ps4j.server.contract.Checkpoints.during;
import static io.ps4j.server.contract.Checkpoints.flipBit;
import static io.ps4j.server.contract.Checkpoints.setRows;
import static io.ps4j.server.contract.Fixtures.DIM;
import static io.ps4j.server.contract.Fixtures.dense;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static io.ps4j.server.contract.Fixtures.weightsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ps4j.client.DenseTable;
import io.ps4j.client.LoadResult;
import io.ps4j.client.SaveOptions;
import io.ps4j.client.SparseTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FollowingTest {
  private static final int ROWS = 2000;

  private final Site trainer = Site.of(2);
  private final Site follower = Site.of(3);
  private final SparseTable table = trainer.ps().sparseTable(sparse("t").build());
  private final DenseTable layer = trainer.ps().denseTable(dense("layer", ROWS).build());
  @TempDir Path root;

  @AfterEach
  void stop() {
    trainer.close();
    follower.close();
  }

  @Test
  void nothingNewChangesNothing() {
    assertThat(follow().checkpoint()).isEmpty();
    publish(1, FULL);
    assertThat(follow().changed()).isTrue();

    LoadResult again = follow();

    assertThat(again.changed()).isFalse();
    assertThat(again.rows()).isEqualTo(ROWS);
    assertThat(again.metadata()).isEqualTo(Map.of("version", "1"));
  }

  @Test
  void onlyTheMissingDeltasAreRead() throws IOException {
    publish(1, FULL);
    follow();
    publish(2, DELTA);
    table.remove(keysBelow(10));
    table.setLearningRate(0.25f);
    trainer.ps().save(root.toString(), DELTA);
    flipBit(root.resolve("gen-000001/part-00000"), 100);

    assertThat(follow().changed()).isTrue();
    assertThat(follower.snapshot()).isEqualTo(trainer.snapshot());
  }

  @Test
  void damagedDeltaLeavesItServingTheOldRows() throws IOException {
    publish(1, FULL);
    follow();
    Snapshot old = follower.snapshot();
    publish(2, DELTA);
    Path part = root.resolve("gen-000002/part-00001");
    flipBit(part, Files.size(part) - 9);

    assertThatThrownBy(this::follow).hasMessageContaining(part.toString());
    assertThat(follower.snapshot()).isEqualTo(old);
    publish(3, FULL);
    follow();
    assertThat(follower.snapshot()).isEqualTo(trainer.snapshot());
  }

  @Test
  void followerThatWasChangedIsReadWhole() {
    publish(1, FULL);
    follow();
    setRows(follower.ps().sparseTable("t"), ROWS, ROWS + 1, 7);
    assertThat(follow().changed()).isTrue();
    assertThat(follower.snapshot()).isEqualTo(trainer.snapshot());

    follower.ps().denseTable("layer").push(filled(ROWS, 1));
    trainer.ps().save(root.toString(), DELTA);
    follow();
    assertThat(follower.snapshot()).isEqualTo(trainer.snapshot());
  }

  /** The trainer does not wait for it, and each full save deletes what it may be reading. */
  @Test
  void lookupsSeeWholeRowsThatNeverGoBack() {
    int last = 20;
    publish(1, FULL);
    follow();
    SparseTable served = follower.ps().sparseTable("t");
    DenseTable servedLayer = follower.ps().denseTable("layer");
    float[] seen = filled(ROWS, 1);
    IntConsumer lookUp =
        any -> {
          float[] rows = served.lookup(keysBelow(ROWS));
          float[] before = seen.clone();
          IntStream.range(0, ROWS)
              .forEach(key -> seen[key] = Math.max(before[key], rows[key * DIM]));
          assertThat(rows).isEqualTo(rowsOf(seen));
          assertThat(weightsOf(servedLayer)).doesNotContain(0);
        };
    Runnable training =
        () -> IntStream.rangeClosed(2, last).forEach(i -> publish(i, i % 2 == 0 ? DELTA : FULL));

    during(1, lookUp, () -> during(1, any -> follow(), training));

    assertThat(follow().metadata()).containsEntry("version", "" + last);
    assertThat(follower.snapshot()).isEqualTo(trainer.snapshot());
  }

  private void publish(int version, SaveOptions options) {
    setRows(table, 0, ROWS, version);
    layer.set(filled(ROWS, version));
    trainer.ps().save(root.toString(), options.withMetadata(Map.of("version", "" + version)));
  }

  private LoadResult follow() {
    return follower.ps().load(root.toString(), FOLLOW);
  }
}
