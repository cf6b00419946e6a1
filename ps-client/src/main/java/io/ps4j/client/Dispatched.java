package io.ps4j.client;

import io.ps4j.client.internal.Delivery;

/**
 * The rows that a {@link Messenger#dispatch} has brought to this worker, and the handle for its
 * {@link Messenger#combine}. They are ordered by the rank that sent them, and then by their place
 * in that worker's call. A handle that is never combined needs no closing.
 */
public final class Dispatched {
  final Delivery delivery;

  Dispatched(Delivery delivery) {
    this.delivery = delivery;
  }

  /** How many rows have come. */
  public int count() {
    return delivery.count();
  }

  /** The floats in a row. */
  public int dim() {
    return delivery.dim();
  }

  /** {@code count() x dim()} floats. The array belongs to the caller, who may compute in place. */
  public float[] rows() {
    return delivery.rows();
  }

  /** The rank that sent this row. */
  public int sourceRank(int row) {
    return delivery.sourceRank(row);
  }

  /** The place of this row among the rows that its sender dispatched. */
  public int sourceRow(int row) {
    return delivery.sourceRow(row);
  }
}
