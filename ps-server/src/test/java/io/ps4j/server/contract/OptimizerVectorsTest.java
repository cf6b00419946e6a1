package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.weightsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.ps4j.client.DenseTable;
import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.server.LocalCluster;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Training through the client follows the steps that PyTorch took. */
class OptimizerVectorsTest {
  private static final float TOLERANCE = 2e-6f;

  @AutoClose private static final LocalCluster CLUSTER = LocalCluster.start(3);
  @AutoClose private static final PsClient PS = PsClient.connect(CLUSTER.servers());

  static List<Named<JsonNode>> denseCases() throws IOException {
    return cases("dense", 16);
  }

  static List<Named<JsonNode>> sparseCases() throws IOException {
    return cases("sparse", 3);
  }

  @ParameterizedTest
  @MethodSource("denseCases")
  void denseTableFollowsPyTorch(JsonNode test) {
    float[] initial = floats(test.get("initial"));
    DenseTable table =
        PS.denseTable(
            DenseSpec.builder("dense-" + test.get("name").asText(), initial.length)
                .optimizer(optimizerOf(test))
                .build());
    table.set(initial);

    for (JsonNode step : test.get("steps")) {
      table.push(floats(step.get("gradient")));
      assertArrayEquals(floats(step.get("expected")), weightsOf(table), TOLERANCE);
    }
  }

  @ParameterizedTest
  @MethodSource("denseCases")
  void sparseRowFollowsTheDenseOptimizerWhateverOtherRowsDo(JsonNode test) {
    float[] initial = floats(test.get("initial"));
    SparseTable table = sparseTable("row-", test, initial.length);
    long[] key = {5};
    long[] sameShard = {5 + PS.status().shardCount()};
    table.set(key, initial);

    for (JsonNode step : test.get("steps")) {
      table.push(sameShard, filled(initial.length, 1));
      table.push(key, floats(step.get("gradient")));
      assertArrayEquals(floats(step.get("expected")), table.pull(key), TOLERANCE);
    }
  }

  @ParameterizedTest
  @MethodSource("sparseCases")
  void sparseTableFollowsPyTorchWithRepeatedAndAbsentKeys(JsonNode test) {
    JsonNode initial = test.get("initial");
    SparseTable table = sparseTable("table-", test, initial.get(0).size());
    long[] all = keysBelow(initial.size());
    table.set(all, floats(initial));

    for (JsonNode step : test.get("steps")) {
      long[] keys = step.get("keys").valueStream().mapToLong(JsonNode::asLong).toArray();
      table.push(keys, floats(step.get("gradients")));
      assertArrayEquals(floats(step.get("expected")), table.pull(all), TOLERANCE);
    }
  }

  private static SparseTable sparseTable(String prefix, JsonNode test, int dim) {
    return PS.sparseTable(
        SparseSpec.builder(prefix + test.get("name").asText(), dim)
            .optimizer(optimizerOf(test))
            .build());
  }

  private static List<Named<JsonNode>> cases(String kind, int count) throws IOException {
    try (InputStream json =
        OptimizerVectorsTest.class.getResourceAsStream("/optimizer-vectors.json")) {
      List<Named<JsonNode>> cases =
          new ObjectMapper()
              .readTree(json)
              .get("cases")
              .valueStream()
              .filter(test -> test.get("kind").asText().equals(kind))
              .map(test -> Named.of(test.get("name").asText(), test))
              .toList();
      assertThat(cases)
          .hasSize(count)
          .allMatch(test -> test.getPayload().get("steps").size() == 12);
      return cases;
    }
  }

  private static Optimizer optimizerOf(JsonNode test) {
    JsonNode settings = test.get("hyperparameters");
    float rate = settings.get("lr").floatValue();
    Optimizer optimizer =
        switch (test.get("optimizer").asText()) {
          case "SGD" -> Optimizer.sgd(rate);
          case "Adagrad" -> Optimizer.adagrad(rate);
          case "RMSprop" -> Optimizer.rmsprop(rate);
          case "Adam" -> Optimizer.adam(rate);
          case "AdamW" -> Optimizer.adamW(rate);
          default -> throw new AssertionError(test.get("optimizer"));
        };
    for (Map.Entry<String, JsonNode> setting : settings.properties()) {
      JsonNode value = setting.getValue();
      optimizer =
          switch (setting.getKey()) {
            case "eps" -> optimizer.withEpsilon(value.floatValue());
            case "weight_decay" -> optimizer.withWeightDecay(value.floatValue());
            case "momentum" -> optimizer.withMomentum(value.floatValue());
            case "nesterov" -> optimizer.withNesterov(value.booleanValue());
            case "alpha" -> optimizer.withAlpha(value.floatValue());
            case "initial_accumulator_value" ->
                optimizer.withInitialAccumulator(value.floatValue());
            case "betas" ->
                optimizer.withBetas(value.get(0).floatValue(), value.get(1).floatValue());
            case "lr", "dampening", "lr_decay", "centered" -> optimizer; // the last three are off
            default -> throw new AssertionError(setting);
          };
    }
    return optimizer;
  }

  /** A list of numbers, or of rows of numbers. */
  private static float[] floats(JsonNode list) {
    List<JsonNode> numbers =
        list.valueStream()
            .flatMap(item -> item.isArray() ? item.valueStream() : Stream.of(item))
            .toList();
    float[] values = new float[numbers.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = numbers.get(i).floatValue();
    }
    return values;
  }
}
