package io.ps4j.examples.reader;

import io.ps4j.examples.data.Dataset;
import io.ps4j.examples.data.Example;
import io.ps4j.examples.data.Examples;
import io.ps4j.examples.data.Keys;
import io.ps4j.examples.data.Task;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads tables with a two-valued label. The training table decides what each column means. */
final class TableReader {
  private final Table training;
  private final Consumer<String> notes;
  private final int labelColumn;
  private final int lastFilledColumn;
  private final Labels labels;
  private final List<Feature> features = new ArrayList<>();

  /** A column that gives features. Only a column of numbers has an encoder. */
  private record Feature(int column, long key, @Nullable NumberEncoder encoder) {}

  /** Reads the training table once, to learn its columns. */
  TableReader(Table training, ReadOptions options, Consumer<String> notes) {
    this.training = training;
    this.notes = notes;
    if (options.label() != null) {
      // A misspelt name should not have to wait for a pass over a large file.
      LabelColumn.resolve(training, options.label(), List.of(0));
    }
    List<ColumnProfile> columns = profile(training);
    List<Integer> filled =
        IntStream.range(0, columns.size()).filter(i -> !columns.get(i).isEmpty()).boxed().toList();
    if (columns.get(0).rows() == 1 && !training.hasHeader()) {
      throw training.columnError("this is the only row; training needs rows of two classes");
    } else if (filled.isEmpty()) {
      throw training.columnError("every value is missing");
    }
    lastFilledColumn = filled.get(filled.size() - 1);
    labelColumn =
        options.label() == null
            ? LabelColumn.detect(training, columns, filled)
            : LabelColumn.resolve(training, options.label(), filled);
    String where = training.describe(labelColumn);
    labels =
        Labels.of(training.file(), where, columns.get(labelColumn).values(), options.positive());
    notes.accept("%s: label in %s; %s".formatted(training.file().name(), where, labels.describe()));

    // In the order of their names, so that the order of the columns changes nothing.
    List<Integer> varied =
        filled.stream()
            .filter(column -> column != labelColumn && !columns.get(column).isConstant())
            .sorted(Comparator.comparing(training.names()::get))
            .toList();
    boolean onlyCounters = varied.stream().map(columns::get).allMatch(ColumnProfile::isRowCounter);
    for (int column : varied) {
      if (columns.get(column).isRowCounter() && !onlyCounters) {
        notes.accept(
            "%s: ignoring %s, which counts the rows"
                .formatted(training.file().name(), training.describe(column)));
      } else {
        addFeature(column, columns.get(column));
      }
    }
    if (features.isEmpty()) {
      throw training.columnError("no column besides the label has values to learn from");
    }
  }

  Dataset dataset(@Nullable Table test) {
    return new Dataset(
        training.file().name(),
        Task.CLASSIFICATION,
        labels.size(),
        labels.positives(),
        examples(training),
        test == null ? null : examples(test));
  }

  private static List<ColumnProfile> profile(Table table) {
    List<ColumnProfile> columns = Stream.generate(ColumnProfile::new).limit(table.width()).toList();
    table.forEachRow(
        row -> {
          for (int i = 0; i < columns.size(); i++) {
            columns.get(i).add(row.cell(i), row.line(), table.numbers());
          }
        });
    return columns;
  }

  private void addFeature(int column, ColumnProfile profile) {
    String file = training.file().name();
    long key = Keys.of(training.names().get(column));
    if (profile.isUniqueText()) {
      notes.accept(
          "%s: ignoring %s, whose values hardly recur".formatted(file, training.describe(column)));
    } else if (profile.isNumeric()) {
      features.add(new Feature(column, key, new NumberEncoder(key, profile.numbers())));
      if (profile.firstNonNumber() != null) {
        notes.accept(
            "%s, %s in %s".formatted(file, profile.firstNonNumber(), training.describe(column)));
      }
    } else {
      features.add(new Feature(column, key, null));
    }
  }

  private Examples examples(Table table) {
    boolean byPlace = !table.hasHeader() || !training.hasHeader();
    if (byPlace && table.width() <= lastFilledColumn) {
      throw table.columnError(differentWidth(table));
    }
    int labelAt = table.find(training, labelColumn);
    int[] columnAt = features.stream().mapToInt(f -> table.find(training, f.column())).toArray();
    if (!table.equals(training)) {
      checkNumbers(table, columnAt);
      noteUnseenCategories(table, columnAt);
    }
    return action -> {
      Example.Builder example = new Example.Builder();
      Labels.Pass pass = labels.startPass(table.file());
      table.forEachRow(
          row -> {
            if (byPlace && !row.isBlankFrom(training.width())) {
              throw table.file().error(row.line(), differentWidth(table));
            }
            example.addBias();
            for (int field = 0; field < columnAt.length; field++) {
              encode(field, row.value(columnAt[field]), table.numbers(), example);
            }
            action.accept(example.build(pass.read(row.line(), row.cell(labelAt))));
          });
      pass.finish();
    };
  }

  /** Without names to match, a test file with its columns in another order shows only here. */
  private void checkNumbers(Table test, int[] columnAt) {
    List<Row> rows = test.firstRows();
    for (int field = 0; field < columnAt.length; field++) {
      int column = columnAt[field];
      List<Row> withText = rows.stream().filter(row -> test.holdsText(row, column)).toList();
      if (features.get(field).encoder() != null && 2 * withText.size() > rows.size() + 1) {
        Row row = withText.get(0);
        throw test.file()
            .error(
                row.line(),
                "%s holds text, such as %s, but in %s it holds numbers"
                    .formatted(
                        test.describe(column),
                        Cells.quote(row.cell(column)),
                        training.file().name()));
      }
    }
  }

  /** Dates that a spreadsheet has respelled would otherwise drop out of the test unnoticed. */
  private void noteUnseenCategories(Table test, int[] columnAt) {
    List<Row> trainingRows = training.firstRows();
    List<Row> testRows = test.firstRows();
    for (int field = 0; field < columnAt.length; field++) {
      Feature feature = features.get(field);
      if (feature.encoder() != null) {
        continue;
      }
      Set<Long> known = categories(training, trainingRows, feature.column());
      Set<Long> given = categories(test, testRows, columnAt[field]);
      boolean recur = !known.isEmpty() && 2 * known.size() <= trainingRows.size();
      if (recur && Collections.disjoint(known, given)) {
        notes.accept(
            "%s: the first rows of %s share no value with those of %s; check that both spell them alike"
                .formatted(
                    test.file().name(), test.describe(columnAt[field]), training.file().name()));
      }
    }
  }

  private static Set<Long> categories(Table table, List<Row> rows, int column) {
    return rows.stream()
        .map(row -> row.value(column))
        .filter(text -> !text.isEmpty())
        .map(text -> Cells.identity(text, table.numbers().parse(text)))
        .collect(Collectors.toSet());
  }

  private void encode(int field, String text, Numbers style, Example.Builder example) {
    Feature feature = features.get(field);
    double number = style.parse(text);
    if (feature.encoder() != null && !Double.isNaN(number)) {
      feature.encoder().encode(number, field, example);
    } else {
      example.add(field, Keys.of(feature.key(), Cells.identity(text, number)), 1);
    }
  }

  private String differentWidth(Table test) {
    return "has %d columns, but %s has %d"
        .formatted(test.width(), training.file().name(), training.width());
  }
}
