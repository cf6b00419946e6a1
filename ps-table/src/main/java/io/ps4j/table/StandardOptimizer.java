package io.ps4j.table;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;

/** An optimizer whose settings are complete and have been checked. */
record StandardOptimizer(String name, Map<String, Float> settings) implements Optimizer {
  static Optimizer of(String name, Map<String, Float> given) {
    Map<String, Float> settings = new LinkedHashMap<>();
    Map<String, Float> defaults = defaultsOf(name);
    if (!name.equals("sum")) {
      Float rate = given.get("rate");
      if (rate == null) {
        throw new IllegalArgumentException("optimizer " + name + " needs the setting 'rate'");
      }
      settings.put("rate", rate);
    }
    settings.putAll(new TreeMap<>(defaults));
    given.forEach(
        (setting, value) -> {
          if (!settings.containsKey(setting)) {
            throw new IllegalArgumentException(
                "optimizer %s has no setting '%s'; it has %s"
                    .formatted(name, setting, settings.isEmpty() ? "none" : settings.keySet()));
          }
          check(name, setting, value);
          settings.put(setting, value + 0f); // -0 becomes 0, so that equal specs compare equal
        });
    return new StandardOptimizer(name, Collections.unmodifiableMap(settings));
  }

  private static Map<String, Float> defaultsOf(String name) {
    return switch (name) {
      case "sum" -> Map.of();
      case "sgd" -> Map.of("momentum", 0f, "nesterov", 0f, "weightDecay", 0f);
      case "adagrad" -> Map.of("epsilon", 1e-10f, "initialAccumulator", 0f, "weightDecay", 0f);
      case "rmsprop" -> Map.of("alpha", 0.99f, "epsilon", 1e-8f, "momentum", 0f, "weightDecay", 0f);
      case "adam" -> Map.of("beta1", 0.9f, "beta2", 0.999f, "epsilon", 1e-8f, "weightDecay", 0f);
      case "adamW" ->
          Map.of("beta1", 0.9f, "beta2", 0.999f, "epsilon", 1e-8f, "weightDecay", 0.01f);
      case "ftrl" -> Map.of("beta", 0f, "initialAccumulator", 0.1f, "l1", 0f, "l2", 0f);
      default ->
          throw new IllegalArgumentException(
              "no optimizer is named '"
                  + name
                  + "'; choose sum, sgd, adagrad, rmsprop, adam, adamW or ftrl");
    };
  }

  private static void check(String name, String setting, float value) {
    boolean divisor = setting.equals("epsilon") || (name.equals("ftrl") && setting.equals("rate"));
    String broken =
        switch (setting) {
          case "beta1", "beta2", "alpha" -> value >= 0 && value < 1 ? "" : "at least 0 and below 1";
          case "nesterov" -> value == 0 || value == 1 ? "" : "0 or 1";
          default -> {
            if (divisor) {
              yield Float.isFinite(value) && value >= Float.MIN_NORMAL ? "" : "finite and above 0";
            }
            yield Float.isFinite(value) && value >= 0 ? "" : "finite and at least 0";
          }
        };
    if (!broken.isEmpty()) {
      throw new IllegalArgumentException(
          "optimizer %s: %s must be %s, got %s".formatted(name, setting, broken, value));
    }
  }

  @Override
  public String toString() {
    return Settings.describe(name, settings);
  }
}
