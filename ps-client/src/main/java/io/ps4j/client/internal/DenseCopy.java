package io.ps4j.client.internal;

import io.ps4j.table.DenseSpec;
import java.nio.FloatBuffer;
import java.util.Arrays;

/** A dense table's floats in the client, in parts, since it may be longer than an array. */
final class DenseCopy {
  static final int PART_FLOATS = 1 << 18;

  final float[][] parts;

  DenseCopy(TableRef table) {
    long length = ((DenseSpec) table.spec()).length();
    parts = new float[(int) ((length + PART_FLOATS - 1) / PART_FLOATS)][];
    Arrays.setAll(parts, i -> new float[(int) Math.min(PART_FLOATS, length - startOf(i))]);
  }

  static long startOf(int part) {
    return (long) part * PART_FLOATS;
  }

  Regions regions() {
    return Regions.of(parts);
  }

  DenseCopy readFrom(Regions source) {
    for (int i = 0; i < parts.length; i++) {
      source.drain(startOf(i), parts[i].length, FloatBuffer.wrap(parts[i]));
    }
    return this;
  }

  void writeTo(Regions target) {
    for (int i = 0; i < parts.length; i++) {
      target.fill(startOf(i), parts[i].length, FloatBuffer.wrap(parts[i]));
    }
  }
}
