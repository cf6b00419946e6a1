package io.ps4j.cli.exchange;

import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** How a file of rows is written, as its first lines show: separator, decimal mark and header. */
final class TextLayout {
  private static final Pattern STARTS_WITH_TWO_NUMBERS =
      Pattern.compile("[\\s\"']*[-+]?\\d[\\d.]*[\"']?[\\s,;|]+[\"']?[-+−.\\d].*");
  private static final Pattern COMMA_AFTER_FIRST_WORD = Pattern.compile("\\s*[^\\s,]*\\s*,.*");
  private static final Pattern THOUSANDS = Pattern.compile("[-+]?[1-9]\\d{0,2},\\d{3}");
  private static final Pattern COLUMN_NAME = Pattern.compile("[^\\d]*");

  private final char separator;
  private final char decimalMark;
  private final int firstRowLine;
  private final List<String> firstRow;
  private final int headerLine;
  private final List<String> header;

  TextLayout(List<String> head) {
    String sample =
        head.stream()
            .filter(STARTS_WITH_TWO_NUMBERS.asMatchPredicate())
            .findFirst()
            .or(() -> head.stream().filter(line -> !line.isEmpty()).reduce((a, b) -> b))
            .orElse("");
    separator = separatorOf(sample);
    List<List<String>> lines = head.stream().map(this::split).toList();
    int usualCells = split(sample).size();
    int first = 0;
    while (first < lines.size() && !isRow(lines.get(first), usualCells)) {
      first++;
    }
    firstRowLine = first + 1;
    firstRow = first < lines.size() ? lines.get(first) : List.of();
    int last = headerIn(lines.subList(0, first), firstRow.size());
    headerLine = last + 1;
    header = last < 0 ? List.of() : lowerCase(lines.get(last));
    decimalMark = decimalMarkOf(lines.subList(first, lines.size()));
  }

  List<String> split(String line) {
    return Cells.split(line, separator);
  }

  List<String> splitAll(String line) {
    return Cells.splitAll(line, separator);
  }

  char decimalMark() {
    return decimalMark;
  }

  int firstRowLine() {
    return firstRowLine;
  }

  /** Empty if the file has no row. */
  List<String> firstRow() {
    return firstRow;
  }

  /** In lower case. Empty if no line of several cells comes before the rows. */
  List<String> header() {
    return header;
  }

  int headerLine() {
    return headerLine;
  }

  /** Returns a row's cells, or none for an empty row, a title or a header, which may repeat. */
  List<String> rowIn(String line, long number, Omissions omissions) {
    List<String> cells = split(line);
    if (cells.isEmpty()
        || (cells.size() == header.size()
            && cells.get(0).equalsIgnoreCase(header.get(0))
            && lowerCase(cells).equals(header))) {
      return List.of();
    } else if (number < firstRowLine) {
      omissions.count("title lines");
      return List.of();
    }
    return cells;
  }

  /** Whether the cells are 0, 1, 2 and so on from {@code first}, as pandas names columns. */
  static boolean countsUp(List<String> cells, int first) {
    return IntStream.range(0, cells.size())
        .allMatch(i -> cells.get(i).equals(Integer.toString(first + i)));
  }

  /** The last line that names a key, since a line of units may follow it; or else the last. */
  private static int headerIn(List<List<String>> lines, int rowCells) {
    int last = -1;
    int lastWithKey = -1;
    for (int i = 0; i < lines.size(); i++) {
      List<String> cells = lowerCase(lines.get(i));
      if (cells.size() > 1) {
        last = i;
        boolean names = cells.size() >= rowCells && cells.stream().anyMatch(Columns::namesKey);
        lastWithKey = names ? i : lastWithKey;
      }
    }
    return lastWithKey >= 0 ? lastWithKey : last;
  }

  /** A damaged first row must count as a row, and be refused, rather than pass for a title. */
  private static boolean isRow(List<String> cells, int usualCells) {
    if (cells.isEmpty() || Cells.looksNumeric(cells.get(0))) {
      return !cells.isEmpty();
    }
    List<String> rest = cells.subList(1, cells.size());
    if (COLUMN_NAME.matcher(cells.get(0)).matches() && (countsUp(rest, 0) || countsUp(rest, 1))) {
      return false;
    }
    long numbers = rest.stream().filter(Cells::looksNumeric).count();
    return STARTS_WITH_TWO_NUMBERS.matcher(cells.get(0)).matches()
        || (numbers > 0 && cells.size() == usualCells)
        || 2 * numbers >= cells.size();
  }

  private static char separatorOf(String line) {
    String text = line.strip();
    for (char candidate : new char[] {';', '|'}) {
      if (text.indexOf(candidate) >= 0) {
        return candidate;
      }
    }
    if (COMMA_AFTER_FIRST_WORD.matcher(text).matches()) {
      return ',';
    }
    return text.indexOf('\t') >= 0 ? '\t' : Cells.BLANKS;
  }

  /** A comma only if no value has a point, and some value cannot be read as thousands. */
  private static char decimalMarkOf(List<List<String>> rows) {
    List<String> cells = rows.stream().flatMap(List::stream).toList();
    boolean comma =
        cells.stream().noneMatch(cell -> cell.contains("."))
            && cells.stream()
                .anyMatch(cell -> cell.contains(",") && !THOUSANDS.matcher(cell).matches());
    return comma ? ',' : '.';
  }

  private static List<String> lowerCase(List<String> cells) {
    return cells.stream().map(cell -> cell.toLowerCase(Locale.ROOT)).toList();
  }
}
