package io.ps4j.examples.train;

/**
 * The area under the ROC curve, from a histogram of scores, so in fixed memory. Scores near 0 count
 * as tied only if they are within about 0.0001. Not thread-safe.
 */
public final class Auc {
  private static final int BINS = 1 << 16;
  private static final double SCALE = 4;

  private final long[] positives = new long[BINS];
  private final long[] negatives = new long[BINS];

  /** Adds an example, with a score on the scale of log-odds. */
  public void add(double score, boolean positive) {
    double position = (1 + score / (Math.abs(score) + SCALE)) / 2;
    int bin = Math.min(BINS - 1, (int) (position * BINS));
    (positive ? positives : negatives)[bin]++;
  }

  /** Adds the other workers' examples, of which there are at most {@code bound} in all. */
  void sumOver(Team team, long bound) {
    team.sum(positives, bound);
    team.sum(negatives, bound);
  }

  /** Returns the chance that a positive outscores a negative, or NaN without both classes. */
  public double value() {
    double wins = 0;
    double positivesSoFar = 0;
    double negativesSoFar = 0;
    for (int bin = 0; bin < BINS; bin++) {
      wins += positives[bin] * (negativesSoFar + negatives[bin] / 2.0);
      positivesSoFar += positives[bin];
      negativesSoFar += negatives[bin];
    }
    return wins / (positivesSoFar * negativesSoFar);
  }
}
