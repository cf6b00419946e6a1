package io.ps4j.table;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** An initializer whose settings have been checked. */
record StandardInitializer(String name, Map<String, Float> settings) implements Initializer {
  /** No draw from 53 random bits lies further from the mean, in standard deviations. */
  private static final int WIDEST_DRAW = 9;

  static Initializer of(String name, Map<String, Float> given) {
    List<String> names = settingsOf(name);
    if (!given.keySet().equals(Set.copyOf(names))) {
      throw new IllegalArgumentException(
          "initializer " + name + " takes the settings " + names + ", got " + given.keySet());
    }
    Map<String, Float> settings = new LinkedHashMap<>();
    names.forEach(setting -> settings.put(setting, given.get(setting)));
    var initializer = new StandardInitializer(name, Collections.unmodifiableMap(settings));
    initializer.check();
    return initializer;
  }

  private static List<String> settingsOf(String name) {
    return switch (name) {
      case "zeros" -> List.of();
      case "constant" -> List.of("value");
      case "uniform" -> List.of("low", "high");
      case "normal", "truncatedNormal" -> List.of("mean", "std");
      default ->
          throw new IllegalArgumentException(
              "no initializer is named '"
                  + name
                  + "'; choose zeros, constant, uniform, normal or truncatedNormal");
    };
  }

  private void check() {
    require(settings.values().stream().allMatch(Float::isFinite), "settings must be finite");
    require(orZero("low") <= orZero("high"), "low must not be above high");
    require(orZero("std") >= 0, "std must not be negative");
    require(
        Float.isFinite(Math.abs(orZero("mean")) + WIDEST_DRAW * orZero("std")),
        "values would overflow a float");
  }

  private float orZero(String setting) {
    return settings.getOrDefault(setting, 0f);
  }

  private void require(boolean holds, String rule) {
    if (!holds) {
      throw new IllegalArgumentException(this + ": " + rule);
    }
  }

  @Override
  public String toString() {
    return Settings.describe(name, settings);
  }
}
