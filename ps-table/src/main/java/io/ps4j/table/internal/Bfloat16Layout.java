package io.ps4j.table.internal;

import static io.ps4j.table.internal.Hashing.GOLDEN_GAMMA;
import static io.ps4j.table.internal.Hashing.mix;

import io.ps4j.table.TableSpec;

/** Stores weights as bfloat16, and steps them as floats. */
final class Bfloat16Layout extends RowLayout {
  /*
   * Two weights share a float, the even column in its low half. The high half is finite, so the
   * pair is never a NaN, whose bits a JVM may change. State follows as floats, then a step count:
   * without it, a small gradient that is rounded away once would be rounded away for ever.
   */

  private static final int LARGEST = 0x7f7f;
  private static final float LAST_STEP = 0x1p24f;
  private static final ThreadLocal<RowBatch> SCRATCH = ThreadLocal.withInitial(RowBatch::new);

  private final long roundingSeed;

  Bfloat16Layout(TableSpec spec) {
    super(spec);
    roundingSeed = Hashing.stream(spec.seed(), 2);
  }

  /** To the nearest, with ties to even. Unlike the format's own rule, it never overflows. */
  static int nearest(float value) {
    return round(value, 0x7fff + (Float.floatToRawIntBits(value) >>> 16 & 1));
  }

  private static int round(float value, int added) {
    int bits = Float.floatToRawIntBits(value);
    return (bits >>> 16 & 0x8000) | Math.min(LARGEST, ((bits & 0x7fffffff) + added) >>> 16);
  }

  @Override
  boolean countsSteps() {
    return true;
  }

  @Override
  int storedFloats(int width) {
    return floatsWithState(width) - width / 2;
  }

  @Override
  void initialWeights(long key, long firstColumn, int width, float[] into, int to) {
    super.initialWeights(key, firstColumn, width, into, to);
    for (int i = to; i < to + width; i++) {
      into[i] = Float.intBitsToFloat(nearest(into[i]) << 16);
    }
  }

  @Override
  void create(long key, long firstColumn, float[] row, int at, int width) {
    float[] wide = scratch(width);
    super.create(key, firstColumn, wide, 0, width);
    wide[floatsWithState(width) - 1] = 0;
    setWithState(row, at, width, wide, 0);
  }

  @Override
  void read(float[] row, int at, int width, float[] into, int to) {
    for (int i = 0; i < width; i++) {
      int pair = Float.floatToRawIntBits(row[at + i / 2]);
      into[to + i] = Float.intBitsToFloat(i % 2 == 0 ? pair << 16 : pair & 0xffff0000);
    }
  }

  @Override
  void set(float[] row, int at, int width, float[] values, int from) {
    for (int i = 0; i < width; i += 2) {
      int high = i + 1 < width ? nearest(values[from + i + 1]) : 0;
      row[at + i / 2] = Float.intBitsToFloat(high << 16 | nearest(values[from + i]));
    }
  }

  @Override
  void step(
      long key, long firstColumn, float[] row, int at, int width, float[] gradients, int from) {
    float[] wide = scratch(width);
    int last = floatsWithState(width) - 1;
    readWithState(row, at, width, wide, 0);
    // A float stops counting at 2^24. Adam's corrections have faded long before half of that.
    float steps = wide[last] < LAST_STEP ? wide[last] + 1 : LAST_STEP / 2;
    updater.step(wide, 0, width, gradients, from);
    wide[last] = steps;
    long noise = mix(mix(roundingSeed + mix(key)) + (long) steps);
    for (int i = 0; i < width; i++) {
      int added = (int) mix(noise + (firstColumn + i) * GOLDEN_GAMMA) & 0xffff;
      wide[i] = Float.intBitsToFloat(round(wide[i], added) << 16);
    }
    setWithState(row, at, width, wide, 0);
  }

  private float[] scratch(int width) {
    RowBatch scratch = SCRATCH.get();
    scratch.reserve(0, floatsWithState(width));
    return scratch.values;
  }
}
