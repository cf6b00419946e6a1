package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.DIM;
import static io.ps4j.server.contract.Fixtures.eventually;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.ps4j.client.Bags;
import io.ps4j.client.Bundle;
import io.ps4j.client.CacheStats;
import io.ps4j.client.Mode;
import io.ps4j.client.Prefetch;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsTableLostException;
import io.ps4j.client.SparseTable;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.server.LocalCluster;
import io.ps4j.table.Admission;
import io.ps4j.table.Ctr;
import io.ps4j.table.CtrRule;
import io.ps4j.table.Initializer;
import io.ps4j.table.SparseSpec;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Rows that a client has ahead of time, and what puts them out of date. */
class PrefetchAndCacheTest {
  private static final long[] KEYS = {1, 2, 1, 3};
  private static final Duration FOREVER = Duration.ofDays(1);
  private static final int ROW_BYTES = 18 + DIM * Float.BYTES;

  @AutoClose private static final ProxiedCluster CLUSTER = new ProxiedCluster(1);
  @AutoClose private static final PsClient OTHER = PsClient.connect(CLUSTER.servers());

  private final SparseTable theirs = OTHER.sparseTable(sparse("t").build());

  @AfterEach
  void reset() {
    CLUSTER.release();
    OTHER.tables().forEach(table -> OTHER.dropTable(table.name()));
  }

  @Test
  void aPrefetchPullsAgainOnlyWhatThisClientHasChanged() {
    try (PsClient ps = client(Mode.direct())) {
      SparseTable table = ps.sparseTable("t");
      Prefetch next = table.prefetch(KEYS);
      ps.flush();
      theirs.push(new long[] {2}, rowsOf(7));
      table.push(new long[] {1, 9}, rowsOf(1, 1));

      assertThat(next.rows()).containsExactly(rowsOf(-1, 0, -1, 0));
      List<PsRequestMessage> pulls = CLUSTER.requests(0, PsCmdID.PS_PULL_SPARSE_TABLE);
      assertThat(pulls.get(pulls.size() - 1).getAttachment()).isEqualTo(PlainStub.u64(1));
      assertThat(next.rows()).as("a plain pull").containsExactly(rowsOf(-1, -7, -1, 0));
    }
  }

  @ParameterizedTest
  @MethodSource("io.ps4j.server.contract.BundlesTest#everyMode")
  void aPrefetchHasThisClientsPushesInEveryMode(Mode mode) {
    try (PsClient ps = client(mode)) {
      SparseTable table = ps.sparseTable("t");
      for (int round = 1; round <= 3; round++) {
        Prefetch next = table.prefetch(KEYS);
        table.pushAsync(new long[] {3}, rowsOf(1));
        ps.step();
        ps.flush();

        float[] rows = round == 2 ? next.rowsAsync().join() : next.rows();
        assertThat(rows).containsExactly(rowsOf(0, 0, 0, -round));
      }
    }
  }

  @Test
  void inSyncModeAPrefetchHasEveryWorkersRoundAndCostsNoRequest() {
    try (Crew crew = new Crew(CLUSTER.servers(), 2, Mode.sync())) {
      int before = pulls();
      List<Prefetch> late =
          crew.map(
              ps -> {
                SparseTable table = ps.sparseTable("t");
                Prefetch next = table.prefetch(KEYS);
                Prefetch unused = table.prefetch(KEYS);
                table.push(new long[] {2}, rowsOf(1));
                ps.step();
                assertThat(next.rows()).containsExactly(rowsOf(0, -2, 0, 0));
                table.push(new long[] {3}, rowsOf(1));
                ps.step();
                return unused;
              });

      assertThat(pulls()).isEqualTo(before);
      assertThat(late.get(0).rows()).containsExactly(rowsOf(0, -2, 0, -2));
    }
  }

