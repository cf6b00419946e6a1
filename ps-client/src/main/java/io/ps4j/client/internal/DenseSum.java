package io.ps4j.client.internal;

import io.ps4j.table.DenseSpec;
import io.ps4j.table.internal.Floats;
import java.nio.FloatBuffer;
import java.util.Arrays;

/**
 * The sum of some gradients of a dense table, which may be longer than an array. Not thread-safe.
 */
final class DenseSum {
  private static final int PART_FLOATS = 1 << 18;

  private final DenseTransfers table;
  private final float[][] parts;
  private float[] addend = new float[0];
  private boolean empty = true;

  DenseSum(DenseTransfers table) {
    this.table = table;
    long length = ((DenseSpec) table.ref().spec()).length();
    parts = new float[(int) ((length + PART_FLOATS - 1) / PART_FLOATS)][];
    Arrays.setAll(
        parts, i -> new float[(int) Math.min(PART_FLOATS, length - (long) i * PART_FLOATS)]);
  }

  /** A sum that would overflow stays at the largest float. */
  void add(Regions gradients) {
    if (!empty && addend.length == 0) {
      addend = new float[parts[0].length];
    }
    for (int i = 0; i < parts.length; i++) {
      gradients.drain(
          (long) i * PART_FLOATS, parts[i].length, FloatBuffer.wrap(empty ? parts[i] : addend));
      if (!empty) {
        Floats.add(parts[i], 0, addend, 0, parts[i].length);
      }
    }
    empty = false;
  }

  void divideBy(int pushes) {
    for (float[] part : parts) {
      Floats.divide(part, 0, part.length, pushes);
    }
  }

  Operation<Void> push() {
    return table.push(Regions.of(parts));
  }
}
