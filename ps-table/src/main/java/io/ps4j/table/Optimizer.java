package io.ps4j.table;

import java.util.HashMap;
import java.util.Map;

/**
 * Turns gradients into updates, on the servers. Immutable: each {@code with} method returns a copy.
 *
 * <p>Formulas and defaults are PyTorch's, and TensorFlow's for FTRL. A sparse row keeps its own
 * state and step count, so it follows the dense optimizer over the gradients that it gets. Weights
 * and state stay finite under any finite gradient.
 *
 * <p>Every method throws {@link IllegalArgumentException} for a value out of range, or for a
 * setting that this optimizer does not have.
 */
public sealed interface Optimizer permits StandardOptimizer {
  /** Adds what is pushed to the weights: for counters, and for updates computed by the worker. */
  static Optimizer sum() {
    return of("sum", Map.of());
  }

  /** Stochastic gradient descent, by default without momentum. */
  static Optimizer sgd(float rate) {
    return of("sgd", Map.of("rate", rate));
  }

  /** Adagrad, by default with epsilon 1e-10 and accumulators that start at 0. */
  static Optimizer adagrad(float rate) {
    return of("adagrad", Map.of("rate", rate));
  }

  /** RMSprop, by default with alpha 0.99, epsilon 1e-8 and no momentum. */
  static Optimizer rmsprop(float rate) {
    return of("rmsprop", Map.of("rate", rate));
  }

  /** Adam, by default with betas 0.9 and 0.999 and epsilon 1e-8. */
  static Optimizer adam(float rate) {
    return of("adam", Map.of("rate", rate));
  }

  /** Adam with decoupled weight decay, by default 0.01. */
  static Optimizer adamW(float rate) {
    return of("adamW", Map.of("rate", rate));
  }

  /**
   * FTRL-Proximal, by default with accumulators that start at 0.1 and no regularisation. Each step
   * works a weight out anew from its state, so an initial value or a set lasts only until the next
   * push; to warm-start a sparse row, set it with its state.
   */
  static Optimizer ftrl(float rate) {
    return of("ftrl", Map.of("rate", rate));
  }

  /** The optimizer with this {@link #name()}. Settings left out take their defaults. */
  static Optimizer of(String name, Map<String, Float> settings) {
    return StandardOptimizer.of(name, settings);
  }

  /** The name of the factory method, such as {@code "adagrad"}. */
  String name();

  /**
   * Every setting by name, defaults included, with 0 and 1 for false and true. Unmodifiable. A
   * later release may add names.
   */
  Map<String, Float> settings();

  /** The learning rate, or 1 for {@link #sum()}, which has none. */
  default float learningRate() {
    return settings().getOrDefault("rate", 1f);
  }

  /** Sets the learning rate, which may be 0 except for FTRL. Not for sum. */
  default Optimizer withLearningRate(float rate) {
    return with("rate", rate);
  }

  /** Sets what is added to the denominator, outside the root. Adagrad, RMSprop, Adam and AdamW. */
  default Optimizer withEpsilon(float epsilon) {
    return with("epsilon", epsilon);
  }

  /** Adds {@code decay * weight} to each gradient; AdamW shrinks the weight instead. */
  default Optimizer withWeightDecay(float decay) {
    return with("weightDecay", decay);
  }

  /** Sets the momentum of SGD or RMSprop. */
  default Optimizer withMomentum(float momentum) {
    return with("momentum", momentum);
  }

  /** Chooses Nesterov's form of SGD's momentum. It changes nothing while the momentum is 0. */
  default Optimizer withNesterov(boolean nesterov) {
    return with("nesterov", nesterov ? 1 : 0);
  }

  /** Sets the decay of the first and second moments of Adam or AdamW. */
  default Optimizer withBetas(float beta1, float beta2) {
    return with("beta1", beta1).with("beta2", beta2);
  }

  /** Sets the decay of RMSprop's mean square. */
  default Optimizer withAlpha(float alpha) {
    return with("alpha", alpha);
  }

  /** Sets where the sum of squared gradients starts, for Adagrad or FTRL. */
  default Optimizer withInitialAccumulator(float value) {
    return with("initialAccumulator", value);
  }

  /** Sets FTRL's L1 strength, which holds weights with little evidence at exactly zero. */
  default Optimizer withL1(float strength) {
    return with("l1", strength);
  }

  /** Sets FTRL's L2 strength. As in TensorFlow, the penalty is {@code strength * weight^2}. */
  default Optimizer withL2(float strength) {
    return with("l2", strength);
  }

  /** Sets FTRL's beta, which damps the first steps of a weight. */
  default Optimizer withFtrlBeta(float beta) {
    return with("beta", beta);
  }

  private Optimizer with(String setting, float value) {
    Map<String, Float> changed = new HashMap<>(settings());
    changed.put(setting, value);
    return of(name(), changed);
  }
}
