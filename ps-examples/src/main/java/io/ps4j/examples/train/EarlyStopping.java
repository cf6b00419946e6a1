package io.ps4j.examples.train;

/** Decides from the validation error when more epochs have stopped paying. */
final class EarlyStopping {
  private static final int MAX_EPOCHS = 40;
  private static final double WORTHWHILE_GAIN = 0.001;

  private final int patience;
  private double bestError = Double.POSITIVE_INFINITY;
  private double errorAtLastGain = Double.POSITIVE_INFINITY;
  private int epochs;
  private int bestEpoch;
  private int epochOfLastGain;

  /** Takes the number of epochs in a row that may pass without a worthwhile gain. */
  EarlyStopping(int patience) {
    this.patience = patience;
  }

  /** Records the error after one more epoch, and tells whether it is the lowest so far. */
  boolean isBest(double error) {
    epochs++;
    if (error < errorAtLastGain * (1 - WORTHWHILE_GAIN)) {
      errorAtLastGain = error;
      epochOfLastGain = epochs;
    }
    if (error < bestError) {
      bestError = error;
      bestEpoch = epochs;
    }
    return bestEpoch == epochs;
  }

  boolean shouldStop() {
    return epochs - epochOfLastGain >= patience || epochs == MAX_EPOCHS;
  }

  int bestEpoch() {
    return bestEpoch;
  }
}
