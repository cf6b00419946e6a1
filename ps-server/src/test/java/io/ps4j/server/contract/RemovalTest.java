package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.DIM;
import static io.ps4j.server.contract.Fixtures.eventually;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static io.ps4j.server.contract.StoredRows.keysOf;
import static io.ps4j.server.contract.StoredRows.leftOutBy;
import static io.ps4j.server.contract.StoredRows.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import com.google.protobuf.ByteString;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.SparseTable;
import io.ps4j.server.LocalCluster;
import io.ps4j.table.Optimizer;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Rows that go by name, by a shrink and by age. */
class RemovalTest {
  private static final int SHRINK = 4;

  @AutoClose private final LocalCluster cluster = LocalCluster.start(2);
  @AutoClose private final PsClient ps = PsClient.connect(cluster.servers());

  @Test
  void aRemovedKeyLosesItsWeightsAndItsState() {
    SparseTable table = ps.sparseTable(sparse("t").optimizer(Optimizer.adagrad(1)).build());
    long[] keys = {0, -1, Long.MIN_VALUE};
    table.push(keys, rowsOf(3, 3, 3));

    table.remove(new long[] {-1, 77, Long.MIN_VALUE, -1});
    table.remove(new long[0]);

    assertThat(keysOf(table)).containsExactly(0);
    table.push(keys, rowsOf(4, 4, 4));
    assertThat(table.pull(keys)).containsExactly(rowsOf(-1.8f, -1, -1), within(1e-6f));
  }

  @Test
  void aShrinkRemovesWhatHasGoneUnusedForThatManyShrinks() {
    SparseTable table = ps.sparseTable(sparse("t").keepAges(true).build());
    leftOutBy(table, keysBelow(4000));
    long bytes = table.stats().bytes();

    assertThat(table.shrink(2)).isZero();
    table.pull(range(0, 100));
    table.set(range(100, 200), filled(100 * DIM, -1));
    table.lookup(range(200, 4000));

    assertThat(table.shrink(2)).isEqualTo(3800);
    assertThat(keysOf(table)).isEqualTo(keysBelow(200));
    assertThat(table.lookup(keysBelow(200))).containsOnly(-1);
    assertThat(table.stats().bytes()).isLessThan(bytes / 2);
    assertThat(table.shrinkAsync(2).join()).isEqualTo(200);
    assertThat(table.stats().bytes()).isZero();
  }

  @Test
  void paddlesShrinkActsOnTheServerThatGetsIt() {
    SparseTable table = ps.sparseTable(sparse("t").keepAges(true).build());
    table.pull(keysBelow(6));
    try (var stub = new PlainStub(cluster.server(1))) {
      var shrink = PlainStub.command(SHRINK, table.id());
      assertThat(stub.refuse(shrink)).contains("threshold");
      assertThat(stub.refuse(shrink.clone().addParams(ByteString.copyFromUtf8("0"))))
          .contains("from 1 to 2047");

      stub.succeed(shrink.addParams(ByteString.copyFromUtf8("2")));
      table.pull(new long[] {3});
      stub.succeed(shrink);
    }

    assertThat(keysOf(table)).containsExactly(0, 2, 3, 4);
  }

  @Test
  void aTableWithoutAgesCannotShrink() {
    SparseTable table = ps.sparseTable(sparse("t").build());
    table.pull(keysBelow(6));

    assertThatThrownBy(() -> table.shrink(1))
        .isInstanceOf(PsInvalidCallException.class)
        .hasMessageContaining("keepAges(true)");
    assertThatIllegalArgumentException().isThrownBy(() -> table.shrink(0));
    assertThat(table.stats().rows()).isEqualTo(6);
  }

  @Test
  void expiredRowsAreFreedWithoutACall() {
    SparseTable brief = ps.sparseTable(sparse("brief").expireAfter(Duration.ofMillis(50)).build());
    SparseTable lasting = ps.sparseTable(sparse("lasting").expireAfter(Duration.ofDays(1)).build());
    leftOutBy(lasting, keysBelow(1000));

    for (int round = 0; round < 2; round++) {
      leftOutBy(brief, keysBelow(1000));
      eventually().until(() -> brief.stats().bytes() == 0);
    }

    assertThat(brief.lookup(keysBelow(1000))).containsOnly(0);
    assertThat(lasting.lookup(keysBelow(1000))).containsOnly(-1);
  }
}
