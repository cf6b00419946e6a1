package io.ps4j.table.internal;

/** The one bit mixer. Routing and initial values depend on it, so its results can never change. */
public final class Hashing {
  /** 2^64 over the golden ratio: the step between the states of a SplitMix64 stream. */
  public static final long GOLDEN_GAMMA = 0x9e3779b97f4a7c15L;

  private Hashing() {}

  /** SplitMix64's finalizer: one-to-one, and each input bit reaches every output bit. */
  public static long mix(long value) {
    long bits = (value ^ (value >>> 30)) * 0xbf58476d1ce4e5b9L;
    bits = (bits ^ (bits >>> 27)) * 0x94d049bb133111ebL;
    return bits ^ (bits >>> 31);
  }

  /** One of a seed's unrelated streams of random choices. */
  static long stream(long seed, int number) {
    return mix(seed + number * GOLDEN_GAMMA);
  }
}
