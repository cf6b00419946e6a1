package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.DIM;
import static io.ps4j.server.contract.Fixtures.dense;
import static io.ps4j.server.contract.Fixtures.eventually;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static io.ps4j.server.contract.Fixtures.weightsOf;
import static io.ps4j.server.contract.StoredRows.keysOf;
import static io.ps4j.server.contract.StoredRows.leftOutBy;
import static io.ps4j.server.contract.StoredRows.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.ps4j.client.PsClient;
import io.ps4j.client.PsFullException;
import io.ps4j.client.ServerStatus;
import io.ps4j.client.SparseTable;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.server.LocalCluster;
import io.ps4j.server.contract.Proxy.Fate;
import io.ps4j.server.internal.Budgets;
import io.ps4j.table.Admission;
import io.ps4j.table.Ctr;
import io.ps4j.table.CtrRule;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.Initializer;
import io.ps4j.table.SparseSpec;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables that refuse new rows at the memory bound. */
class FullServerTest {
  private static final int BUDGET = 1 << 20;
  private static final int TOO_MANY = 80_000;

  @AutoClose private final LocalCluster cluster = LocalCluster.start(2, s -> s.memory(BUDGET));

  @AutoClose
  private final PsClient ps = PsClient.builder(cluster.servers()).chunkBytes(8192).build();

  private final SparseTable table =
      ps.sparseTable(sparse("t").initializer(Initializer.constant(5)).build());

  @Test
  void aPushAppliesWhatFitsAndListsExactlyTheRest() {
    long[] keys = LongStream.range(0, 2 * TOO_MANY).map(i -> i % TOO_MANY - 100).toArray();

    PsFullException full =
        catchThrowableOfType(
            PsFullException.class, () -> table.push(keys, filled(keys.length * DIM, 1)));

    long[] stored = keysOf(table);
    assertThat(full).hasMessageContainingAll(full.keys().length + " new keys", "--memory");
    assertThat(full.keys()).isSorted();
    assertThat(Arrays.stream(full.keys()).map(table::serverOf).distinct().count()).isEqualTo(2);
    assertThat(union(stored, full.keys())).isEqualTo(range(-100, TOO_MANY - 100));
    assertThat(table.lookup(stored)).containsOnly(3);
    assertThat(table.lookup(full.keys())).containsOnly(5);
    for (ServerStatus server : ps.status().servers()) {
      assertThat(server.tableBytes()).isBetween(BUDGET * 85L / 100, BUDGET * 15L / 16);
    }
  }

  @Test
  void aFullTableStillPullsTrainsAndSaves(@TempDir Path directory) {
    long[] leftOut = leftOutBy(table, keysBelow(TOO_MANY));
    long[] stored = keysOf(table);

    assertThat(table.pull(leftOut)).containsOnly(5);
    assertThat(leftOutBy(table, stored)).isEmpty();
    assertThatThrownBy(() -> table.set(new long[] {leftOut[0], stored[0]}, rowsOf(8, 3)))
        .isInstanceOfSatisfying(
            PsFullException.class, full -> assertThat(full.keys()).containsExactly(leftOut[0]));
    assertThat(ps.save(directory.toString()).rows()).isEqualTo(stored.length);
    ps.load(directory.toString());

    assertThat(keysOf(table)).isEqualTo(stored);
    assertThat(table.pull(stored)).containsOnly(3);
  }

  @Test
  void aRetriedPushListsTheSameKeysThoughRoomHasComeSince() {
    try (var proxied = new ProxiedCluster(1, server -> server.memory(BUDGET));
        PsClient client = PsClient.builder(proxied.servers()).chunkBytes(4 << 20).build()) {
      SparseTable hog = client.sparseTable(sparse("hog").build());
      SparseTable rows = client.sparseTable(sparse("rows").build());
      hog.pull(keysBelow(10_000));
      proxied.hold(PsCmdID.PS_PUSH_SPARSE_TABLE);
      var push = CompletableFuture.supplyAsync(() -> leftOutBy(rows, keysBelow(20_000)));
      proxied.awaitHeld(1);

      hog.clear();
      proxied.proxy(0).treatReplies(any -> Fate.DELIVER);
      proxied.proxy(0).cutStreams();

      assertThat(push.join()).isNotEmpty();
      assertThat(proxied.requests(0, PsCmdID.PS_PUSH_SPARSE_TABLE)).hasSizeGreaterThan(1);
      assertThat(union(keysOf(rows), push.join())).isEqualTo(keysBelow(20_000));
      assertThat(rows.lookup(keysOf(rows))).containsOnly(-1);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"remove", "clear", "drop"})
  void freedMemoryGoesToOtherTables(String how) {
    leftOutBy(table, keysBelow(TOO_MANY));
    DenseSpec vector = dense("vector", 100_000).build();
    assertThatThrownBy(() -> ps.denseTable(vector)).isInstanceOf(PsFullException.class);

    switch (how) {
      case "remove" -> table.remove(range(1000, TOO_MANY));
      case "clear" -> table.clear();
      default -> ps.dropTable("t");
    }

    eventually().until(() -> ps.status().servers().stream().allMatch(FullServerTest::hasRoom));
    assertThat(weightsOf(ps.denseTable(vector))).containsOnly(0);
    assertThat(leftOutBy(ps.sparseTable(sparse("other").build()), keysBelow(10_000))).isEmpty();
  }

  @Test
  void everyByteComesBackAfterClearDropAndClose(@TempDir Path directory) {
    long before = Budgets.SHARED.used();
    Ctr ctr = Ctr.of(CtrRule.naive(1), CtrRule.naive(1)).withEmbeddingThreshold(0);
    try (LocalCluster shared = LocalCluster.start(2);
        PsClient client = PsClient.connect(shared.servers())) {
      SparseTable rare =
          client.sparseTable(sparse("rare").admission(Admission.afterSightings(2)).build());
      SparseTable clicks = client.sparseTable(SparseSpec.builder("clicks", 3).ctr(ctr).build());
      rare.pull(keysBelow(2000));
      rare.pull(keysBelow(1000));
      leftOutBy(clicks, keysBelow(1000));
      client.save(directory.toString());
      clicks.remove(keysBelow(500));
      assertThat(Budgets.SHARED.used()).isGreaterThan(before);

      rare.clear();
      client.dropTable("clicks");
      assertThat(Budgets.SHARED.used()).isEqualTo(before);

      client.denseTable(dense("vector", 1000).build());
      client.load(directory.toString());
    }
    assertThat(Budgets.SHARED.used()).isEqualTo(before);
  }

  private static boolean hasRoom(ServerStatus server) {
    return server.tableBytes() < BUDGET / 8;
  }

  private static long[] union(long[] some, long[] others) {
    return LongStream.concat(Arrays.stream(some), Arrays.stream(others)).sorted().toArray();
  }
}
