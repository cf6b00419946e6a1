package io.ps4j.examples.data;

/**
 * Hashes features to the 64-bit keys of a sparse table. With so many keys there is no vocabulary to
 * build or share: every worker computes the same key for the same feature.
 */
public final class Keys {
  private Keys() {}

  /** Returns the key of a name. */
  public static long of(String name) {
    long hash = name.length();
    for (int i = 0; i < name.length(); i++) {
      hash = (hash ^ name.charAt(i)) * 0x9e3779b97f4a7c15L;
      hash ^= hash >>> 29;
    }
    return mix(hash);
  }

  /** Returns the key of a value within a group, such as a column. */
  public static long of(long group, long value) {
    return mix(mix(group + 0x9e3779b97f4a7c15L) ^ value);
  }

  /** The finalizer of SplitMix64. */
  private static long mix(long bits) {
    long z = (bits ^ (bits >>> 30)) * 0xbf58476d1ce4e5b9L;
    z = (z ^ (z >>> 27)) * 0x94d049bb133111ebL;
    return z ^ (z >>> 31);
  }
}
