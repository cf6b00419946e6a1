package io.ps4j.examples.model;

import io.ps4j.examples.data.Example;
import java.util.List;

/**
 * Examples laid end to end, so that one call pulls the rows of all their features. Example {@code
 * e} has the features from {@code start(e)} up to {@code end(e)}.
 *
 * <p>Keys may repeat. The client fetches each once, and sums its gradients.
 */
public final class Batch {
  final long[] keys;
  final float[] values;
  final int[] fields;
  private final int[] starts;
  private final float[] labels;

  /** Copies the examples. */
  public Batch(List<Example> examples) {
    int features = examples.stream().mapToInt(Example::size).sum();
    keys = new long[features];
    values = new float[features];
    fields = new int[features];
    starts = new int[examples.size() + 1];
    labels = new float[examples.size()];
    int at = 0;
    for (int e = 0; e < labels.length; e++) {
      Example example = examples.get(e);
      for (int i = 0; i < example.size(); i++, at++) {
        keys[at] = example.key(i);
        values[at] = example.value(i);
        fields[at] = example.field(i);
      }
      starts[e + 1] = at;
      labels[e] = example.label();
    }
  }

  /** Returns the number of examples. */
  public int size() {
    return labels.length;
  }

  public float label(int example) {
    return labels[example];
  }

  int start(int example) {
    return starts[example];
  }

  int end(int example) {
    return starts[example + 1];
  }
}
