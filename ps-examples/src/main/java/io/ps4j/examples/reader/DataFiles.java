package io.ps4j.examples.reader;

import io.ps4j.examples.data.DataException;
import io.ps4j.examples.data.Dataset;
import io.ps4j.examples.data.Task;
import io.ps4j.examples.reader.ReadOptions.Format;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads CSV, TSV, LIBSVM, libffm and ratings files, plain or gzipped, of any size. */
public final class DataFiles {
  private DataFiles() {}

  /**
   * Works out the layout of both files, and passes once over the training file to learn its labels
   * and columns. The data set that is returned reads the files again whenever it is iterated, and
   * may then throw a {@link DataException} too.
   *
   * @param notes receives a line for each thing that was worked out, for the user to check
   * @throws DataException if a file is missing, broken or ambiguous
   */
  public static Dataset read(
      Path training, @Nullable Path test, ReadOptions options, Consumer<String> notes) {
    TextFile trainingFile = new TextFile(training);
    TextFile testFile = test == null ? null : new TextFile(test);
    Format format = formatOf(trainingFile, options);
    if (testFile != null && formatOf(testFile, options) != format) {
      throw testFile.error(
          1,
          "looks like %s, but %s looks like %s"
              .formatted(formatOf(testFile, options), trainingFile.name(), format));
    }
    if (format == Format.LIBSVM || format == Format.LIBFFM) {
      checkSparseOptions(trainingFile, format, options);
      return new SparseReader(new SparseFile(trainingFile, format), options, notes)
          .dataset(testFile == null ? null : new SparseFile(testFile, format));
    }
    Table trainingTable = new Table(trainingFile, options, notes);
    Table testTable = testFile == null ? null : new Table(testFile, options, notes);
    boolean ratings =
        options.task() == null
            ? format == Format.RATINGS || RatingsReader.recognizes(trainingTable, options)
            : options.task() == Task.RATING;
    return ratings
        ? new RatingsReader(trainingTable, options, notes).dataset(testTable)
        : new TableReader(trainingTable, options, notes).dataset(testTable);
  }

  private static Format formatOf(TextFile file, ReadOptions options) {
    if (options.format() != null) {
      return options.format();
    }
    Format sparse = options.separator() == null ? SparseFile.detect(file) : null;
    return sparse == null ? Format.CSV : sparse;
  }

  private static void checkSparseOptions(TextFile file, Format format, ReadOptions options) {
    if (options.task() == Task.RATING) {
      throw file.error(1, "is " + format + ", but ratings need a table of user, item and rating");
    }
    String label = options.label();
    if (label != null && !label.equalsIgnoreCase("first") && !label.equals("1")) {
      throw file.error(1, "is " + format + ", whose label always comes first; leave out --label");
    }
  }
}
