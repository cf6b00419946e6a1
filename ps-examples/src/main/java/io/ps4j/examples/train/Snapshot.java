package io.ps4j.examples.train;

import io.ps4j.client.Table;
import java.util.List;

/** A copy of a model's weights, so that training can go back to its best epoch. */
interface Snapshot {
  /** For a worker that leaves the copy to another. */
  Snapshot NONE =
      new Snapshot() {
        @Override
        public void take() {}

        @Override
        public void restore() {}
      };

  /** Copies the weights, in place of any earlier copy. */
  void take();

  /** Writes the copy back. The optimizers keep their state. */
  void restore();

  /** The tables that hold the copy, if it is on the servers. */
  default List<Table> tables() {
    return List.of();
  }
}
