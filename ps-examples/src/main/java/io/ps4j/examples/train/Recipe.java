package io.ps4j.examples.train;

import io.ps4j.examples.model.ModelSettings;
import java.util.LinkedHashMap;
import java.util.Map;

/** The data and the settings that make a run what it is. A resumed run must have the same. */
final class Recipe {
  private Recipe() {}

  static Map<String, Object> of(
      TrainOptions options, int workers, Summary data, ModelSettings settings, int batchSize) {
    // Each may change those after it, so the first difference is the cause.
    Map<String, Object> recipe = new LinkedHashMap<>();
    recipe.put("model", options.model());
    recipe.put("seed", options.seed());
    recipe.put("workers", workers);
    recipe.put("earlyStopping", options.epochs() == null);
    recipe.put("data", Long.toHexString(data.fingerprint()));
    recipe.put("batch-size", batchSize);
    recipe.put("rate", settings.weightOptimizer().learningRate());
    recipe.put("dim", settings.dim());
    recipe.put("l2", settings.factorPenalty());
    return recipe;
  }

  /** Throws {@link TrainingException} at the first difference. */
  static void check(Map<String, Object> recipe, SavedRun saved) {
    recipe.forEach(
        (name, value) -> {
          if (!saved.get(name).equals(value.toString())) {
            throw saved.refusal(difference(name, saved.get(name), value));
          }
        });
  }

  private static String difference(String name, String saved, Object given) {
    return switch (name) {
      case "data" ->
          "it was trained on other data; give the same --train file, read with the same options,"
              + " and a --test file only if it had one";
      case "earlyStopping" ->
          Boolean.parseBoolean(saved)
              ? "it was trained without --epochs; leave that out"
              : "it was trained with --epochs; give that again";
      default -> "it was trained with --%s %s, not %s".formatted(name, saved, given);
    };
  }
}
