package io.ps4j.table;

import org.jspecify.annotations.Nullable;

/**
 * Decides when a key has been seen often enough to get a row. Immutable.
 *
 * <p>A sighting is one occurrence of the key in a pull. Until it is admitted, a key reads as its
 * initial values and pushes to it are ignored. A lookup is no sighting, and a set always admits.
 */
public final class Admission {
  private static final int MAX_SIGHTINGS = 1 << 24;
  private static final Admission ALWAYS = new Admission(1, 1);

  private final int sightings;
  private final float probability;

  private Admission(int sightings, float probability) {
    this.sightings = sightings;
    this.probability = probability;
  }

  /** A key gets its row when it is first pulled or pushed. This is the default. */
  public static Admission always() {
    return ALWAYS;
  }

  /** A key gets its row at this sighting, from 1 to 2^24. One is the same as {@link #always}. */
  public static Admission afterSightings(int sightings) {
    if (sightings < 1 || sightings > MAX_SIGHTINGS) {
      throw new IllegalArgumentException(
          "admission: sightings must be from 1 to " + MAX_SIGHTINGS + ", got " + sightings);
    }
    return new Admission(sightings, 1);
  }

  /** Each sighting admits the key with this chance, drawn from the table's seed and the key. */
  public static Admission byProbability(float probability) {
    if (!(probability > 0 && probability <= 1)) {
      throw new IllegalArgumentException(
          "admission: probability must be above 0 and at most 1, got " + probability);
    }
    return new Admission(1, probability);
  }

  /** The argument of {@link #afterSightings}, or else 1. */
  public int sightings() {
    return sightings;
  }

  /** The argument of {@link #byProbability}, or else 1. */
  public float probability() {
    return probability;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Admission that
        && sightings == that.sightings
        && probability == that.probability;
  }

  @Override
  public int hashCode() {
    return 31 * sightings + Float.hashCode(probability);
  }

  @Override
  public String toString() {
    if (probability < 1) {
      return "admitted with probability " + probability;
    }
    return sightings > 1 ? "admitted after " + sightings + " sightings" : "always admitted";
  }
}
