package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.dense;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.inParallel;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static io.ps4j.server.contract.Fixtures.weightsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.ps4j.client.DenseTable;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.PsTableLostException;
import io.ps4j.client.SparseTable;
import io.ps4j.client.TableStats;
import io.ps4j.server.LocalCluster;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Creating, opening, clearing and dropping tables. */
class TablesTest {
  private static final long[] KEYS = {0, 1, 2};

  @AutoClose private final LocalCluster cluster = LocalCluster.start(3);
  @AutoClose private final PsClient ps = PsClient.connect(cluster.servers());

  @Test
  void equalSpecOrNameOpensTheTrainedTable() {
    SparseSpec spec =
        sparse("rows").initializer(Initializer.constant(1)).mixKeys(true).seed(-7).build();
    DenseSpec denseSpec =
        dense("vector", 5).optimizer(Optimizer.adamW(0.1f).withBetas(0.5f, 0.6f)).build();
    ps.sparseTable(spec).push(KEYS, rowsOf(3, 3, 3));
    ps.denseTableAsync(denseSpec).join().set(filled(5, 8));

    try (PsClient other = PsClient.connect(cluster.servers())) {
      assertThat(other.sparseTableAsync(spec).join().pull(KEYS)).containsOnly(-2);
      assertThat(other.sparseTableAsync("rows").join().spec()).isEqualTo(spec);
      assertThat(weightsOf(other.denseTableAsync("vector").join())).containsOnly(8);
      assertThat(other.tablesAsync().join()).containsExactly(spec, denseSpec);
    }
  }

  @Test
  void unknownTableIsNamedBesideTheKnownOnesAndIsNotCreated() {
    SparseTable known = ps.sparseTable(sparse("items").build());

    assertThatThrownBy(() -> ps.sparseTable("itmes"))
        .isInstanceOf(PsInvalidCallException.class)
        .hasMessageContainingAll("itmes", "items");
    assertThatThrownBy(ps.denseTableAsync("layers")::join)
        .hasCauseInstanceOf(PsInvalidCallException.class);
    assertThatThrownBy(() -> ps.denseTable("items"))
        .isInstanceOf(PsInvalidCallException.class)
        .hasMessageContainingAll("items", "dense", "sparse");
    assertThat(ps.tables()).containsExactly(known.spec());
  }

  @Test
  void differingSpecIsRefusedWithBothValuesAndChangesNothing() {
    SparseTable rows = ps.sparseTable(sparse("t").seed(11).build());
    DenseTable vector = ps.denseTable(dense("v", 100).build());
    rows.push(KEYS, rowsOf(1, 1, 1));

    assertDiffers(
        SparseSpec.builder("t", 8).optimizer(Optimizer.sgd(1)).seed(11).build(), "dim 4", "dim 8");
    assertDiffers(sparse("t").seed(12).build(), "seed 11", "seed 12");
    assertDiffers(sparse("t").seed(11).optimizer(Optimizer.adam(1)).build(), "sgd", "adam");
    assertDiffers(
        sparse("t").seed(11).optimizer(Optimizer.sgd(0.5f)).build(), "rate=1.0", "rate=0.5");
    assertDiffers(
        sparse("t").seed(11).initializer(Initializer.constant(2)).build(), "zeros", "constant");
    assertDiffers(sparse("t").seed(11).mixKeys(true).build(), "mixed keys");
    assertDiffers(dense("t", 4).seed(11).build(), "sparse t", "dense t");
    assertDiffers(dense("v", 101).build(), "length 100", "length 101");

    assertThat(ps.tables()).containsExactly(rows.spec(), vector.spec());
    assertThat(rows.pull(KEYS)).containsOnly(-1);
  }

  @Test
  void clientsThatCreateTheSameTablesAtOnceShareThem() {
    int clients = 4;
    int tables = 10;

    List<List<Integer>> ids =
        inParallel(
            clients,
            worker -> {
              try (PsClient client = PsClient.connect(cluster.servers())) {
                List<Integer> own = new ArrayList<>();
                for (int i = 0; i < tables; i++) {
                  SparseTable table = client.sparseTable(sparse("shared-" + i).build());
                  table.push(KEYS, rowsOf(1, 1, 1));
                  own.add(table.id());
                  client.denseTable(dense("own-" + worker + "-" + i, 3).build());
                }
                return own;
              }
            });

    assertThat(ids).containsOnly(ids.get(0));
    assertThat(ps.status().tables())
        .map(TableStats::id)
        .hasSize(tables * (1 + clients))
        .doesNotHaveDuplicates();
    for (int i = 0; i < tables; i++) {
      assertThat(ps.sparseTable("shared-" + i).pull(KEYS)).containsOnly(-clients);
    }
  }

  @Test
  void ofRacingSpecsThatDifferExactlyOneWins() {
    for (int round = 0; round < 10; round++) {
      String name = "contested-" + round;

      List<Throwable> outcomes =
          inParallel(
              4,
              i -> catchThrowable(() -> ps.sparseTable(SparseSpec.builder(name, i + 1).build())));

      assertThat(outcomes).filteredOn(PsInvalidCallException.class::isInstance).hasSize(3);
      assertThat(ps.sparseTable(name).dim()).isEqualTo(outcomes.indexOf(null) + 1);
    }
  }

  @Test
  void clearAllEmptiesEveryTableOnEveryServer() {
    SparseTable rows = ps.sparseTable(sparse("rows").build());
    DenseTable vector =
        ps.denseTable(dense("vector", 30).initializer(Initializer.uniform(-1, 1)).build());
    float[] initial = weightsOf(vector);
    rows.push(KEYS, rowsOf(1, 1, 1));
    vector.push(filled(30, 1));

    ps.clearAll();

    assertThat(rows.statsAsync().join().rows()).isZero();
    assertThat(rows.pull(KEYS)).containsOnly(0);
    assertArrayEquals(initial, weightsOf(vector));
  }

  @Test
  void droppedTableFreesItsNameAndFailsItsHandles() {
    SparseTable dropped = ps.sparseTable(sparse("rows").build());
    SparseTable kept = ps.sparseTable(sparse("kept").build());
    dropped.push(KEYS, rowsOf(1, 1, 1));
    kept.push(KEYS, rowsOf(1, 1, 1));

    assertThat(ps.dropTable("rows")).isTrue();
    assertThat(ps.dropTableAsync("rows").join()).isFalse();
    SparseTable successor = ps.sparseTable(dropped.spec());

    assertThatThrownBy(() -> dropped.push(KEYS, rowsOf(1, 1, 1)))
        .isInstanceOf(PsTableLostException.class)
        .hasMessageContaining("rows");
    assertThat(successor.pull(KEYS)).containsOnly(0);
    assertThat(kept.pull(KEYS)).containsOnly(-1);
  }

  private void assertDiffers(TableSpec spec, String... values) {
    assertThatThrownBy(
            () -> {
              if (spec instanceof SparseSpec sparse) {
                ps.sparseTable(sparse);
              } else {
                ps.denseTable((DenseSpec) spec);
              }
            })
        .isInstanceOf(PsInvalidCallException.class)
        .hasMessageContainingAll(values);
  }
}
