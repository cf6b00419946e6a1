package io.ps4j.table.internal;

import io.ps4j.table.CtrRule;
import io.ps4j.table.Initializer;
import java.util.Arrays;
import java.util.Map;

/** One of Paddle's update rules, on {@code width} weights that are followed by their state. */
final class CtrUpdater {
  /* The arithmetic is in doubles, where nothing here can overflow. What is stored is clamped. */

  private enum Rule {
    NAIVE,
    ADAGRAD,
    STD_ADAGRAD,
    ADAM,
    SHARED_ADAM
  }

  private final Rule rule;
  private final int width;
  private final InitialValues initialValues;
  private final float low;
  private final float high;
  private final float initialG2Sum;
  private final float beta1;
  private final float beta2;
  private final float epsilon;
  float rate;

  CtrUpdater(CtrRule given, int width, long seed) {
    Map<String, Float> settings = given.settings();
    this.width = width;
    rule =
        switch (given.name()) {
          case "naive" -> Rule.NAIVE;
          case "adagrad" -> Rule.ADAGRAD;
          case "stdAdagrad" -> Rule.STD_ADAGRAD;
          case "adam" -> Rule.ADAM;
          case "sharedAdam" -> Rule.SHARED_ADAM;
          default -> throw new IllegalArgumentException("no kernel for " + given);
        };
    float range = settings.getOrDefault("initialRange", 0f);
    initialValues = new InitialValues(Initializer.uniform(-range, range), seed);
    rate = settings.getOrDefault("rate", 0f);
    low = settings.getOrDefault("low", 0f);
    high = settings.getOrDefault("high", 0f);
    initialG2Sum = settings.getOrDefault("initialG2Sum", 0f);
    beta1 = settings.getOrDefault("beta1", 0f);
    beta2 = settings.getOrDefault("beta2", 0f);
    epsilon = settings.getOrDefault("epsilon", 0f);
  }

  /** The weights and their state. */
  int floats() {
    return switch (rule) {
      case NAIVE -> width;
      case ADAGRAD -> width + 1;
      case STD_ADAGRAD -> 2 * width;
      case ADAM -> 3 * width + 2;
      case SHARED_ADAM -> width + 4;
    };
  }

  void create(long key, int firstColumn, boolean zeros, float[] row, int at) {
    Arrays.fill(row, at, at + floats(), 0);
    if (!zeros) {
      initialValues.fill(key, firstColumn, row, at, width);
    }
    for (int i = at; i < at + width; i++) {
      move(row, i, 0);
    }
    if (isAdam()) {
      row[at + floats() - 2] = beta1;
      row[at + floats() - 1] = beta2;
    }
  }

  /** False if a step from this state could give a NaN. */
  boolean isSound(float[] row, int at) {
    int squares = at + width + (rule == Rule.ADAM ? width : rule == Rule.SHARED_ADAM ? 1 : 0);
    int end = at + floats();
    for (int i = squares; i < end; i++) {
      if (row[i] < 0 || (isAdam() && i >= end - 2 && row[i] >= 1)) {
        return false;
      }
    }
    return true;
  }

  /** {@code scale} divides the gradients of the two Adagrad rules. */
  void step(float[] row, int at, float[] gradients, int from, float scale) {
    switch (rule) {
      case NAIVE -> {
        for (int i = 0; i < width; i++) {
          move(row, at + i, (double) rate * gradients[from + i]);
        }
      }
      case ADAGRAD, STD_ADAGRAD -> adagrad(row, at, gradients, from, scale);
      case ADAM, SHARED_ADAM -> adam(row, at, gradients, from);
    }
  }

  private void adagrad(float[] row, int at, float[] gradients, int from, float scale) {
    boolean shared = rule == Rule.ADAGRAD;
    double squares = 0;
    for (int i = 0; i < width; i++) {
      int sumAt = at + width + (shared ? 0 : i);
      double gradient = (double) gradients[from + i] / scale;
      // At a sum of 0 the factor is 1 for any G0, so it is 1 for G0 = 0 too, and not 0 / 0.
      double factor =
          row[sumAt] == 0 ? 1 : Math.sqrt(initialG2Sum / ((double) initialG2Sum + row[sumAt]));
      move(row, at + i, rate * gradient * factor);
      squares += gradient * gradient;
      if (!shared) {
        row[sumAt] = stored(row[sumAt] + gradient * gradient);
      }
    }
    if (shared) {
      row[at + width] = stored(row[at + width] + squares / width);
    }
  }

  private void adam(float[] row, int at, float[] gradients, int from) {
    int moments = rule == Rule.ADAM ? width : 1;
    int powers = at + width + 2 * moments;
    double stepSize = rate * Math.sqrt(1 - row[powers + 1]) / (1 - row[powers]);
    double means = 0;
    double squares = 0;
    for (int i = 0; i < width; i++) {
      int meanAt = at + width + i % moments;
      double gradient = gradients[from + i];
      double mean = (double) beta1 * row[meanAt] + (1 - beta1) * gradient;
      double square = (double) beta2 * row[meanAt + moments] + (1 - beta2) * gradient * gradient;
      move(row, at + i, stepSize * mean / (Math.sqrt(square) + epsilon));
      means += mean;
      squares += square;
      if (rule == Rule.ADAM) {
        row[meanAt] = stored(mean);
        row[meanAt + moments] = stored(square);
      }
    }
    if (rule == Rule.SHARED_ADAM) {
      row[at + width] = stored(means / width);
      row[at + width + 1] = stored(squares / width);
    }
    row[powers] *= beta1;
    row[powers + 1] *= beta2;
  }

  private boolean isAdam() {
    return rule == Rule.ADAM || rule == Rule.SHARED_ADAM;
  }

  private void move(float[] row, int at, double step) {
    row[at] = (float) Math.max(low, Math.min(high, row[at] - step));
  }

  private static float stored(double value) {
    return Kernels.finite((float) value);
  }
}
