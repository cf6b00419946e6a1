package io.ps4j.examples.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.ps4j.client.DenseTable;
import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.examples.data.Example;
import io.ps4j.server.LocalCluster;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ModelsTest {
  private static final int DIM = 3;
  private static final int FIELDS = 3;
  private static final float PENALTY = 0.1f;
  private static final float NUDGE = 1e-3f;
  private static final long[] KEYS = LongStream.range(0, 6).toArray();

  private static LocalCluster cluster;
  private static PsClient ps;

  private final Random random = new Random(7);

  /** One table's parameters as an array, and the way to write them. */
  private record Parameters(String table, float[] values, Consumer<float[]> writer) {
    void write() {
      writer.accept(values);
    }
  }

  @BeforeAll
  static void start() {
    cluster = LocalCluster.start(2);
    ps = PsClient.connect(cluster.servers());
  }

  @AfterAll
  static void stop() {
    ps.close();
    cluster.close();
  }

  /** Under SGD at rate 1, what a step takes from a parameter is the gradient that was pushed. */
  @ParameterizedTest
  @EnumSource(ModelKind.class)
  void pushedGradientsMatchFiniteDifferences(ModelKind kind) {
    ModelSettings settings = settings(kind);
    Model model = kind.open(ps, "gradients", settings);
    Batch batch = batch(kind);
    List<Parameters> before = read(model);
    for (Parameters parameters : before) {
      for (int i = 0; i < parameters.values().length; i++) {
        parameters.values()[i] = (float) (0.4 * random.nextGaussian());
      }
      parameters.write();
    }

    model.train(batch);
    List<Parameters> after = read(model);
    before.forEach(Parameters::write);

    for (int table = 0; table < before.size(); table++) {
      Parameters parameters = before.get(table);
      float[] values = parameters.values();
      double middle = objectiveWith(parameters, 0, 0, model, settings, batch);
      double largest = 0;
      for (int i = 0; i < values.length; i += values.length > 100 ? 7 : 1) {
        double pushed = values[i] - after.get(table).values()[i];
        double up = objectiveWith(parameters, i, NUDGE, model, settings, batch);
        double down = objectiveWith(parameters, i, -NUDGE, model, settings, batch);
        // Across a ReLU's kink the two sides differ, and the gradient is that of one of them.
        assertThat(List.of((up - down) / 2, up - middle, middle - down))
            .as("%s[%d]", parameters.table(), i)
            .anySatisfy(rise -> assertThat(rise / NUDGE).isCloseTo(pushed, within(2e-3)));
        largest = Math.max(largest, Math.abs(pushed));
      }
      parameters.write();
      assertThat(largest).as("largest gradient of %s", parameters.table()).isGreaterThan(0.1);
    }
  }

  @ParameterizedTest
  @EnumSource(ModelKind.class)
  void unseenFeaturesAddNeitherRowsNorNoise(ModelKind kind) {
    Model model = kind.open(ps, "unseen", settings(kind));
    model.train(batch(kind));
    long rows = model.sparseTables().get(0).stats().rows();

    Example.Builder example = new Example.Builder();
    float[] scores =
        model.predict(
            new Batch(
                List.of(
                    example.add(0, 0, 1).add(1, 1001, 1).build(1),
                    example.add(0, 0, 1).add(1, 1002, 1).build(1))));

    assertThat(scores[0]).isNotZero().isEqualTo(scores[1]);
    assertThat(model.sparseTables()).allMatch(table -> table.stats().rows() == rows);
  }

  @Test
  void thePairwiseTermIsTheSumOverAllPairs() {
    Example example = new Example.Builder().add(0, 0, 1).add(1, 1, 2).add(2, 2, -1).build(1);
    float[] factors = {1, 2, 3, 4, 5, 6};
    float expected = (1 * 3 + 2 * 4) * 2 - (1 * 5 + 2 * 6) - (3 * 5 + 4 * 6) * 2;
    assertThat(new Pairs(new Batch(List.of(example)), factors, 2).forward(0)).isEqualTo(expected);
  }

  private static ModelSettings settings(ModelKind kind) {
    Loss loss = kind == ModelKind.MF ? new Loss.Squared(3, 2, -99, 99) : new Loss.Logistic(-0.5);
    Optimizer sgd = Optimizer.sgd(1);
    return new ModelSettings(
        loss, DIM, FIELDS, sgd, sgd, sgd, Initializer.normal(0, 0.1f), PENALTY, 1);
  }

  /** Keys recur between examples, two share a field, and values are not all 1. */
  private Batch batch(ModelKind kind) {
    List<Example> examples = new ArrayList<>();
    Example.Builder example = new Example.Builder();
    for (int e = 0; e < 5; e++) {
      example.add(0, e % 2, 1).add(1, 2 + e % 3, 1);
      if (kind != ModelKind.MF) {
        example.add(1 + e % 2, 5, (float) random.nextGaussian());
      }
      examples.add(example.build(kind == ModelKind.MF ? e + 1 : e % 2));
    }
    return new Batch(examples);
  }

  private static List<Parameters> read(Model model) {
    List<Parameters> all = new ArrayList<>();
    for (SparseTable table : model.sparseTables()) {
      all.add(new Parameters(table.name(), table.lookup(KEYS), rows -> table.set(KEYS, rows)));
    }
    for (DenseTable table : model.denseTables()) {
      float[] weights = new float[(int) table.length()];
      table.pull(weights);
      all.add(new Parameters(table.name(), weights, table::set));
    }
    return all;
  }

  private static double objectiveWith(
      Parameters parameters,
      int at,
      float change,
      Model model,
      ModelSettings settings,
      Batch batch) {
    float[] changed = parameters.values().clone();
    changed[at] += change;
    parameters.writer().accept(changed);

    // The squared loss is half the squared error in standard deviations.
    double scale =
        settings.loss() instanceof Loss.Squared squared
            ? 0.5 / Math.pow(squared.deviation(), 2)
            : 1;
    float[] scores = model.predict(batch);
    double objective = 0;
    for (int e = 0; e < scores.length; e++) {
      objective += scale * settings.loss().error(scores[e], batch.label(e));
    }
    if (model.sparseTables().size() > 1) {
      float[] factors = model.sparseTables().get(1).lookup(batch.keys);
      for (int i = 0; i < factors.length; i++) {
        objective += PENALTY * Math.pow(factors[i] * batch.values[i / DIM], 2) / 2;
      }
    }
    return objective;
  }
}
