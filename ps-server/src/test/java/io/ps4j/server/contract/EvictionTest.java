package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.DIM;
import static io.ps4j.server.contract.Fixtures.eventually;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.sparse;
import static io.ps4j.server.contract.StoredRows.keysOf;
import static io.ps4j.server.contract.StoredRows.leftOutBy;
import static io.ps4j.server.contract.StoredRows.range;
import static org.assertj.core.api.Assertions.assertThat;

import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.server.LocalCluster;
import io.ps4j.table.Admission;
import io.ps4j.table.Ctr;
import io.ps4j.table.CtrRule;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.WhenFull;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tables that evict, alone and beside others. */
class EvictionTest {
  private static final int BUDGET = 4 << 20;
  private static final int BATCH = 1000;

  /** Of 45 bytes a row, about twice what the budget holds. */
  private static final int TOO_MANY = 160_000;

  @AutoClose
  private final LocalCluster cluster = LocalCluster.start(1, s -> s.memory(BUDGET).shards(4));

  @AutoClose private final PsClient ps = PsClient.connect(cluster.servers());
  private long nextKey;

  @Test
  void newKeysWithoutEndKeepTheHotRowsAndCanBeSaved(@TempDir Path directory) {
    SparseTable table = evicting("t");
    long[] hot = range(-100, 0);
    while (nextKey < TOO_MANY) {
      table.push(hot, filled(hot.length * DIM, 1));
      feed(table, BATCH);
    }

    assertThat(table.stats().bytes()).isBetween(BUDGET * 8L / 10, BUDGET * 15L / 16);
    assertThat(table.lookup(hot)).containsOnly(-TOO_MANY / BATCH);
    assertThat(table.lookup(range(0, 50_000))).containsOnly(0);
    assertThat(table.lookup(range(TOO_MANY - 50_000, TOO_MANY))).containsOnly(-1);
    long[] kept = keysOf(table);
    assertThat(ps.save(directory.toString()).rows()).isEqualTo(kept.length);
    ps.load(directory.toString());
    assertThat(keysOf(table)).isEqualTo(kept);
  }

  @Test
  void aLaterTableWorksAtOnceAndComesToItsShare() {
    SparseTable first = evicting("first");
    feed(first, TOO_MANY);
    SparseTable second = evicting("second");

    eventually().until(() -> feed(second, 5 * BATCH) > BUDGET / 3);

    assertThat(first.stats().bytes()).isGreaterThan(BUDGET / 3);
    assertThat(first.lookup(range(TOO_MANY - 20_000, TOO_MANY))).containsOnly(-1);
  }

  @Test
  void aTableThatRefusesGetsItsShareButNoMore() {
    SparseTable cache = evicting("cache");
    feed(cache, TOO_MANY);
    SparseTable kept = ps.sparseTable(sparse("kept").build());

    eventually().until(() -> leftOutBy(kept, keysBelow(40_000)).length == 0);

    assertThat(leftOutBy(kept, keysBelow(TOO_MANY))).isNotEmpty();
    assertThat(feed(cache, BATCH)).isGreaterThan(BUDGET / 3);
  }

  @Test
  void itWorksAfterATableThatRefusesHasFilledTheServer() {
    SparseTable kept = ps.sparseTable(sparse("kept").build());
    assertThat(leftOutBy(kept, keysBelow(TOO_MANY))).isNotEmpty();
    long rows = kept.stats().rows();
    SparseTable cache = evicting("cache");

    feed(cache, 10 * BATCH);

    assertThat(cache.lookup(range(nextKey - BATCH, nextKey))).containsOnly(-1);
    assertThat(kept.stats().rows()).isEqualTo(rows);
  }

  @Test
  void countsOfOneTableDoNotKeepAnotherFromAdmitting() {
    var twice = Admission.afterSightings(2);
    SparseTable first = ps.sparseTable(sparse("first").admission(twice).build());
    SparseTable second = ps.sparseTable(sparse("second").admission(twice).build());
    for (long key = 0; key < 50_000; key += BATCH) {
      first.pull(range(key, key + BATCH));
    }

    eventually()
        .until(
            () -> {
              for (long key = 0; key < 6000; key += 200) {
                second.pull(range(key, key + 200));
              }
              return second.stats().rows() == 6000;
            });

    assertThat(first.stats().rows()).isZero();
  }

  @Test
  void hotCtrRowsGetEmbeddingsThoughColdRowsHaveTakenTheMemory() {
    Ctr ctr = Ctr.of(CtrRule.naive(0), CtrRule.naive(0)).withEmbeddingThreshold(2);
    SparseTable table =
        ps.sparseTable(SparseSpec.builder("t", 33).ctr(ctr).whenFull(WhenFull.EVICT).build());
    feed(table, 100_000);
    long[] hot = range(nextKey - 5000, nextKey);

    eventually()
        .until(() -> leftOutBy(table, hot).length == 0 && table.stats().embeddings() == hot.length);

    assertThat(table.stats().bytes()).isLessThan(BUDGET);
  }

  private SparseTable evicting(String name) {
    return ps.sparseTable(sparse(name).whenFull(WhenFull.EVICT).build());
  }

  /** Pushes new keys, none of which may be refused, and returns the table's bytes. */
  private long feed(SparseTable table, int keys) {
    for (long end = nextKey + keys; nextKey < end; nextKey += BATCH) {
      assertThat(leftOutBy(table, range(nextKey, nextKey + BATCH))).isEmpty();
    }
    return table.stats().bytes();
  }
}