  @Test
  void othersChangesShowAfterTheAgeOrABarrier() {
    try (PsClient ps = client(Mode.direct())) {
      SparseTable cached = ps.sparseTable("t").withCache(1 << 12, FOREVER);
      SparseTable brief = ps.sparseTable("t").withCache(1 << 12, Duration.ofMillis(20));
      cached.pull(KEYS);
      brief.pull(KEYS);
      theirs.push(new long[] {2}, rowsOf(1));
      int before = pulls();

      assertThat(cached.pull(KEYS)).containsOnly(0);
      assertThat(cached.lookupAsync(KEYS).join()).containsOnly(0);
      assertThat(pulls()).isEqualTo(before);
      assertThat(cached.cacheStats())
          .returns(8L, CacheStats::hits)
          .returns(4L, CacheStats::misses)
          .returns(3, CacheStats::rows);
      eventually().until(() -> brief.pull(KEYS)[DIM] == -1);
      ps.barrier("fresh");
      assertThat(cached.pull(KEYS)).containsExactly(rowsOf(0, -1, 0, 0));
    }
  }

  @Test
  void everyOwnChangeShowsAtOnce() {
    try (PsClient ps = client(Mode.direct())) {
      SparseTable table = ps.sparseTable("t");
      SparseTable cached = table.withCache(1 << 12, FOREVER);
      long[] one = {1};
      float[] rows = new float[KEYS.length * DIM];
      List<Runnable> changes =
          List.of(
              () -> table.push(one, rowsOf(1)),
              () -> cached.pushAsync(one, rowsOf(1)).join(),
              () -> table.push(Bags.sum(keysBelow(20), new int[] {20}), rowsOf(1)),
              () -> new Bundle().push(table, one, rowsOf(1)).pull(cached, KEYS, rows).run(),
              () -> table.set(one, rowsOf(5)),
              () -> table.remove(one),
              table::clear,
              () -> table.setWithState(one, rowsOf(6)),
              ps::clearAll);

      for (Runnable change : changes) {
        float[] before = cached.pull(KEYS);
        change.run();
        assertThat(cached.pull(KEYS)).isEqualTo(theirs.lookup(KEYS)).isNotEqualTo(before);
      }
      assertThat(rows).containsExactly(rowsOf(-4, -1, -4, -1));
      ps.dropTable("t");
      assertThatThrownBy(() -> cached.pull(KEYS)).isInstanceOf(PsTableLostException.class);
    }
  }

  @Test
  void aLoadEmptiesTheCache(@TempDir Path directory) {
    try (LocalCluster cluster = LocalCluster.start(1, server -> server.dataDirectory(directory));
        PsClient ps = PsClient.connect(cluster.servers())) {
      SparseTable cached = ps.sparseTable(sparse("t").build()).withCache(1 << 12, FOREVER);
      ps.save("empty");
      cached.push(KEYS, rowsOf(1, 1, 1, 1));
      cached.pull(KEYS);

      ps.load("empty");

      assertThat(cached.pull(KEYS)).containsOnly(0);
    }
  }

  @Test
  void aReplyThatAPushHasOvertakenIsNotKept() {
    try (PsClient ps = client(Mode.direct())) {
      SparseTable cached = ps.sparseTable("t").withCache(1 << 12, FOREVER);
      CLUSTER.hold(PsCmdID.PS_PULL_SPARSE_TABLE);
      var slow = cached.pullAsync(KEYS);
      CLUSTER.awaitHeld(1);
      cached.push(new long[] {3}, rowsOf(1));
      CLUSTER.release();

      assertThat(slow.join()).containsOnly(0);
      assertThat(cached.pull(KEYS)).containsExactly(rowsOf(0, 0, 0, -1));
      assertThat(cached.cacheStats().hits()).isEqualTo(3);
    }
  }

