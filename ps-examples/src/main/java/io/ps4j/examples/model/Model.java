package io.ps4j.examples.model;

import io.ps4j.client.DenseTable;
import io.ps4j.client.SparseTable;
import java.util.List;

/** A model whose parameters live on the servers. The object itself holds none. */
public interface Model {
  /** Takes one step: pull, compute, push. Returns each example's score before the step. */
  float[] train(Batch batch);

  /** Returns each example's score, and changes nothing on the servers. */
  float[] predict(Batch batch);

  /** Returns the tables that have a row for each feature. */
  List<SparseTable> sparseTables();

  /** Returns the tables that hold the other parameters. */
  default List<DenseTable> denseTables() {
    return List.of();
  }
}
