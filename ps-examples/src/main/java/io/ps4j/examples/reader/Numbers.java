package io.ps4j.examples.reader;

import java.util.regex.Pattern;

/**
 * The two ways to write numbers. Each also reads the other's where only one reading exists, so they
 * differ only on the likes of {@code 1,234} and {@code 1.234}.
 */
enum Numbers {
  DECIMAL_POINT('.', ','),
  DECIMAL_COMMA(',', '.');

  /** A double holds this many digits exactly. Longer whole numbers are identifiers. */
  private static final int EXACT_DIGITS = 15;

  private static final String SYMBOLS = "$€£¥%";
  private static final String NUMBER_CHARS = "0123456789+-−.,' e()" + SYMBOLS;
  private static final Pattern DECORATION =
      Pattern.compile(" ?[" + SYMBOLS + "] ?|(?<=\\d)[ '](?=\\d{3}(?!\\d))");
  private static final Pattern LONG_IDENTIFIER = Pattern.compile("-?\\d{16,}");

  private final char decimal;
  private final char grouping;
  private final Pattern syntax;

  Numbers(char decimal, char grouping) {
    this.decimal = decimal;
    this.grouping = grouping;
    this.syntax =
        Pattern.compile(
            "[-+]?((\\d+|[1-9]\\d{0,2}([G]\\d{2})*([G]\\d{3})+)([D]\\d*)?|[D]\\d+)(e[-+]?\\d{1,3})?"
                .replace('G', grouping)
                .replace('D', decimal));
  }

  /** Returns the finite number in a normalized cell, or NaN if it holds none. */
  double parse(String text) {
    double number = parseStrictly(text);
    if (Double.isNaN(number) && (text.indexOf(',') >= 0 || text.indexOf('.') >= 0)) {
      return (this == DECIMAL_POINT ? DECIMAL_COMMA : DECIMAL_POINT).parseStrictly(text);
    }
    return number;
  }

  /** Returns the finite number in a normalized cell if it is written this way, or else NaN. */
  double parseStrictly(String text) {
    int start = text.startsWith("-") || text.startsWith("+") ? 1 : 0;
    long mantissa = 0;
    long divisor = 1;
    int digits = 0;
    boolean inFraction = false;
    for (int i = start; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c >= '0' && c <= '9' && digits++ < EXACT_DIGITS) {
        mantissa = 10 * mantissa + (c - '0');
        divisor *= inFraction ? 10 : 1;
      } else if (c == decimal && !inFraction) {
        inFraction = true;
      } else {
        return parseDecorated(text);
      }
    }
    return digits == 0
        ? Double.NaN
        : (text.charAt(0) == '-' ? -mantissa : mantissa) / (double) divisor;
  }

  /** The slow path: exponents, thousands, currency signs and accountants' negatives. */
  private double parseDecorated(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (NUMBER_CHARS.indexOf(text.charAt(i)) < 0) {
        return Double.NaN;
      }
    }
    String bare = DECORATION.matcher(text).replaceAll("").replace('−', '-');
    if (bare.startsWith("(") && bare.endsWith(")")) {
      bare = "-" + bare.substring(1, bare.length() - 1);
    } else if (bare.endsWith("-")) {
      bare = "-" + bare.substring(0, bare.length() - 1);
    }
    if (!syntax.matcher(bare).matches() || LONG_IDENTIFIER.matcher(bare).matches()) {
      return Double.NaN;
    }
    double number =
        Double.parseDouble(bare.replace(String.valueOf(grouping), "").replace(decimal, '.'));
    return Math.abs(number) <= Float.MAX_VALUE ? number : Double.NaN;
  }
}