  @ParameterizedTest
  @MethodSource("io.ps4j.server.contract.BundlesTest#everyMode")
  void heldPushesShowOnceTheyAreApplied(Mode mode) {
    try (PsClient ps = client(mode)) {
      SparseTable table = ps.sparseTable("t");
      if (mode.equals(Mode.geo(1))) {
        assertThatIllegalArgumentException()
            .isThrownBy(() -> table.withCache(1 << 12, FOREVER))
            .withMessageContaining("geo mode");
        return;
      }
      SparseTable cached = table.withCache(1 << 12, FOREVER);
      cached.push(new long[] {3}, rowsOf(1));
      cached.pull(KEYS);
      ps.step();
      ps.flush();

      assertThat(cached.pull(KEYS)).containsExactly(rowsOf(0, 0, 0, -1));
    }
  }

  @Test
  void hotRowsOutlastAFloodOfColdOnesWithinTheBound() {
    try (LocalCluster cluster = LocalCluster.start(1);
        PsClient ps = PsClient.connect(cluster.servers())) {
      SparseTable table = ps.sparseTable(sparse("t").initializer(Initializer.normal(0, 1)).build());
      SparseTable cached = table.withCache(256 * ROW_BYTES, FOREVER);
      long[] hot = keysBelow(32);
      for (int i = 0; i < 10; i++) {
        cached.lookup(hot);
      }
      Random random = new Random(1);
      for (int i = 0; i < 20; i++) {
        long[] cold = random.longs(300).toArray();
        assertArrayEquals(table.lookup(cold), cached.lookup(cold));
        assertArrayEquals(table.lookup(hot), cached.lookup(hot));
      }

      assertThat(cached.cacheStats().hits()).isGreaterThan(28 * hot.length);
      assertThat(cached.cacheStats().rows()).isBetween(200, 256);
    }
  }

  @Test
  void theServersStillCreateRowsAndCountSightings() {
    try (PsClient ps = client(Mode.direct())) {
      SparseTable cached = ps.sparseTable("t").withCache(1 << 12, FOREVER);
      SparseTable rare =
          ps.sparseTable(sparse("rare").admission(Admission.afterSightings(4)).build())
              .withCache(1 << 12, FOREVER);

      for (SparseTable table : List.of(cached, rare)) {
        table.lookup(KEYS);
        table.pull(KEYS);
        table.pull(KEYS);
        table.lookup(KEYS);
      }

      assertThat(cached.stats().rows()).isEqualTo(3);
      assertThat(rare.stats().rows()).isEqualTo(1);
      assertThat(rare.cacheStats().hits()).isEqualTo(KEYS.length);
      assertThatIllegalArgumentException()
          .isThrownBy(() -> rare.prefetch(KEYS))
          .withMessageContainingAll("table rare", "step(bundle)");
    }
  }

  @Test
  void ctrRowsCanBePrefetchedAndCached() {
    try (PsClient ps = client(Mode.direct())) {
      SparseTable table =
          ps.sparseTable(
              SparseSpec.builder("ctr", 3).ctr(Ctr.of(CtrRule.naive(1), CtrRule.naive(1))).build());
      SparseTable cached = table.withCache(1 << 12, FOREVER);
      float[] before = cached.pull(KEYS);
      Prefetch next = table.prefetch(KEYS);

      table.push(new long[] {2}, filled(table.spec().pushDim(), 1));

      assertThat(table.pull(KEYS))
          .isEqualTo(next.rows())
          .isEqualTo(cached.pull(KEYS))
          .isNotEqualTo(before);
    }
  }

  @Test
  void aCacheNeedsRoomForARowAndAnAge() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> theirs.withCache(ROW_BYTES - 1, FOREVER))
        .withMessageContaining("from " + ROW_BYTES + " bytes");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> theirs.withCache(ROW_BYTES, Duration.ZERO))
        .withMessageContaining("maxAge");
  }

  private static PsClient client(Mode mode) {
    return CLUSTER.patientClient().mode(mode).build();
  }

  private static int pulls() {
    return CLUSTER.requests(0, PsCmdID.PS_PULL_SPARSE_TABLE).size();
  }
}
