package io.ps4j.examples.train;

import static java.util.Objects.requireNonNullElse;

import io.ps4j.examples.model.ModelKind;
import io.ps4j.examples.model.ModelSettings;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;

/** Chooses whatever the user left open, from the size and shape of the data. */
final class Defaults {
  static final int EPOCHS_WITHOUT_VALIDATION = 10;

  private static final long MIN_BUFFER_BYTES = 256L << 10;
  private static final long MAX_BUFFER_BYTES = 32L << 20;
  private static final int STEPS_AN_EPOCH = 50;
  private static final long PATIENCE_EXAMPLES = 200_000;

  /**
   * Adagrad's first step is as long for a feature seen once as for one seen a thousand times,
   * unless its sum of squares starts above 0. This start is worth a few dozen sightings of a value
   * of 1.
   */
  private static final float ACCUMULATOR = 10;

  private Defaults() {}

  /**
   * Returns the size of a worker's shuffle buffer. The stores around it take about twice as much.
   * Threads share one heap, and processes follow suit so as to shuffle alike.
   */
  static long bufferBytes(int workers) {
    long all = Math.min(MAX_BUFFER_BYTES, Runtime.getRuntime().maxMemory() / 12);
    return Math.max(MIN_BUFFER_BYTES, all / workers);
  }

  /** Returns the examples that one worker learns in a step. */
  static int batchSize(TrainOptions options, Split split, int workers) {
    int size = clamp(split.training.largest() / STEPS_AN_EPOCH, 16, 1024);
    if (workers > 1) {
      // Their clients may hold a whole step's gradients.
      size = clamp((long) (Batcher.MAX_FEATURES / split.summary.features()), 1, size);
    }
    return requireNonNullElse(options.batchSize(), size);
  }

  /**
   * Returns the epochs that may pass without a gain. Factors can take several to leave their small
   * start while the error stands still, so they get more wherever epochs are cheap.
   */
  static int patience(ModelKind model, long examples) {
    long affordable = PATIENCE_EXAMPLES / examples;
    return model == ModelKind.LR ? clamp(affordable, 1, 3) : clamp(affordable, 2, 10);
  }

  static ModelSettings settings(TrainOptions options, Summary data) {
    boolean ratings = options.model() == ModelKind.MF;
    int dim = requireNonNullElse(options.dim(), ratings ? 16 : 8);
    // A step moves the weights of all features at once, so the more there are, the less each may.
    float rate =
        requireNonNullElse(
            options.rate(), (float) ((ratings ? 0.3 : 0.8) / Math.sqrt(data.squaredLength())));
    // However many pairs an example has, their random start should shift its score by this much.
    double initialNoise = ratings ? 0.02 : 0.1;
    double deviation = Math.sqrt(initialNoise / (data.squaredLength() * Math.sqrt(dim / 2.0)));
    float accumulator = (float) (ACCUMULATOR * data.squaredValue());
    return new ModelSettings(
        data.loss(options.model().task()),
        dim,
        data.fields(),
        adagrad(rate, accumulator),
        ratings ? adagrad(rate, accumulator) : adagrad(rate / 2, 2 * accumulator),
        adagrad(rate / 5, ACCUMULATOR),
        Initializer.normal(0, (float) deviation),
        requireNonNullElse(options.l2(), ratings ? 0.08f : 0.02f),
        options.seed());
  }

  private static Optimizer adagrad(float rate, float accumulator) {
    return Optimizer.adagrad(rate).withInitialAccumulator(accumulator);
  }

  private static int clamp(long value, int lowest, int highest) {
    return (int) Math.max(lowest, Math.min(highest, value));
  }
}
