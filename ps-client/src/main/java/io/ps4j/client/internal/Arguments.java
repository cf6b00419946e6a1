package io.ps4j.client.internal;

import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;

/** Checks a setting as it is given. */
public final class Arguments {
  private static final Duration LONGEST_WAIT = Duration.ofDays(365);
  private static final int MAX_METADATA_BYTES = 1 << 20;

  private Arguments() {}

  /** Returns it {@link #capped}, if it is above zero. */
  public static Duration checkWait(String setting, Duration wait) {
    require(!wait.isNegative() && !wait.isZero(), setting + " must be above zero", wait);
    return capped(wait);
  }

  /** The same for the timeout of a save or a load, which travels in milliseconds. */
  public static Duration checkTimeout(Duration timeout) {
    if (timeout.compareTo(Duration.ofMillis(1)) < 0) {
      throw new IllegalArgumentException("timeout must be at least 1 ms, got " + timeout);
    }
    return capped(timeout);
  }

  /** Returns an unmodifiable copy of a save's metadata, if it is small enough. */
  public static Map<String, String> checkMetadata(Map<String, String> metadata) {
    Map<String, String> copy = Map.copyOf(metadata);
    long bytes =
        Stream.concat(copy.keySet().stream(), copy.values().stream())
            .mapToLong(text -> text.getBytes(StandardCharsets.UTF_8).length)
            .sum();
    if (bytes > MAX_METADATA_BYTES) {
      throw new IllegalArgumentException(
          "a checkpoint holds at most 1 MiB of metadata, got " + bytes + " bytes");
    }
    return copy;
  }

  /** At most a year, so that no deadline in nanoseconds overflows. */
  static Duration capped(Duration wait) {
    return wait.compareTo(LONGEST_WAIT) < 0 ? wait : LONGEST_WAIT;
  }

  /** Throws an {@link IllegalArgumentException} with the rule and the value, unless it holds. */
  public static void require(boolean holds, String rule, Object given) {
    if (!holds) {
      throw new IllegalArgumentException(rule + ", got " + given);
    }
  }
}
