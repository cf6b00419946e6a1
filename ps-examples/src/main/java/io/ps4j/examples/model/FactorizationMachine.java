package io.ps4j.examples.model;

import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.table.SparseSpec;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * A factorisation machine (Rendle, 2010): logistic regression plus, for each pair of features, the
 * dot product of their factors.
 *
 * <p>Weights and factors start differently and learn at different rates, so they are two tables.
 * The asynchronous calls let both travel at once.
 */
final class FactorizationMachine implements Model {
  private final SparseTable weightTable;
  private final SparseTable factorTable;
  private final ModelSettings settings;

  FactorizationMachine(PsClient ps, String prefix, ModelSettings settings) {
    this.settings = settings;
    weightTable =
        ps.sparseTable(
            SparseSpec.builder(prefix + "weights", 1)
                .optimizer(settings.weightOptimizer())
                .build());
    factorTable =
        ps.sparseTable(
            SparseSpec.builder(prefix + "factors", settings.dim())
                .initializer(settings.factorInitializer())
                .optimizer(settings.factorOptimizer())
                .seed(settings.seed())
                .build());
  }

  @Override
  public float[] train(Batch batch) {
    CompletableFuture<float[]> pendingWeights = weightTable.pullAsync(batch.keys);
    float[] factors = factorTable.pull(batch.keys);
    float[] weights = pendingWeights.join();

    Pairs pairs = new Pairs(batch, factors, settings.dim());
    float[] scores = LogisticRegression.scores(batch, weights);
    float[] weightGradients = new float[weights.length];
    float[] factorGradients = new float[factors.length];
    for (int e = 0; e < batch.size(); e++) {
      scores[e] += pairs.forward(e);
      float slope = settings.loss().slope(scores[e], batch.label(e));
      for (int i = batch.start(e); i < batch.end(e); i++) {
        weightGradients[i] = slope * batch.values[i];
      }
      pairs.backward(e, slope, settings.factorPenalty(), factorGradients);
    }

    CompletableFuture<Void> pendingPush = weightTable.pushAsync(batch.keys, weightGradients);
    factorTable.push(batch.keys, factorGradients);
    pendingPush.join();
    return scores;
  }

  @Override
  public float[] predict(Batch batch) {
    float[] weights = weightTable.lookup(batch.keys);
    float[] factors = factorTable.lookup(batch.keys);
    silenceUntrained(weights, factors, settings.dim());

    Pairs pairs = new Pairs(batch, factors, settings.dim());
    float[] scores = LogisticRegression.scores(batch, weights);
    for (int e = 0; e < batch.size(); e++) {
      scores[e] += pairs.forward(e);
    }
    return scores;
  }

  @Override
  public List<SparseTable> sparseTables() {
    return List.of(weightTable, factorTable);
  }

  /**
   * A lookup gives a feature that was never trained its random initial factors, which are pure
   * noise. Such a feature is known by its weight, which is still exactly 0.
   */
  static void silenceUntrained(float[] weights, float[] factors, int dim) {
    for (int i = 0; i < weights.length; i++) {
      if (weights[i] == 0) {
        Arrays.fill(factors, i * dim, (i + 1) * dim, 0);
      }
    }
  }
}
