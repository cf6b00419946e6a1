package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.dense;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static io.ps4j.server.contract.Fixtures.weightsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ps4j.client.DenseTable;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsTableLostException;
import io.ps4j.client.SparseTable;
import io.ps4j.table.SparseSpec;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A server that restarts empty never passes off fresh rows as the trained ones. */
class EmptyRestartTest {
  private static final SparseSpec ROWS = sparse("rows").build();
  private static final long[] KEYS = {0, 1};

  @ParameterizedTest(name = "rank {0} restarts")
  @ValueSource(ints = {0, 1})
  void everyCallSaysThatTheTableIsLostUntilItIsDropped(int rank) {
    try (var cluster = new ManualCluster(2).startAll();
        PsClient ps = PsClient.connect(cluster.servers())) {
      SparseTable rows = ps.sparseTable(ROWS);
      DenseTable vector = ps.denseTable(dense("vector", 10).build());
      rows.push(KEYS, rowsOf(1, 2));

      cluster.restart(rank);

      try (PsClient newcomer = PsClient.connect(cluster.servers())) {
        // A new table must not take over the id of one that the restarted server has forgotten.
        assertThat(newcomer.sparseTable(sparse("other").build()).id()).isEqualTo(2);
        for (Runnable call :
            List.<Runnable>of(
                () -> rows.pull(KEYS),
                () -> rows.lookup(KEYS),
                () -> rows.push(KEYS, rowsOf(1, 2)),
                () -> rows.stats(),
                () -> weightsOf(vector),
                () -> newcomer.sparseTable("rows"),
                () -> newcomer.sparseTable(ROWS))) {
          assertThatThrownBy(call::run)
              .isInstanceOf(PsTableLostException.class)
              .hasMessageContaining(cluster.address(rank));
        }
        assertThat(newcomer.status().warnings())
            .hasSize(2)
            .allMatch(text -> text.contains(cluster.address(rank)));

        assertThat(newcomer.dropTable("rows")).isTrue();
        assertThat(newcomer.sparseTable(ROWS).pull(KEYS)).containsOnly(0);
      }
    }
  }

  @Test
  void oldHandleDoesNotReadANewTableWithItsNameAndId() {
    try (var cluster = new ManualCluster(1).startAll();
        PsClient ps = PsClient.connect(cluster.servers())) {
      SparseTable trained = ps.sparseTable(ROWS);
      trained.push(KEYS, rowsOf(1, 2));

      cluster.restart(0);
      try (PsClient newcomer = PsClient.connect(cluster.servers())) {
        assertThat(newcomer.sparseTable(ROWS).id()).isEqualTo(trained.id());
      }

      assertThatThrownBy(() -> trained.pull(KEYS)).isInstanceOf(PsTableLostException.class);
    }
  }
}
