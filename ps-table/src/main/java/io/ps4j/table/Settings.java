package io.ps4j.table;

import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/** Named numbers that have defaults. */
final class Settings {
  private Settings() {}

  /** The defaults overridden by what is given, which must be finite. Sorted and unmodifiable. */
  static Map<String, Float> complete(
      String owner, Map<String, Float> defaults, Map<String, Float> given) {
    Map<String, Float> settings = new TreeMap<>(defaults);
    given.forEach(
        (setting, value) -> {
          if (!settings.containsKey(setting)) {
            throw new IllegalArgumentException(
                "%s has no setting '%s'; it has %s".formatted(owner, setting, settings.keySet()));
          }
          require(Float.isFinite(value), owner, setting, "finite", value);
          settings.put(setting, value + 0f); // -0 becomes 0, so that equal specs compare equal
        });
    return Collections.unmodifiableMap(settings);
  }

  static Map<String, Float> changed(Map<String, Float> settings, Map<String, Float> changes) {
    Map<String, Float> copy = new HashMap<>(settings);
    copy.putAll(changes);
    return copy;
  }

  static void require(boolean holds, String owner, String setting, String rule, float value) {
    if (!holds) {
      throw new IllegalArgumentException(
          "%s: %s must be %s, got %s".formatted(owner, setting, rule, value));
    }
  }

  static String describe(String name, Map<String, Float> settings) {
    return name + settings.toString().replace('{', '(').replace('}', ')');
  }
}
