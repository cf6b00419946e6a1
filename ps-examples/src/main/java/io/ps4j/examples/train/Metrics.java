package io.ps4j.examples.train;

import io.ps4j.examples.data.Examples;
import io.ps4j.examples.model.Batch;
import io.ps4j.examples.model.Loss;
import io.ps4j.examples.model.Model;
import java.util.Arrays;
import java.util.Locale;

/** How well scores match their labels. */
public final class Metrics {
  private static final int EVALUATION_BATCH = 1024;

  private final Loss loss;
  private final Auc auc = new Auc();
  private double errorSum;
  private long count;

  Metrics(Loss loss) {
    this.loss = loss;
  }

  static Metrics evaluate(Model model, Loss loss, Examples examples) {
    Metrics metrics = new Metrics(loss);
    Batcher.forEachBatch(
        examples, EVALUATION_BATCH, batch -> metrics.add(batch, model.predict(batch)));
    return metrics;
  }

  void add(Batch batch, float[] scores) {
    for (int e = 0; e < scores.length; e++) {
      if (!Float.isFinite(scores[e])) {
        throw TrainingException.diverged(null);
      }
      errorSum += loss.error(scores[e], batch.label(e));
      auc.add(scores[e], batch.label(e) == 1);
    }
    count += scores.length;
  }

  /** Adds what the other workers have scored. An AUC is no mean, so their histograms are summed. */
  Metrics sumOver(Team team) {
    count = Arrays.stream(team.gather(count)).sum();
    errorSum = team.sum(errorSum);
    if (loss instanceof Loss.Logistic) {
      auc.sumOver(team, count);
    }
    return this;
  }

  /** Returns the number of examples. */
  public long count() {
    return count;
  }

  /** Returns the area under the ROC curve. For two classes only. */
  public double auc() {
    return auc.value();
  }

  /** Returns the mean log-loss. For two classes only. */
  public double logLoss() {
    return meanError();
  }

  /** Returns the root of the mean squared error. For ratings only. */
  public double rmse() {
    return Math.sqrt(meanError());
  }

  double meanError() {
    return errorSum / count;
  }

  @Override
  public String toString() {
    return loss instanceof Loss.Squared
        ? String.format(Locale.ROOT, "RMSE %.4f", rmse())
        : String.format(Locale.ROOT, "AUC %.4f, log-loss %.4f", auc(), logLoss());
  }
}
