package io.ps4j.client.internal;

import io.ps4j.proto.internal.SortedKeys;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/** The working arrays of one sparse call, kept for a later call. One thread uses them at a time. */
final class Scratch {
  private static final int MAX_KEPT_KEYS = 1 << 16;
  private static final int MAX_KEPT_FLOATS = 1 << 18;
  private static final BlockingQueue<Scratch> IDLE = new ArrayBlockingQueue<>(32);

  final SortedKeys sorted = new SortedKeys();
  private float[] floats = new float[0];

  private Scratch() {}

  static Scratch take() {
    Scratch idle = IDLE.poll();
    return idle != null ? idle : new Scratch();
  }

  /** At least {@code count} floats, with any contents. */
  float[] floats(int count) {
    if (floats.length < count) {
      floats = new float[count];
    }
    return floats;
  }

  /** Optional: what is not given back is collected. */
  void giveBack() {
    if (sorted.capacity() <= MAX_KEPT_KEYS && floats.length <= MAX_KEPT_FLOATS) {
      IDLE.offer(this);
    }
  }
}
