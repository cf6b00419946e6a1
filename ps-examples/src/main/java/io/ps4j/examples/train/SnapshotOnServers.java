package io.ps4j.examples.train;

import io.ps4j.client.DenseTable;
import io.ps4j.client.PsClient;
import io.ps4j.client.RowPage;
import io.ps4j.client.SparseTable;
import io.ps4j.client.Table;
import io.ps4j.examples.model.Model;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import java.util.List;
import java.util.stream.Stream;

/**
 * A snapshot in tables of its own, so that one checkpoint holds both the model and its best epoch.
 * Their optimizer, {@code sum()}, has no state to take up room.
 */
final class SnapshotOnServers implements Snapshot {
  private static final String SUFFIX = ".best";

  private final Model model;
  private final List<SparseTable> sparseCopies;
  private final List<DenseTable> denseCopies;

  /** Creates the tables, or opens those that a load has brought back. */
  SnapshotOnServers(PsClient ps, Model model) {
    this.model = model;
    sparseCopies =
        model.sparseTables().stream()
            .map(table -> SparseSpec.builder(table.name() + SUFFIX, table.spec().dim()))
            .map(spec -> ps.sparseTable(spec.optimizer(Optimizer.sum()).build()))
            .toList();
    denseCopies =
        model.denseTables().stream()
            .map(table -> DenseSpec.builder(table.name() + SUFFIX, table.length()))
            .map(spec -> ps.denseTable(spec.optimizer(Optimizer.sum()).build()))
            .toList();
  }

  @Override
  public List<Table> tables() {
    return Stream.<Table>concat(sparseCopies.stream(), denseCopies.stream()).toList();
  }

  @Override
  public void take() {
    sparseCopies.forEach(Table::clear);
    copy(model.sparseTables(), sparseCopies, model.denseTables(), denseCopies);
  }

  @Override
  public void restore() {
    copy(sparseCopies, model.sparseTables(), denseCopies, model.denseTables());
  }

  private static void copy(
      List<SparseTable> fromSparse,
      List<SparseTable> toSparse,
      List<DenseTable> fromDense,
      List<DenseTable> toDense) {
    for (int i = 0; i < fromSparse.size(); i++) {
      for (RowPage page : fromSparse.get(i).scan()) {
        toSparse.get(i).set(page.keys(), page.values());
      }
    }
    for (int i = 0; i < fromDense.size(); i++) {
      float[] weights = new float[Math.toIntExact(fromDense.get(i).length())];
      fromDense.get(i).pull(weights);
      toDense.get(i).set(weights);
    }
  }
}
