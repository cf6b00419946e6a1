package io.ps4j.examples.train;

import java.util.Random;

/** The generator that {@link Random} specifies, with its state in the open so as to be saved. */
final class ResumableRandom extends Random {
  private static final long serialVersionUID = 1L;
  private static final long MULTIPLIER = 0x5DEECE66DL;
  private static final long ADDEND = 0xB;
  private static final int STATE_BITS = 48;

  private long state;

  ResumableRandom(long state) {
    this.state = state;
  }

  static long firstState(long seed) {
    return seed ^ MULTIPLIER;
  }

  long state() {
    return state;
  }

  @Override
  protected int next(int bits) {
    state = (state * MULTIPLIER + ADDEND) & ((1L << STATE_BITS) - 1);
    return (int) (state >>> (STATE_BITS - bits));
  }
}
