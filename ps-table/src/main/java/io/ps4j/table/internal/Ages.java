package io.ps4j.table.internal;

/**
 * A row's age in one long: the table's time at its last use, above the number of shrinks since. A
 * smaller long is a colder row.
 */
public final class Ages {
  private static final int SHRINK_BITS = 11;

  /** The count of shrinks stops here. */
  public static final int MAX_SHRINKS = (1 << SHRINK_BITS) - 1;

  private Ages() {}

  static long usedAt(long micros) {
    return micros << SHRINK_BITS;
  }

  static int shrinks(long age) {
    return (int) age & MAX_SHRINKS;
  }

  static long afterShrink(long age) {
    return shrinks(age) < MAX_SHRINKS ? age + 1 : age;
  }
}
