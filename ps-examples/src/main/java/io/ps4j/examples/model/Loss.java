package io.ps4j.examples.model;

/**
 * Measures a model's score against a label. A score of 0 stands for the average of the training
 * labels, so an empty model starts from there, however rare the positives or large the ratings.
 */
public sealed interface Loss {
  /** Returns the derivative, with respect to the score, of the loss that training minimises. */
  float slope(float score, float label);

  /** Returns the log-loss, or the squared error in the units of the ratings. */
  double error(float score, float label);

  /**
   * The loss for two classes.
   *
   * @param baseLogOdds the log-odds of the label 1 in the training data
   */
  record Logistic(double baseLogOdds) implements Loss {
    @Override
    public float slope(float score, float label) {
      // StrictMath gives the same bits on every machine, and so the same model for a seed.
      return (float) (1 / (1 + StrictMath.exp(-(baseLogOdds + score))) - label);
    }

    @Override
    public double error(float score, float label) {
      double margin = label == 1 ? baseLogOdds + score : -(baseLogOdds + score);
      return Math.max(-margin, 0) + StrictMath.log1p(StrictMath.exp(-Math.abs(margin)));
    }
  }

  /** The loss for ratings. A score counts standard deviations from the mean rating. */
  record Squared(double mean, double deviation, double lowest, double highest) implements Loss {
    @Override
    public float slope(float score, float label) {
      return (float) (score - (label - mean) / deviation);
    }

    @Override
    public double error(float score, float label) {
      double rating = Math.max(lowest, Math.min(highest, mean + deviation * score));
      return (rating - label) * (rating - label);
    }
  }
}
