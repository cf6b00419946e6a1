package io.ps4j.examples.reader;

import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;

/** Finds the column of a table that holds the label. */
final class LabelColumn {
  /** Usual names; an earlier group wins over a later one. */
  private static final List<Set<String>> USUAL_NAMES =
      List.of(
          Set.of("label", "target"),
          Set.of("y", "class", "click", "clicked", "isclick", "outcome"));

  private LabelColumn() {}

  /** Tells whether a cell is the name that the user gave to the label, or a usual one. */
  static boolean isNamedBy(String cell, ReadOptions options) {
    String name = Cells.name(cell);
    return USUAL_NAMES.get(0).contains(name)
        || (options.label() != null && name.equals(Cells.name(options.label())));
  }

  /**
   * Resolves a name, a number from 1, "first" or "last".
   *
   * @param filled the columns that hold any value, since a closing separator adds one that does not
   */
  static int resolve(Table table, String label, List<Integer> filled) {
    String word = label.strip().toLowerCase(Locale.ROOT);
    if (word.equals("first") || word.equals("last")) {
      return filled.get(word.equals("first") ? 0 : filled.size() - 1);
    }
    int number = word.matches("\\d{1,9}") ? Integer.parseInt(word) : 0;
    if (number >= 1 && number <= table.width()) {
      return number - 1;
    }
    int named = table.hasHeader() ? table.names().indexOf(Cells.name(label)) : -1;
    if (named >= 0) {
      return named;
    }
    throw table.columnError(
        "--label %s is not a column; give first, last, a number from 1 to %d%s"
            .formatted(
                Cells.quote(label),
                table.width(),
                table.hasHeader()
                    ? " or one of " + String.join(", ", table.names().stream().limit(30).toList())
                    : " (there is no header to give names)"));
  }

  /** Tells whether any column has a name that labels usually have. */
  static boolean hasUsualName(Table table) {
    return USUAL_NAMES.stream().anyMatch(names -> !named(table, names).isEmpty());
  }

  /** Picks the column with a usual name, or else the end column that has two values. */
  static int detect(Table table, List<ColumnProfile> columns, List<Integer> filled) {
    List<Integer> twoValued =
        filled.stream().filter(column -> columns.get(column).values().looksLikeLabel()).toList();
    List<Integer> candidates = named(table, USUAL_NAMES.get(0));
    if (candidates.isEmpty()) {
      candidates = named(table, USUAL_NAMES.get(1)).stream().filter(twoValued::contains).toList();
    }
    if (candidates.isEmpty()) {
      // A column that holds one remark throughout does not hide a 0/1 or yes/no column beside it.
      List<Integer> varied =
          filled.stream().filter(column -> !isRemark(columns.get(column))).toList();
      candidates = atEnds(twoValued, varied);
      if (candidates.size() != 1 || !isYesOrNo(columns.get(candidates.get(0)))) {
        candidates = atEnds(twoValued, filled);
      }
    }
    int last = filled.get(filled.size() - 1);
    if (candidates.size() == 1) {
      return candidates.get(0);
    } else if (candidates.size() > 1) {
      throw table.columnError(
          "both %s and %s could be the label; choose with --label"
              .formatted(table.describe(candidates.get(0)), table.describe(candidates.get(1))));
    }
    throw table.columnError(
        ("cannot tell which column is the label, as the first and the last have more than two"
                + " values (%s); choose with --label, or use --model mf for ratings")
            .formatted(thirdValue(table, last, columns.get(last))));
  }

  private static List<Integer> atEnds(List<Integer> wanted, List<Integer> all) {
    return IntStream.range(0, all.size())
        .filter(at -> at == 0 || at == all.size() - 1)
        .mapToObj(all::get)
        .filter(wanted::contains)
        .toList();
  }

  private static boolean isRemark(ColumnProfile column) {
    return column.values().commonestFirst().size() == 1 && !isYesOrNo(column);
  }

  private static boolean isYesOrNo(ColumnProfile column) {
    return column.values().commonestFirst().stream().limit(2).allMatch(Labels::isYesOrNo);
  }

  private static List<Integer> named(Table table, Set<String> names) {
    return IntStream.range(0, table.width())
        .filter(column -> names.contains(table.names().get(column)))
        .boxed()
        .toList();
  }

  private static String thirdValue(Table table, int column, ColumnProfile profile) {
    ValueCounts.Value third = profile.values().commonestFirst().get(2);
    return "%s has a third, %s, on line %d"
        .formatted(table.describe(column), Cells.quote(third.written), third.firstLine);
  }
}
