package io.ps4j.examples.reader;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import io.ps4j.examples.data.DataException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What stands between the cells of a table. A space stands for any run of blanks. */
record Separator(String text) {
  static final Separator TAB = new Separator("\t");
  static final Separator COLONS = new Separator("::");
  static final Separator SEMICOLON = new Separator(";");

  private static final Separator BLANKS = new Separator(" ");
  private static final List<Separator> PUNCTUATION =
      List.of(TAB, COLONS, SEMICOLON, new Separator(","), new Separator("|"), new Separator("\1"));
  private static final Pattern WORD = Pattern.compile("\"([^\"]*)\"|\\S+");
  private static final double MIN_REGULARITY = 0.3;

  /** Picks the separator that cuts the first lines most evenly and cleanly. */
  static Separator detect(TextFile file) {
    Separator best = BLANKS;
    double bestScore = 0;
    for (Separator candidate : PUNCTUATION) {
      double score = candidate.score(file);
      if (score > bestScore) {
        best = candidate;
        bestScore = score;
      }
    }
    // Blanks also pad cells and part words, so they win only where they cut out plain numbers.
    boolean blanksWin = BLANKS.score(file) > bestScore && BLANKS.cutsOutNumbers(file);
    if (bestScore == 0 && BLANKS.score(file) == 0) {
      throw file.error(
          1,
          "found no columns in %s; name their separator with --separator, or the --format"
              .formatted(Cells.quote(file.head().get(0))));
    }
    return blanksWin ? BLANKS : best;
  }

  /** Returns the commonest number of cells in a row; of two as common, the larger. */
  static int usualWidth(List<Row> rows) {
    return rows.stream()
        .filter(row -> !row.looksLikeComment() || row.width() > 1)
        .collect(groupingBy(Row::width, counting()))
        .entrySet()
        .stream()
        .max(Map.Entry.<Integer, Long>comparingByValue().thenComparing(Map.Entry.comparingByKey()))
        .map(Map.Entry::getKey)
        .orElse(0);
  }

  /** Returns the rows at the head of a file, without blank ones. */
  List<Row> headRows(TextFile file) {
    List<Row> rows = new ArrayList<>();
    split(file, new BufferedReader(new StringReader(String.join("\n", file.head()))), rows::add);
    // The head may end inside a quoted cell.
    return file.headIsWhole() || rows.size() < 2 ? rows : rows.subList(0, rows.size() - 1);
  }

  /** Passes every row of a file that is not blank to {@code action}. */
  void forEachRow(TextFile file, Consumer<Row> action) {
    try (BufferedReader reader = file.open()) {
      split(file, reader, action);
    } catch (IOException e) {
      throw file.unreadable(1, e);
    }
  }

  String describe() {
    return equals(TAB) ? "tabs" : equals(BLANKS) ? "blanks" : "'" + text + "'";
  }

  private void split(TextFile file, BufferedReader reader, Consumer<Row> action) {
    Iterator<Row> rows = equals(BLANKS) ? words(reader) : records(reader);
    long line = 0;
    while (true) {
      Row row;
      try {
        if (!rows.hasNext()) {
          return;
        }
        row = rows.next();
      } catch (UncheckedIOException e) {
        throw file.unreadable(line + 1, requireNonNull(e.getCause()));
      } catch (CsvParseException e) {
        throw file.error(line + 1, "a quote is misplaced or never closed, or the row is too long");
      }
      line = row.line();
      if (!row.isBlankFrom(0)) {
        action.accept(row);
      }
    }
  }

  private Iterator<Row> records(BufferedReader reader) {
    Stream<CsvRecord> records =
        CsvReader.builder()
            .fieldSeparator(text)
            .allowExtraFields(true)
            .allowMissingFields(true)
            .trimWhitespacesAroundQuotes(true)
            .ofCsvRecord(reader)
            .stream();
    return records
        .map(record -> new Row(record.getStartingLineNumber(), record.getFields()))
        .iterator();
  }

  private static Iterator<Row> words(BufferedReader reader) {
    long[] line = {0};
    return reader
        .lines()
        .map(
            text -> {
              List<String> cells = new ArrayList<>();
              for (Matcher word = WORD.matcher(text); word.find(); ) {
                cells.add(word.group(word.group(1) == null ? 0 : 1));
              }
              return new Row(++line[0], cells);
            })
        .iterator();
  }

  /** The share of rows of the usual width, plus the share of cells that hold no other separator. */
  private double score(TextFile file) {
    if (!equals(BLANKS) && file.head().stream().noneMatch(line -> line.contains(text))) {
      return 0;
    }
    List<Row> rows = rowsBeforeAnyFault(file);
    int width = usualWidth(rows);
    List<Row> regular = rows.stream().filter(row -> row.width() == width).toList();
    double regularity = regular.size() / (double) Math.max(1, rows.size());
    if (width < 2 || regularity < MIN_REGULARITY) {
      return 0;
    }
    long clean =
        regular.stream().flatMap(row -> row.cells().stream()).filter(this::isClean).count();
    return regularity + clean / ((double) regular.size() * width);
  }

  private List<Row> rowsBeforeAnyFault(TextFile file) {
    // Quotes around the cells of the true separator look misplaced under a wrong one.
    String head = String.join("\n", file.head());
    List<Row> rows = new ArrayList<>();
    try {
      split(file, new BufferedReader(new StringReader(head)), rows::add);
    } catch (DataException misplacedQuote) {
      return rows;
    }
    return rows;
  }

  private boolean isClean(String cell) {
    return PUNCTUATION.stream().noneMatch(other -> cell.contains(other.text)) || isNumber(cell);
  }

  private boolean cutsOutNumbers(TextFile file) {
    return headRows(file).stream()
        .skip(file.head().size() / 2)
        .allMatch(row -> row.cells().stream().allMatch(Separator::isNumber));
  }

  private static boolean isNumber(String cell) {
    return !Double.isNaN(Numbers.DECIMAL_POINT.parse(Cells.normalize(cell)));
  }
}
