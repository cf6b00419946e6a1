package io.ps4j.client.internal;

/** Checks a setting as it is given. */
public final class Arguments {
  private Arguments() {}

  /** Throws an {@link IllegalArgumentException} with the rule and the value, unless it holds. */
  public static void require(boolean holds, String rule, Object given) {
    if (!holds) {
      throw new IllegalArgumentException(rule + ", got " + given);
    }
  }
}
