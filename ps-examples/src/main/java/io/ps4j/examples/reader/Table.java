package io.ps4j.examples.reader;

import io.ps4j.examples.data.DataException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A file of rows and columns, with its separator, header and way of writing numbers. */
final class Table {
  private static final Pattern LINE_BREAK = Pattern.compile("[\r\n]");
  private static final Pattern R_NAME = Pattern.compile("\\p{L}[\\p{L}\\d._]*");
  private static final Pattern FRACTION = Pattern.compile("[-+]?\\d*[.,]\\d+");

  private final TextFile file;
  private final Separator separator;
  private final @Nullable Row shortHeader;
  private final int width;
  private final TableStart start;
  private final List<String> names = new ArrayList<>();
  private final Numbers numbers;

  /** Works out the layout from the first lines, and tells {@code notes} what it found. */
  Table(TextFile file, ReadOptions options, Consumer<String> notes) {
    this.file = file;
    separator = chooseSeparator(file, options);
    List<Row> written = separator.headRows(file);
    shortHeader = Boolean.FALSE.equals(options.header()) ? null : headerOverRowNames(written);
    if (shortHeader != null) {
      notes.accept(
          file.name()
              + ": the header is one cell short, so each row's first cell is taken as its name, and ignored");
    }
    List<Row> head = written.stream().map(this::withoutName).toList();
    width = Separator.usualWidth(head);
    if (width < 2) {
      throw file.error(1, "found no columns separated by " + separator.describe());
    }
    start = TableStart.detect(file, head, width, options);
    nameColumns();
    Row header = start.header();
    long titles = (header == null ? start.firstLine() : header.line()) - 1;
    notes.accept(
        "%s: %d columns separated by %s, %s%s"
            .formatted(
                file.name(),
                width,
                separator.describe(),
                header == null ? "no header" : "header on line " + header.line(),
                titles == 0 ? "" : ", " + titles + " line(s) above the table skipped"));
    numbers = chooseNumbers(head, options.decimalComma(), notes);
  }

  TextFile file() {
    return file;
  }

  Separator separator() {
    return separator;
  }

  Numbers numbers() {
    return numbers;
  }

  int width() {
    return width;
  }

  boolean hasHeader() {
    return start.header() != null;
  }

  /** Returns the distinct normalized names of the columns. Without a header they are numbered. */
  List<String> names() {
    return names;
  }

  /** Returns a column as messages name it. */
  String describe(int column) {
    Row header = start.header();
    String name = header == null ? "" : header.cell(column);
    return "column " + (column + 1) + (name.isBlank() ? "" : " (" + Cells.quote(name) + ")");
  }

  /** Reports a fault of the columns, at the line that names or first fills them. */
  DataException columnError(String cause) {
    return file.error(start.firstLine() - (hasHeader() ? 1 : 0), cause);
  }

  /** Finds a column of the training table in this one: by name if both have names, or by place. */
  int find(Table training, int column) {
    boolean byName = hasHeader() && training.hasHeader();
    int found = byName ? names.indexOf(training.names.get(column)) : column;
    if (found < 0 || found >= width) {
      throw columnError("lacks " + training.describe(column) + " of " + training.file.name());
    }
    return found;
  }

  /** Passes each row of data to {@code action}. Fails on a ragged row, or if there is no row. */
  void forEachRow(Consumer<Row> action) {
    long[] count = {0};
    separator.forEachRow(
        file,
        written -> {
          Row row = withoutName(written);
          if (isData(row)) {
            checkShape(row);
            count[0]++;
            action.accept(row);
          }
        });
    if (count[0] == 0) {
      throw columnError("the file has a header but no rows of data");
    }
  }

  /** Returns the rows of data among the first lines. */
  List<Row> firstRows() {
    return separator.headRows(file).stream().map(this::withoutName).filter(this::isData).toList();
  }

  /** Tells whether a cell is neither a number nor missing. */
  boolean holdsText(Row row, int column) {
    String value = row.value(column);
    return !value.isEmpty() && Double.isNaN(numbers.parse(value));
  }

