package io.ps4j.djl;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.index.NDIndex;
import ai.djl.ndarray.types.DataType;
import ai.djl.nn.Parameter;
import io.ps4j.client.Bundle;
import io.ps4j.client.DenseTable;
import io.ps4j.client.PsClient;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.Optimizer;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Some of a model's parameters, laid end to end in a dense table. */
final class SharedParameters {
  private final List<Parameter> parameters;
  private final DenseTable table;
  private final float[][] weights;

  /** The engine reads these in place, so each step needs no new memory outside the heap. */
  private final ByteBuffer[] buffers;

  /**
   * Opens or creates the table.
   *
   * @param byName in the block's order and by its names, since a parameter's id differs in each JVM
   */
  SharedParameters(PsClient ps, String name, Map<String, Parameter> byName, Optimizer optimizer) {
    parameters = List.copyOf(byName.values());
    weights = new float[parameters.size()][];
    buffers = new ByteBuffer[weights.length];
    long length = 0;
    byName.forEach(SharedParameters::checkType);
    for (int i = 0; i < weights.length; i++) {
      NDArray array = parameters.get(i).getArray();
      weights[i] = new float[Math.toIntExact(array.size())];
      buffers[i] = array.getManager().allocateDirect(Math.toIntExact(array.size() * Float.BYTES));
      length += weights[i].length;
    }
    // The table starts as zeros, so its seed is free to make another layout another spec.
    table =
        ps.denseTable(
            DenseSpec.builder(name, length).optimizer(optimizer).seed(layoutOf(byName)).build());
  }

  boolean areZerosOnServers() {
    table.pull(weights);
    return isBlank(weights);
  }

  /** Overwrites the servers' values with this worker's. */
  void publish() {
    table.set(own());
  }

  void fetch() {
    table.pull(weights);
    adopt();
  }

  /** Adds the push of the gradients, which it zeroes, and the pull for {@link #adopt}. */
  void exchange(Bundle step) {
    float[][] gradients = new float[weights.length][];
    for (int i = 0; i < gradients.length; i++) {
      try (NDArray gradient = parameters.get(i).getArray().getGradient()) {
        gradients[i] = gradient.toFloatArray();
        zero(gradient, gradients[i]);
      }
    }
    step.push(table, gradients).pull(table, weights);
  }

  /** Gives the model what was last pulled. */
  void adopt() {
    for (int i = 0; i < weights.length; i++) {
      buffers[i].clear().asFloatBuffer().put(weights[i]);
      parameters.get(i).getArray().set(buffers[i]);
    }
  }

  private float[][] own() {
    return parameters.stream().map(one -> one.getArray().toFloatArray()).toArray(float[][]::new);
  }

  private static boolean isBlank(float[][] regions) {
    for (float[] region : regions) {
      for (float weight : region) {
        if (weight != 0) {
          return false;
        }
      }
    }
    return true;
  }

  /** Subtracting would keep a NaN for good, and setting leaves an array behind in DJL each time. */
  private static void zero(NDArray gradient, float[] values) {
    for (float value : values) {
      if (!Float.isFinite(value)) {
        gradient.set(new NDIndex("..."), 0f);
        return;
      }
    }
    gradient.subi(gradient);
  }

  private static void checkType(String name, Parameter parameter) {
    DataType type = parameter.getArray().getDataType();
    if (type != DataType.FLOAT32) {
      throw new IllegalArgumentException(
          "parameter %s is %s, and the servers hold float32".formatted(name, type));
    }
  }

  private static long layoutOf(Map<String, Parameter> byName) {
    return byName.entrySet().stream()
        .map(one -> one.getKey() + Arrays.toString(one.getValue().getArray().getShape().getShape()))
        .collect(Collectors.joining(","))
        .hashCode();
  }
}
