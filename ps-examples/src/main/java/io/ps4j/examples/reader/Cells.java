package io.ps4j.examples.reader;

import io.ps4j.examples.data.Keys;
import java.text.Normalizer;
import java.util.Locale;
import java.util.Set;

/** Reduces the many spellings of a value to one. */
final class Cells {
  private static final Set<String> MISSING = Set.of("?", "na", "n/a", "#n/a", "nan", "null", "\\n");
  private static final int QUOTED_CHARS = 40;

  private Cells() {}

  /**
   * Drops padding, letter case, Unicode variation and a closing full stop. Every way of writing
   * "missing" becomes the empty string.
   */
  static String normalize(String cell) {
    String text = isAscii(cell) ? cell : Normalizer.normalize(cell, Normalizer.Form.NFKC);
    text = text.trim().toLowerCase(Locale.ROOT);
    if (text.endsWith(".")) {
      text = text.substring(0, text.length() - 1);
    }
    return text.length() <= 4 && MISSING.contains(text) ? "" : text;
  }

  /** Normalizes a column's name, so that "User ID", "user_id" and "userId" are one. */
  static String name(String cell) {
    return Normalizer.normalize(cell, Normalizer.Form.NFKC)
        .toLowerCase(Locale.ROOT)
        .replaceAll("^\\s*#|[\\s_]", "");
  }

  /** Hashes a normalized cell, by its number if it has one, so that 12 and 12.0 are one value. */
  static long identity(String text, double number) {
    return Double.isNaN(number) ? Keys.of(text) : identity(number);
  }

  static long identity(double number) {
    return Keys.of(0, Double.doubleToLongBits(number + 0.0));
  }

  /** Returns a cell as a message shows it: quoted, short and on one line. */
  static String quote(String cell) {
    String text = cell.strip().replaceAll("\\p{Cntrl}", " ");
    return "'"
        + (text.length() > QUOTED_CHARS ? text.substring(0, QUOTED_CHARS) + "..." : text)
        + "'";
  }

  private static boolean isAscii(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) > 0x7f) {
        return false;
      }
    }
    return true;
  }
}
