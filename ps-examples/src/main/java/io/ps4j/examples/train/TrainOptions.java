package io.ps4j.examples.train;

import io.ps4j.examples.model.ModelKind;
import org.jspecify.annotations.Nullable;

/**
 * What the user chose. Whatever is null is chosen to suit the data.
 *
 * @param model the model to train
 * @param job starts the names of the tables, and continues them if they exist
 * @param seed fixes the split, the order of the examples and the initial values
 * @param epochs trains for exactly this long, with no validation
 * @param batchSize the examples in one step
 * @param rate Adagrad's learning rate for the weights; the other rates follow in proportion
 * @param dim the number of factors of a feature
 * @param l2 the penalty on the factors
 */
public record TrainOptions(
    ModelKind model,
    @Nullable String job,
    long seed,
    @Nullable Integer epochs,
    @Nullable Integer batchSize,
    @Nullable Float rate,
    @Nullable Integer dim,
    @Nullable Float l2) {

  /** Leaves everything but the model and the seed to the defaults. */
  public static TrainOptions of(ModelKind model, long seed) {
    return new TrainOptions(model, null, seed, null, null, null, null, null);
  }
}
