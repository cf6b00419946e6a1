package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static io.ps4j.server.contract.StoredRows.keysOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.server.LocalCluster;
import io.ps4j.server.contract.Proxy.Fate;
import io.ps4j.table.Admission;
import io.ps4j.table.Initializer;
import io.ps4j.table.SparseSpec;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class AdmissionTest {
  private static final SparseSpec THIRD_SIGHTING =
      sparse("t")
          .initializer(Initializer.constant(5))
          .admission(Admission.afterSightings(3))
          .build();

  @AutoClose private final LocalCluster cluster = LocalCluster.start(1);
  @AutoClose private final PsClient ps = PsClient.connect(cluster.servers());
  private final SparseTable table = ps.sparseTable(THIRD_SIGHTING);

  @Test
  void onlyPullsCountAndPushesAreIgnoredUntilThen() {
    long[] key = {7};
    for (int sighting = 1; sighting <= 3; sighting++) {
      table.lookup(key);
      table.push(key, rowsOf(1));
      assertThat(table.stats().rows()).isZero();
      assertThat(table.pull(key)).containsOnly(5);
      assertThat(table.stats().awaitingAdmission()).isEqualTo(sighting < 3 ? 1 : 0);
    }

    table.push(key, rowsOf(1));

    assertThat(table.pull(key)).containsOnly(4);
  }

  @Test
  void repeatsWithinAPullCount() {
    table.pull(new long[] {1, 2, 1, 65, 2, 1});
    assertThat(keysOf(table)).containsExactly(1);

    table.pull(new long[] {65, 2});
    assertThat(keysOf(table)).containsExactly(1, 2);
  }

  @Test
  void aSetAdmitsAndARemovalForgetsTheCount() {
    table.pull(new long[] {1, 2, 2});

    table.set(new long[] {1}, rowsOf(9));
    table.remove(new long[] {2});

    assertThat(table.stats().awaitingAdmission()).isZero();
    assertThat(table.pull(new long[] {1, 2})).isEqualTo(rowsOf(9, 5));
    assertThat(keysOf(table)).containsExactly(1);
  }

  @Test
  void aPlainStubCountsByRepeatsOrBySightings() {
    try (var stub = new PlainStub(cluster.server(0))) {
      stub.read(PlainStub.pullSparse(table.id(), 9, 2, 9, 2, 9, 9));
      var counts = PlainStub.u32(-1).concat(PlainStub.u32(2));
      stub.read(PlainStub.pullSparse(table.id(), 5, 4).setSightings(counts));

      assertThat(keysOf(table)).containsExactly(5, 9);
      assertThat(stub.refuse(PlainStub.pullSparse(table.id(), 4).setSightings(counts)))
          .contains("4 bytes of sightings");
    }
  }

  @Test
  void aRetriedPullCountsOnce() {
    try (var proxied = new ProxiedCluster(1);
        PsClient client = PsClient.connect(proxied.servers())) {
      SparseTable rare = client.sparseTable(THIRD_SIGHTING);
      var first = new AtomicBoolean(true);
      proxied
          .proxy(0)
          .treatReplies(
              request ->
                  request.hasSightings() && first.getAndSet(false) ? Fate.CUT : Fate.DELIVER);

      assertThat(rare.pull(new long[] {1, 1})).containsOnly(5);

      assertThat(proxied.requests(0, PsCmdID.PS_PULL_SPARSE_TABLE)).hasSizeGreaterThan(1);
      assertThat(rare.stats().rows()).isZero();
      rare.pull(new long[] {1});
      assertThat(rare.stats().rows()).isOne();
    }
  }

  @Test
  void eachSightingAdmitsByChanceAndAlikeOnAnyCluster() {
    SparseSpec spec = sparse("p").admission(Admission.byProbability(0.25f)).build();
    SparseTable alone = ps.sparseTable(spec);
    for (int sightings = 1; sightings <= 3; sightings++) {
      alone.pull(keysBelow(20_000));
      assertThat(alone.stats().rows() / 20_000.0)
          .isCloseTo(1 - Math.pow(0.75, sightings), within(0.012));
    }

    try (LocalCluster three = LocalCluster.start(3);
        PsClient client = PsClient.connect(three.servers())) {
      SparseTable spread = client.sparseTable(spec);
      spread.pull(LongStream.range(0, 60_000).map(i -> i % 20_000).toArray());
      assertThat(keysOf(spread)).isEqualTo(keysOf(alone));
    }
  }
}
