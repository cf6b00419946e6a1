package io.ps4j.examples.train;

/** Hears how training goes, on the thread that trains. */
public interface Progress {
  /** Hears nothing. */
  Progress SILENT = new Progress() {};

  /** Receives a decision that the user may want to know of. */
  default void note(String message) {}

  /** Announces a pass over this worker's examples. Epochs count from 1. */
  default void epochStarted(int epoch, long examples) {}

  /** Reports that so many more examples have been learnt from. */
  default void advanced(int examples) {}

  /** Ends an epoch with a line of its results. */
  default void epochEnded(int epoch, String results) {}
}
