package io.ps4j.examples.train;

/** A copy of a model's weights, so that training can go back to its best epoch. */
interface Snapshot {
  /** Copies the weights, in place of any earlier copy. */
  void take();

  /** Writes the copy back. The optimizers keep their state. */
  void restore();
}
