package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.weightsOf;

import io.ps4j.client.DenseTable;
import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.client.Table;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** One vector of weights, so that a test can run on a dense table and on a sparse row alike. */
record Weights(
    Table table, Consumer<float[]> pusher, Consumer<float[]> setter, Supplier<float[]> puller) {
  enum Kind {
    DENSE_TABLE,
    SPARSE_ROW
  }

  /** Opens or creates the table named {@code name-KIND}, with zero initial values. */
  static Weights of(PsClient ps, Kind kind, String name, int length, Optimizer optimizer) {
    String fullName = name + "-" + kind;
    if (kind == Kind.DENSE_TABLE) {
      DenseTable table =
          ps.denseTable(DenseSpec.builder(fullName, length).optimizer(optimizer).build());
      return new Weights(table, table::push, table::set, () -> weightsOf(table));
    }
    SparseTable table =
        ps.sparseTable(SparseSpec.builder(fullName, length).optimizer(optimizer).build());
    long[] key = {7};
    return new Weights(
        table,
        gradients -> table.push(key, gradients),
        values -> table.set(key, values),
        () -> table.pull(key));
  }

  void push(float... gradients) {
    pusher.accept(gradients);
  }

  void set(float... values) {
    setter.accept(values);
  }

  float[] pull() {
    return puller.get();
  }
}
