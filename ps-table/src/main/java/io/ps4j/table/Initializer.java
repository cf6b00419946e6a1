package io.ps4j.table;

import java.util.Map;

/**
 * Gives each weight its first value. Immutable.
 *
 * <p>A value is a pure function of the table's seed, the key and the column. It does not depend on
 * who asks first, or on the number of servers. Factories throw {@link IllegalArgumentException} for
 * settings that could give a value that is not finite.
 */
public sealed interface Initializer permits StandardInitializer {
  /** Every weight starts at zero. */
  static Initializer zeros() {
    return of("zeros", Map.of());
  }

  /** Every weight starts at {@code value}. */
  static Initializer constant(float value) {
    return of("constant", Map.of("value", value));
  }

  /** Uniform from {@code low} up to, but not including, {@code high}. */
  static Initializer uniform(float low, float high) {
    return of("uniform", Map.of("low", low, "high", high));
  }

  /** Normally distributed. */
  static Initializer normal(float mean, float std) {
    return of("normal", Map.of("mean", mean, "std", std));
  }

  /** Normally distributed, and drawn again if more than two {@code std} from the mean. */
  static Initializer truncatedNormal(float mean, float std) {
    return of("truncatedNormal", Map.of("mean", mean, "std", std));
  }

  /** The initializer with this {@link #name()} and exactly these {@link #settings()}. */
  static Initializer of(String name, Map<String, Float> settings) {
    return StandardInitializer.of(name, settings);
  }

  /** The name of the factory method, such as {@code "uniform"}. */
  String name();

  /** The factory's arguments, by their names. Unmodifiable. */
  Map<String, Float> settings();
}
