package io.ps4j.table.internal;

import io.ps4j.table.Optimizer;
import java.util.Map;

/** An optimizer's settings in the form that the kernels multiply by. Absent ones are neutral. */
final class Coefficients {
  final float rate;
  final float epsilon;
  final float initialAccumulator;

  /** Added to the gradient, times the weight. */
  final float weightDecay;

  /** What AdamW leaves of a weight before each step. */
  final float weightKept;

  /** SGD moves along {@code gradientShare * gradient + velocityShare * velocity}. */
  final float gradientShare;

  final float velocityShare;
  final float momentum;

  /** The decay of Adam's mean gradient. */
  final float meanDecay;

  /** The decay of Adam's and RMSprop's mean square. */
  final float squareDecay;

  final float l1;
  final float twiceL2;
  final float beta;

  /** FTRL's divisor if the squares are too small for a float, as if they were the smallest. */
  final float leastCurvature;

  Coefficients(Optimizer optimizer) {
    Map<String, Float> settings = optimizer.settings();
    rate = optimizer.learningRate();
    epsilon = settings.getOrDefault("epsilon", 0f);
    initialAccumulator = settings.getOrDefault("initialAccumulator", 0f);

    float decay = settings.getOrDefault("weightDecay", 0f);
    boolean decoupled = optimizer.name().equals("adamW");
    weightDecay = decoupled ? 0 : decay;
    weightKept = decoupled ? Kernels.finite((float) (1 - (double) rate * decay)) : 1;

    momentum = settings.getOrDefault("momentum", 0f);
    gradientShare = settings.getOrDefault("nesterov", 0f);
    velocityShare = gradientShare == 0 ? 1 : momentum;

    meanDecay = settings.getOrDefault("beta1", 0f);
    squareDecay = settings.getOrDefault("beta2", settings.getOrDefault("alpha", 0f));

    l1 = settings.getOrDefault("l1", 0f);
    twiceL2 = Kernels.finite(2 * settings.getOrDefault("l2", 0f));
    beta = settings.getOrDefault("beta", 0f);
    leastCurvature = Math.max(0x1p-63f / rate, Float.MIN_NORMAL);
  }
}
