package io.ps4j.examples.reader;

import io.ps4j.examples.data.Dataset;
import io.ps4j.examples.data.Example;
import io.ps4j.examples.data.Examples;
import io.ps4j.examples.data.Keys;
import io.ps4j.examples.data.Task;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads tables of user, item and rating. Further columns, such as a time, are ignored. */
final class RatingsReader {
  private static final Pattern USER = Pattern.compile("(user|customer|reviewer|member|u)-?(id)?");
  private static final Pattern ITEM =
      Pattern.compile("(item|movie|film|product|book|song|isbn|asin|i)-?(id)?");
  private static final Pattern RATING = Pattern.compile("(.*-)?(ratings?|score|stars)");

  private final Table training;
  private final int userColumn;
  private final int itemColumn;
  private final int ratingColumn;
  private long size;

  /** Finds the columns by name, or else takes them in order, and checks every row. */
  RatingsReader(Table training, ReadOptions options, Consumer<String> notes) {
    this.training = training;
    List<Integer> free = new ArrayList<>(namedColumns(training));
    if (free.size() < 3) {
      throw training.columnError("ratings need three columns: user, item and rating");
    }
    int rating =
        options.label() == null
            ? find(training, RATING)
            : LabelColumn.resolve(training, options.label(), free);
    int user = find(training, USER);
    int item = find(training, ITEM);
    free.removeAll(List.of(user, item, rating));
    userColumn = user >= 0 ? user : free.remove(0);
    itemColumn = item >= 0 ? item : free.remove(0);
    ratingColumn = rating >= 0 ? rating : free.remove(0);
    examples(training).forEach(example -> size++);
    notes.accept(
        "%s: %d ratings; user in %s, item in %s, rating in %s"
            .formatted(
                training.file().name(),
                size,
                training.describe(userColumn),
                training.describe(itemColumn),
                training.describe(ratingColumn)));
  }

  /** Tells whether a table holds ratings, by its separator or the names of its columns. */
  static boolean recognizes(Table table, ReadOptions options) {
    int rating = find(table, RATING);
    boolean named =
        rating >= 0
            && find(table, USER) >= 0
            && (table.width() <= 4 || (rating <= 3 && find(table, ITEM) >= 0));
    if (!named) {
      return table.width() <= 4 && table.separator().equals(Separator.COLONS);
    }
    return options.label() == null
        ? !LabelColumn.hasUsualName(table)
        : LabelColumn.resolve(table, options.label(), namedColumns(table)) == rating;
  }

  static boolean isNameOfRating(String cell) {
    return RATING.matcher(Cells.name(cell)).matches();
  }

  Dataset dataset(@Nullable Table test) {
    return new Dataset(
        training.file().name(),
        Task.RATING,
        size,
        0,
        examples(training),
        test == null ? null : examples(test));
  }

  private Examples examples(Table table) {
    int userAt = table.find(training, userColumn);
    int itemAt = table.find(training, itemColumn);
    int ratingAt = table.find(training, ratingColumn);
    return action -> {
      Example.Builder example = new Example.Builder();
      table.forEachRow(
          row -> {
            example.add(0, Keys.of(0, identifier(table, row, userAt)), 1);
            example.add(1, Keys.of(1, identifier(table, row, itemAt)), 1);
            action.accept(example.build(rating(table, row, ratingAt)));
          });
    };
  }

  private static long identifier(Table table, Row row, int column) {
    if (row.cell(column).isBlank()) {
      throw table.file().error(row.line(), table.describe(column) + " is empty");
    }
    String text = row.value(column);
    return Cells.identity(text, table.numbers().parse(text));
  }

  private static float rating(Table table, Row row, int column) {
    double rating = table.numbers().parse(row.value(column));
    if (Double.isNaN(rating)) {
      throw table
          .file()
          .error(
              row.line(),
              "the rating %s in %s is not a finite number"
                  .formatted(Cells.quote(row.cell(column)), table.describe(column)));
    }
    return (float) rating;
  }

  /** Leaves out the nameless index that data frames write first. */
  private static List<Integer> namedColumns(Table table) {
    return IntStream.range(0, table.width())
        .filter(column -> !table.names().get(column).isEmpty())
        .boxed()
        .toList();
  }

  private static int find(Table table, Pattern name) {
    return IntStream.range(0, table.width())
        .filter(column -> name.matcher(table.names().get(column)).matches())
        .findFirst()
        .orElse(-1);
  }
}
