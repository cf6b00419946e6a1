package io.ps4j.table;

/** What sparse and dense specs share. Specs are immutable, and equal if all their parts are. */
public sealed interface TableSpec permits SparseSpec, DenseSpec {
  /** The table's name, unique in its cluster. */
  String name();

  /** Gives each weight its first value. */
  Initializer initializer();

  /** Turns gradients into updates, on the servers. */
  Optimizer optimizer();

  /** With the key and the column, fixes every initial value. */
  long seed();

  /** How the servers store the weights. */
  WeightType weightType();
}
