package io.ps4j.examples.synthetic;

import java.util.Random;

/** The hidden parameters of one kind of thing, such as users: a bias and tastes for each. */
final class Truth {
  private static final int TASTES = 3;

  private final double[] biases;
  private final double[][] tastes;

  Truth(Random random, int count, double biasDeviation) {
    biases = new double[count];
    tastes = new double[count][TASTES];
    for (int id = 0; id < count; id++) {
      biases[id] = biasDeviation * random.nextGaussian();
      for (int k = 0; k < TASTES; k++) {
        tastes[id][k] = random.nextGaussian();
      }
    }
  }

  /** Picks one, the low ids more often, as some users and items are busier than others. */
  int pick(Random random) {
    double draw = random.nextDouble();
    return (int) (biases.length * draw * draw);
  }

  double bias(int id) {
    return biases[id];
  }

  /** Returns how well two things go together, with mean 0 and deviation 1 over all pairs. */
  double affinity(int id, Truth others, int otherId) {
    double sum = 0;
    for (int k = 0; k < TASTES; k++) {
      sum += tastes[id][k] * others.tastes[otherId][k];
    }
    return sum / Math.sqrt(TASTES);
  }
}
