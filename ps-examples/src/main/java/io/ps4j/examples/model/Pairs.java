package io.ps4j.examples.model;

import java.util.Arrays;

/**
 * The pairwise term of a factorisation machine, in linear time: the products of all pairs add up to
 * half of the square of the sum, less the sum of the squares.
 */
final class Pairs {
  private final Batch batch;
  private final float[] factors;
  private final int dim;
  private final float[] sums;

  Pairs(Batch batch, float[] factors, int dim) {
    this.batch = batch;
    this.factors = factors;
    this.dim = dim;
    this.sums = new float[dim];
  }

  /** Returns the term for one example. */
  float forward(int example) {
    Arrays.fill(sums, 0);
    float squares = 0;
    for (int i = batch.start(example); i < batch.end(example); i++) {
      for (int k = 0; k < dim; k++) {
        float term = factors[i * dim + k] * batch.values[i];
        sums[k] += term;
        squares += term * term;
      }
    }
    float squaredSums = 0;
    for (float sum : sums) {
      squaredSums += sum * sum;
    }
    return (squaredSums - squares) / 2;
  }

  /** Adds the gradients, and those of the L2 penalty, for the example that last went forward. */
  void backward(int example, float slope, float penalty, float[] gradients) {
    for (int i = batch.start(example); i < batch.end(example); i++) {
      float value = batch.values[i];
      for (int k = 0; k < dim; k++) {
        float term = factors[i * dim + k] * value;
        gradients[i * dim + k] += value * (slope * (sums[k] - term) + penalty * term);
      }
    }
  }
}
