package io.ps4j.cli.train;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ps4j.examples.model.ModelKind;
import io.ps4j.examples.train.TrainResult;
import java.util.Locale;
import java.util.OptionalDouble;

/** The outcome of a run, for people and for programs. */
record Report(
    ModelKind model,
    TrainResult result,
    OptionalDouble bestPossible,
    int servers,
    int workers,
    String mode) {
  String text() {
    StringBuilder text = new StringBuilder();
    text.append(
        format(
            "Trained %s on %,d %sexamples%s: %d epochs at %,.0f examples/s\n",
            model,
            result.examples(),
            bestPossible.isPresent() ? "synthetic " : "",
            workers == 1 ? "" : " with " + workers + " workers in " + mode + " mode",
            result.epochs(),
            result.examplesPerSecond()));
    text.append(
        format(
            "Tables %s* hold %,d sparse rows on %d server%s\n",
            model.tablePrefix(result.job()), result.rows(), servers, servers == 1 ? "" : "s"));
    text.append(format("Test %s on %,d examples", result.test(), result.test().count()));
    bestPossible.ifPresent(
        best -> text.append(format(" (best possible %s %.4f)", ratings() ? "RMSE" : "AUC", best)));
    return text.toString();
  }

  String json() {
    ObjectNode json = JsonNodeFactory.instance.objectNode().put("model", model.toString());
    if (ratings()) {
      json.put("rmse", result.test().rmse());
    } else {
      json.put("auc", result.test().auc()).put("logLoss", result.test().logLoss());
    }
    bestPossible.ifPresent(best -> json.put(ratings() ? "bestRmse" : "bestAuc", best));
    return json.put("synthetic", bestPossible.isPresent())
        .put("examplesPerSecond", Math.round(result.examplesPerSecond()))
        .put("rows", result.rows())
        .put("epochs", result.epochs())
        .put("trainExamples", result.examples())
        .put("testExamples", result.test().count())
        .put("workers", workers)
        .put("mode", mode)
        .put("job", result.job())
        .toString();
  }

  private boolean ratings() {
    return model == ModelKind.MF;
  }

  private static String format(String pattern, Object... values) {
    return String.format(Locale.ROOT, pattern, values);
  }
}
