package io.ps4j.examples.reader;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Where a table's data starts, below any titles and the header.
 *
 * @param header the row of column names, if there is one
 * @param firstLine the first line that must be data
 */
record TableStart(@Nullable Row header, long firstLine) {
  private static final int MAX_TITLE_ROWS = 30;
  private static final double NUMERIC_SHARE = 0.9;

  /** Finds the start by comparing each of the first rows with the rows below it. */
  static TableStart detect(TextFile file, List<Row> rows, int width, ReadOptions options) {
    boolean endsEmpty = rows.stream().allMatch(row -> row.isBlankFrom(width - 1));
    int names = endsEmpty ? width - 1 : width;
    Row header = null;
    Row firstData = null;
    for (int i = 0; i < rows.size() && firstData == null; i++) {
      Row row = rows.get(i);
      boolean fits = row.width() >= names && row.isBlankFrom(width);
      if (!fits || isPaddedTitle(row, width)) {
        firstData = i < MAX_TITLE_ROWS || row.looksLikeComment() ? null : row;
      } else if (!isHeader(file, row, rows.subList(i + 1, rows.size()), header != null, options)) {
        firstData = row;
      } else if (header == null || row.filledCells() >= header.filledCells()) {
        header = row;
      }
    }
    if (header != null) {
      return new TableStart(header, header.line() + 1);
    }
    // With no header to end the titles, a row that is merely ragged must not pass for one.
    for (Row row : rows) {
      if (row.equals(firstData) || !isTitle(row, width)) {
        return new TableStart(null, row.line());
      }
    }
    throw file.error("the file has no rows of data");
  }

  private static boolean isPaddedTitle(Row row, int width) {
    return width > 2 && row.filledCells() == 1 && row.isBlankFrom(1) && isText(row.value(0));
  }

  private static boolean isTitle(Row row, int width) {
    return row.looksLikeComment()
        || (isText(row.value(0)) && row.filledCells() <= Math.max(1, width / 2));
  }

  private static boolean isHeader(
      TextFile file, Row row, List<Row> below, boolean underHeader, ReadOptions options) {
    if (options.header() != null) {
      return options.header() && !underHeader;
    }
    // Joined files repeat their header now and then, which does not make it data.
    List<Row> others = below.stream().filter(other -> !other.cells().equals(row.cells())).toList();
    List<Row> data = others.size() >= 0.9 * below.size() ? others : below;
    int forHeader = 0;
    int forData = 0;
    boolean numbered = numbersCountUp(row);
    for (int column = 0; column < row.width(); column++) {
      int vote = vote(row.value(column), valuesOf(column, data), options);
      forHeader += vote > 0 ? 1 : 0;
      forData += vote < 0 && !(numbered && !isText(row.value(column))) ? 1 : 0;
    }
    if (forHeader > 0 && forHeader == forData && !underHeader) {
      throw file.error(
          row.line(),
          "cannot tell whether this line names the columns or is data; give --header or --no-header");
    }
    return forHeader > forData && !(underHeader && forData > 0);
  }

  /** Returns 1 if a cell looks like the name of the values below it, -1 if like one of them. */
  private static int vote(String cell, List<String> below, ReadOptions options) {
    Set<String> distinct = new HashSet<>(below);
    if (cell.isEmpty()) {
      return 0;
    } else if (distinct.contains(cell)) {
      return -1;
    }
    boolean twoValued = distinct.size() == 2 && below.size() >= 20;
    if (!isText(cell)) {
      return twoValued ? 1 : -1;
    }
    long numbers = below.stream().filter(value -> !isText(value)).count();
    boolean amongNumbers = numbers > 0 && numbers >= Math.floor(NUMERIC_SHARE * below.size());
    boolean amongCategories =
        distinct.size() < below.size() && distinct.size() <= 2 + below.size() / 10;
    boolean namesLabel =
        LabelColumn.isNamedBy(cell, options)
            || (below.isEmpty() && RatingsReader.isNameOfRating(cell));
    return amongNumbers || amongCategories || namesLabel ? 1 : 0;
  }

  private static List<String> valuesOf(int column, List<Row> rows) {
    return rows.stream().map(row -> row.value(column)).filter(value -> !value.isEmpty()).toList();
  }

  /** Data frames name columns 0, 1, 2, and people name them by year. */
  private static boolean numbersCountUp(Row row) {
    List<Double> numbers = new ArrayList<>();
    for (int column = 0; column < row.width(); column++) {
      double number = Numbers.DECIMAL_POINT.parse(row.value(column));
      if (!Double.isNaN(number)) {
        numbers.add(number);
      }
    }
    return numbers.size() >= 3
        && IntStream.range(1, numbers.size())
            .allMatch(i -> numbers.get(i) - numbers.get(i - 1) == 1);
  }

  private static boolean isText(String value) {
    return !value.isEmpty() && Double.isNaN(Numbers.DECIMAL_POINT.parse(value));
  }
}
