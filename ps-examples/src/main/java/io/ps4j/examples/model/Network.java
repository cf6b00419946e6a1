package io.ps4j.examples.model;

import java.util.Arrays;

/**
 * A worker's copy of a multilayer perceptron with ReLU between its layers and one output.
 *
 * <p>A layer is one array: a row of weights for each input, then a row of biases.
 */
final class Network {
  final float[][] layers;
  final float[][] gradients;
  private final float[][] activations;
  private final float[][] slopes;

  /** Takes the width of the input, of each hidden layer, and 1. */
  Network(int... widths) {
    layers = new float[widths.length - 1][];
    gradients = new float[widths.length - 1][];
    activations = new float[widths.length][];
    slopes = new float[widths.length][];
    Arrays.setAll(layers, layer -> new float[(widths[layer] + 1) * widths[layer + 1]]);
    Arrays.setAll(gradients, layer -> new float[layers[layer].length]);
    Arrays.setAll(activations, layer -> new float[widths[layer]]);
    Arrays.setAll(slopes, layer -> new float[widths[layer]]);
  }

  long parameterCount() {
    return Arrays.stream(layers).mapToLong(layer -> layer.length).sum();
  }

  /** Returns the array to fill before {@link #forward}. */
  float[] input() {
    return activations[0];
  }

  float forward() {
    for (int layer = 0; layer < layers.length; layer++) {
      float[] weights = layers[layer];
      float[] in = activations[layer];
      float[] out = activations[layer + 1];
      System.arraycopy(weights, in.length * out.length, out, 0, out.length);
      for (int i = 0; i < in.length; i++) {
        if (in[i] != 0) {
          addScaled(in[i], weights, i * out.length, out, 0, out.length);
        }
      }
      for (int j = 0; layer < layers.length - 1 && j < out.length; j++) {
        out[j] = Math.max(out[j], 0);
      }
    }
    return activations[layers.length][0];
  }

  /** Adds the gradients of the last forward pass, and returns the gradient of its input. */
  float[] backward(float outputSlope) {
    slopes[layers.length][0] = outputSlope;
    for (int layer = layers.length - 1; layer >= 0; layer--) {
      float[] weights = layers[layer];
      float[] in = activations[layer];
      float[] outSlopes = slopes[layer + 1];
      int width = outSlopes.length;
      for (int i = 0; i < in.length; i++) {
        float slope = 0;
        if (layer == 0 || in[i] > 0) {
          addScaled(in[i], outSlopes, 0, gradients[layer], i * width, width);
          for (int j = 0; j < width; j++) {
            slope += weights[i * width + j] * outSlopes[j];
          }
        }
        slopes[layer][i] = slope;
      }
      addScaled(1, outSlopes, 0, gradients[layer], in.length * width, width);
    }
    return slopes[0];
  }

  private static void addScaled(
      float scale, float[] from, int fromAt, float[] to, int toAt, int count) {
    for (int j = 0; j < count; j++) {
      to[toAt + j] += scale * from[fromAt + j];
    }
  }
}
