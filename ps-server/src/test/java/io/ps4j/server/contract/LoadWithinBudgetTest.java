package io.ps4j.server.contract;

import static io.ps4j.server.contract.Checkpoints.DELTA;
import static io.ps4j.server.contract.Checkpoints.FOLLOW;
import static io.ps4j.server.contract.Checkpoints.assertNothingIsCharged;
import static io.ps4j.server.contract.Checkpoints.flipBit;
import static io.ps4j.server.contract.Checkpoints.setRows;
import static io.ps4j.server.contract.Fixtures.dense;
import static io.ps4j.server.contract.Fixtures.eventually;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.ps4j.client.PsCheckpointException;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsException;
import io.ps4j.client.PsFullException;
import io.ps4j.client.SaveMode;
import io.ps4j.client.SparseTable;
import io.ps4j.table.Ctr;
import io.ps4j.table.CtrRule;
import io.ps4j.table.SparseSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoadWithinBudgetTest {
  private static final long BUDGET = 4 << 20;

  /** Rows of 1 KiB, of which a budget has room for about 3,700. */
  private static final SparseSpec WIDE = SparseSpec.builder("wide", 256).build();

  private final Site site = Site.of(1, server -> server.shards(2).memory(BUDGET));
  private final PsClient ps = site.ps();
  @TempDir Path root;

  @AfterEach
  void theBudgetHasOnlyWhatTheTablesUse() {
    try (site) {
      assertThat(ps.status().servers().get(0).tableBytes()).isLessThanOrEqualTo(BUDGET);
      assertNothingIsCharged(ps);
    }
  }

  @Test
  void tablesThatFillTheBudgetAreReplacedInPlace() {
    ps.denseTable(dense("layer", 300_000).build()).push(filled(300_000, 1));
    SparseTable table = ps.sparseTable(WIDE);
    assertThatExceptionOfType(PsFullException.class).isThrownBy(() -> setRows(table, 0, 4000, 1));
    Snapshot full = site.snapshot();
    ps.save(root.toString());
    table.clear();
    setRows(table, 5000, 7000, 2);
    ps.denseTable("layer").push(filled(300_000, 1));

    ps.load(root.toString());

    assertThat(site.snapshot()).isEqualTo(full);
  }

  @Test
  void damageIsFoundBeforeTheLiveRowsAreFreed() throws IOException {
    SparseTable table = ps.sparseTable(WIDE);
    setRows(table, 0, 3000, 1);
    Path part = Path.of(ps.save(root.toString()).checkpoint(), "part-00000");
    flipBit(part, Files.size(part) - 100);
    setRows(table, 0, 3000, 2);

    assertRefused(PsCheckpointException.class, part.toString());
  }

  @Test
  void tooManyRowsAreRefused() {
    try (Site large = Site.of(1)) {
      setRows(large.ps().sparseTable(WIDE), 0, 5000, 1);
      large.ps().save(root.toString());
    }
    assertRefused(PsFullException.class, "raise --memory or add servers");
    setRows(ps.sparseTable(WIDE), 0, 100, 2);
    assertRefused(PsFullException.class, "raise --memory or add servers");
  }

  @Test
  void tooLongADenseTableIsRefused() {
    try (Site large = Site.of(1)) {
      large.ps().denseTable(dense("layer", BUDGET / 4).build());
      large.ps().save(root.toString());
    }
    assertRefused(PsFullException.class, "needs 4096 KiB");
  }

  @Test
  void chainIsRefusedIfItsStartDoesNotFit() {
    try (Site large = Site.of(1)) {
      SparseTable table = large.ps().sparseTable(WIDE);
      setRows(table, 0, 8000, 1);
      large.ps().save(root.toString());
      table.remove(keysBelow(7900));
      large.ps().save(root.toString(), DELTA);
    }
    assertRefused(PsFullException.class, "raise --memory or add servers");
  }

  @Test
  void chainFitsWhereOneTableGaveWayToAnother() {
    SparseTable old = ps.sparseTable(WIDE);
    SparseTable next = ps.sparseTable(SparseSpec.builder("next", 256).build());
    setRows(old, 0, 3000, 1);
    ps.save(root.toString());
    old.remove(keysBelow(3000));
    ps.save(root.toString(), DELTA);
    eventually().until(() -> old.stats().bytes() == 0);
    setRows(next, 0, 3000, 2);
    assertThat(ps.save(root.toString(), DELTA).isDelta()).isTrue();
    Snapshot saved = site.snapshot();

    ps.load(root.toString());

    assertThat(site.snapshot()).isEqualTo(saved);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void embeddingsThatEveryDeltaChangesAreCountedOnce(int savedShards) {
    Ctr ctr = Ctr.of(CtrRule.naive(1), CtrRule.naive(1));
    SparseSpec spec = SparseSpec.builder("clicks", 257).ctr(ctr).build();
    try (Site trainer = Site.of(1, server -> server.shards(savedShards))) {
      SparseTable table = trainer.ps().sparseTable(spec);
      table.push(keysBelow(6000), new float[6000 * spec.pushDim()]);
      for (int save = 1; save <= 3; save++) {
        table.set(keysBelow(2000), filled(2000 * spec.pullDim(), save));
        trainer.ps().save(root.toString(), DELTA);
      }
    }

    ps.load(root.toString());
    ps.load(root.toString()); // in place, so it has to count first

    assertThat(ps.sparseTable("clicks").stats().embeddings()).isEqualTo(2000);
  }

  @Test
  void rowsThatEveryServingDeltaRepeatsAreCountedOnce() {
    Ctr ctr = Ctr.of(CtrRule.naive(1), CtrRule.naive(1)).withEmbeddingThreshold(0);
    SparseSpec spec = SparseSpec.builder("clicks", 257).ctr(ctr).build();
    try (Site trainer = Site.of(1)) {
      SparseTable table = trainer.ps().sparseTable(spec);
      for (int save = 1; save <= 3; save++) {
        table.push(keysBelow(2500), filled(2500 * spec.pushDim(), 2));
        trainer.ps().save(root.toString(), DELTA.withMode(SaveMode.SERVING_DELTA));
        assertThat(ps.load(root.toString(), FOLLOW).rows()).isEqualTo(2500);
      }
    }

    assertThat(ps.load(root.toString()).rows()).isEqualTo(2500);
  }

  @Test
  void emptyTablesCannotFillTheHeap() {
    try (Site many = Site.of(1, server -> server.shards(10_000).memory(BUDGET))) {
      many.ps().sparseTable(WIDE);
      assertThatExceptionOfType(PsFullException.class)
          .isThrownBy(() -> many.ps().sparseTable(SparseSpec.builder("second", 1).build()))
          .withMessageContaining("--shards");
    }
  }

  @Test
  void followerRefusesADeltaThatDoesNotFit() {
    try (Site trainer = Site.of(1)) {
      SparseTable table = trainer.ps().sparseTable(WIDE);
      setRows(table, 0, 3000, 1);
      trainer.ps().save(root.toString());
      ps.load(root.toString(), FOLLOW);
      setRows(table, 0, 3000, 2);
      trainer.ps().save(root.toString(), DELTA);
      ps.load(root.toString(), FOLLOW);
      setRows(table, 2000, 5000, 3);
      trainer.ps().save(root.toString(), DELTA);
    }

    assertThatExceptionOfType(PsFullException.class)
        .isThrownBy(() -> ps.load(root.toString(), FOLLOW));
    assertThat(ps.sparseTable("wide").lookup(new long[] {0, 2999})).containsOnly(2);
  }

  @Test
  void moreRemovalsThanThereIsRoomToRecordMakeTheDeltaFull() {
    SparseTable table = ps.sparseTable(SparseSpec.builder("narrow", 1).build());
    setRows(table, 0, 30_000, 1);
    ps.save(root.toString());
    table.remove(keysBelow(29_000));

    assertThat(ps.save(root.toString(), DELTA).isDelta()).isFalse();
    assertThat(ps.load(root.toString()).rows()).isEqualTo(1000);
  }

  private void assertRefused(Class<? extends PsException> type, String reason) {
    Snapshot before = site.snapshot();
    assertThatExceptionOfType(type)
        .isThrownBy(() -> ps.load(root.toString()))
        .withMessageContaining(reason);
    assertThat(site.snapshot()).isEqualTo(before);
  }
}