  /** R writes a name before each row, and none above that column. Returns such a header. */
  private static @Nullable Row headerOverRowNames(List<Row> head) {
    if (head.size() < 3) {
      return null;
    }
    Row first = head.get(0);
    List<Row> below = head.subList(1, head.size());
    boolean namesAllButOne =
        first.width() >= 2
            && !first.looksLikeComment()
            && first.cells().stream().allMatch(cell -> R_NAME.matcher(cell.strip()).matches())
            && below.stream().allMatch(row -> row.width() == first.width() + 1)
            && !below.stream().allMatch(row -> row.isBlankFrom(first.width()));
    boolean rowsAreNamed =
        below.stream().map(row -> row.cell(0)).distinct().count() == below.size()
            && below.stream().noneMatch(row -> FRACTION.matcher(row.cell(0).strip()).matches());
    return namesAllButOne && rowsAreNamed ? first : null;
  }

  private Row withoutName(Row row) {
    return shortHeader == null
            || row.cells().equals(shortHeader.cells())
            || row.looksLikeComment()
            || row.width() < 2
        ? row
        : new Row(row.line(), row.cells().subList(1, row.width()));
  }

  private boolean isData(Row row) {
    Row header = start.header();
    // Files that were joined repeat their header.
    boolean repeatsHeader = header != null && row.cells().equals(header.cells());
    boolean comment = row.width() != width && row.looksLikeComment();
    return row.line() >= start.firstLine() && !repeatsHeader && !comment;
  }

  private void checkShape(Row row) {
    String last = row.cell(row.width() - 1);
    if ((last.indexOf('\n') >= 0 || last.indexOf('\r') >= 0) && swallowsRows(last)) {
      throw file.error(row.line(), "a quote is never closed");
    }
    if (row.width() < width || !row.isBlankFrom(width)) {
      throw file.error(
          row.line(),
          "expected %d cells separated by %s, as in most rows, but found %d, starting with %s"
              .formatted(width, separator.describe(), row.width(), Cells.quote(row.cell(0))));
    }
  }

  private boolean swallowsRows(String cell) {
    return LINE_BREAK
        .splitAsStream(cell)
        .skip(1)
        .anyMatch(line -> line.split(Pattern.quote(separator.text()), -1).length == width);
  }

  private static Separator chooseSeparator(TextFile file, ReadOptions options) {
    if (options.separator() != null) {
      return new Separator(options.separator());
    }
    return options.format() == ReadOptions.Format.TSV ? Separator.TAB : Separator.detect(file);
  }

  private void nameColumns() {
    Row header = start.header();
    Map<String, Integer> uses = new HashMap<>();
    for (int column = 0; column < width; column++) {
      String name = header == null ? "%05d".formatted(column + 1) : Cells.name(header.cell(column));
      int use = uses.merge(name, 1, Integer::sum);
      names.add(use == 1 ? name : name + " " + use);
    }
  }

  /** Numbers with only one reading decide how those with two are read. */
  private Numbers chooseNumbers(
      List<Row> head, @Nullable Boolean decimalComma, Consumer<String> notes) {
    if (decimalComma != null) {
      return decimalComma ? Numbers.DECIMAL_COMMA : Numbers.DECIMAL_POINT;
    }
    int leadOfCommas = 0;
    String doubtful = null;
    for (Row row : head) {
      for (int column = 0; column < row.width(); column++) {
        String value = row.value(column);
        double withPoint = Numbers.DECIMAL_POINT.parseStrictly(value);
        double withComma = Numbers.DECIMAL_COMMA.parseStrictly(value);
        leadOfCommas += Boolean.compare(Double.isNaN(withPoint), Double.isNaN(withComma));
        boolean twoReadings = Math.abs(withPoint - withComma) > 0;
        if (doubtful == null
            && twoReadings
            && (value.contains(",") || !separator.text().equals(","))) {
          doubtful = "line " + row.line() + ": " + Cells.quote(value);
        }
      }
    }
    if (leadOfCommas != 0 || doubtful == null) {
      return leadOfCommas > 0 ? Numbers.DECIMAL_COMMA : Numbers.DECIMAL_POINT;
    }
    notes.accept(
        "%s, %s has two readings; assuming a decimal %s (change with --decimal)"
            .formatted(file.name(), doubtful, usesSemicolons() ? "comma" : "point"));
    return usesSemicolons() ? Numbers.DECIMAL_COMMA : Numbers.DECIMAL_POINT;
  }

  private boolean usesSemicolons() {
    return separator.equals(Separator.SEMICOLON);
  }
}
