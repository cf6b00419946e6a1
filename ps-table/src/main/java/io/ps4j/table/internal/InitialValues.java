package io.ps4j.table.internal;

import static io.ps4j.table.internal.Hashing.GOLDEN_GAMMA;
import static io.ps4j.table.internal.Hashing.mix;

import io.ps4j.table.Initializer;
import java.util.Arrays;
import java.util.Map;

/** Computes initial weights, each from (seed, key, column) alone, with the same bits on any JVM. */
public final class InitialValues {
  private enum Shape {
    CONSTANT,
    UNIFORM,
    NORMAL,
    TRUNCATED_NORMAL
  }

  private final Shape shape;
  private final long mixedSeed;
  private final double origin;
  private final double scale;
  private final float highestUniform;

  public InitialValues(Initializer initializer, long seed) {
    Map<String, Float> settings = initializer.settings();
    float low = settings.getOrDefault("low", 0f);
    float high = settings.getOrDefault("high", 0f);
    shape =
        switch (initializer.name()) {
          case "zeros", "constant" -> Shape.CONSTANT;
          case "uniform" -> Shape.UNIFORM;
          case "normal" -> Shape.NORMAL;
          case "truncatedNormal" -> Shape.TRUNCATED_NORMAL;
          default -> throw new IllegalArgumentException("no values for " + initializer);
        };
    mixedSeed = mix(seed + GOLDEN_GAMMA);
    origin = settings.getOrDefault("value", settings.getOrDefault("mean", low));
    scale = shape == Shape.UNIFORM ? (double) high - low : settings.getOrDefault("std", 0f);
    highestUniform = Math.max(low, Math.nextDown(high));
  }

  /** Writes {@code count} columns of the key's row. A dense table is one row, with key 0. */
  public void fill(long key, long firstColumn, float[] into, int at, int count) {
    if (shape == Shape.CONSTANT) {
      Arrays.fill(into, at, at + count, (float) origin);
      return;
    }
    long row = mix(mixedSeed + mix(key));
    for (int i = 0; i < count; i++) {
      long bits = mix(row + (firstColumn + i) * GOLDEN_GAMMA);
      into[at + i] =
          shape == Shape.UNIFORM
              ? Math.min((float) (origin + scale * unit(bits)), highestUniform)
              : (float) (origin + scale * gaussian(bits));
    }
  }

  /** Box and Muller's transform. */
  private double gaussian(long firstBits) {
    long bits = firstBits;
    while (true) {
      double radius = StrictMath.sqrt(-2 * StrictMath.log(1 - unit(bits)));
      bits = mix(bits + GOLDEN_GAMMA);
      double draw = radius * StrictMath.cos(2 * Math.PI * unit(bits));
      if (shape == Shape.NORMAL || Math.abs(draw) <= 2) {
        return draw;
      }
      bits = mix(bits + GOLDEN_GAMMA);
    }
  }

  /** From 0 up to, but not including, 1. */
  private static double unit(long bits) {
    return (bits >>> 11) * 0x1p-53;
  }
}
