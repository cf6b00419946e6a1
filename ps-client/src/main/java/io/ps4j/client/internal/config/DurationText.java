package io.ps4j.client.internal.config;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads and writes lengths of time such as 500ms, 30s, 10m or 1h30m. A bare number is seconds. */
public final class DurationText {
  private static final String NUMBER = "\\d+(?:\\.\\d+)?|\\.\\d+";
  private static final Pattern PART = Pattern.compile("\\G(" + NUMBER + ") ?(ms|s|min|m|h|d)");
  private static final Map<String, Integer> MILLIS =
      Map.of("ms", 1, "s", 1000, "m", 60_000, "min", 60_000, "h", 3_600_000, "d", 86_400_000);
  private static final BigDecimal MAX_MILLIS = BigDecimal.valueOf(Long.MAX_VALUE);

  private DurationText() {}

  /** In whole milliseconds. The caller checks the range. */
  public static Duration parse(String text) {
    String withUnit = text.matches(NUMBER) ? text + "s" : text.toLowerCase(Locale.ROOT);
    BigDecimal millis = BigDecimal.ZERO;
    int end = 0;
    for (Matcher part = PART.matcher(withUnit); part.find(); end = part.end()) {
      var unit = BigDecimal.valueOf(MILLIS.getOrDefault(part.group(2), 0));
      millis = millis.add(new BigDecimal(part.group(1)).multiply(unit));
    }
    if (end == 0 || end < withUnit.length()) {
      throw new IllegalArgumentException(
          "'" + text + "' is not a length of time; write it like 30s, 10m or 1h30m");
    }
    return Duration.ofMillis(millis.min(MAX_MILLIS).longValue());
  }

  /** For a message. */
  public static String describe(Duration wait) {
    long millis = wait.toMillis();
    return millis % 1000 == 0 && millis > 0 ? millis / 1000 + " s" : millis + " ms";
  }
}
