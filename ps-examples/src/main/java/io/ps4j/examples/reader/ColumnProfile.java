package io.ps4j.examples.reader;

import org.jspecify.annotations.Nullable;

/** What a pass over a table learns of one column, in bounded memory. */
final class ColumnProfile {
  private static final double NUMERIC_SHARE = 0.9;
  private static final double UNIQUE_SHARE = 0.9;
  private static final int ROWS_TO_JUDGE_UNIQUE = 50;
  private static final int ROWS_TO_JUDGE_COUNTER = 20;

  private final ValueCounts values = new ValueCounts();
  private final NumberProfile numbers = new NumberProfile();
  private final DistinctCounter distinct = new DistinctCounter();
  private long rows;
  private long filled;
  private @Nullable String firstNonNumber;

  void add(String cell, long line, Numbers style) {
    String text = Cells.normalize(cell);
    double number = style.parse(text);
    long identity = Cells.identity(text, number);
    rows++;
    distinct.add(identity);
    if (!text.isEmpty()) {
      filled++;
      values.add(identity, cell, line);
    }
    if (!Double.isNaN(number)) {
      numbers.add(number);
    } else if (firstNonNumber == null && !cell.isBlank()) {
      firstNonNumber =
          "line %d: %s is not a number, and counts as %s"
              .formatted(line, Cells.quote(cell), text.isEmpty() ? "missing" : "a category");
    }
  }

  ValueCounts values() {
    return values;
  }

  NumberProfile numbers() {
    return numbers;
  }

  /** Describes the first cell that is neither a number nor blank, if there is one. */
  @Nullable String firstNonNumber() {
    return firstNonNumber;
  }

  long rows() {
    return rows;
  }

  boolean isEmpty() {
    return filled == 0;
  }

  boolean isConstant() {
    return distinct.count() < 2;
  }

  boolean isNumeric() {
    return numbers.count() > 0 && numbers.count() >= Math.floor(NUMERIC_SHARE * filled);
  }

  /** A row's number tells only how the file was sorted, which may be by the label. */
  boolean isRowCounter() {
    return rows >= ROWS_TO_JUDGE_COUNTER && numbers.count() == rows && numbers.countsUp();
  }

  /** Text that never recurs, such as a row's identifier, can only be learnt by heart. */
  boolean isUniqueText() {
    return !isNumeric() && rows >= ROWS_TO_JUDGE_UNIQUE && distinct.count() > UNIQUE_SHARE * rows;
  }
}
