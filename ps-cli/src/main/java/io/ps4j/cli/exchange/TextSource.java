package io.ps4j.cli.exchange;

import io.ps4j.examples.reader.TextFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ObjLongConsumer;
import java.util.function.Supplier;

/** A source made of lines. It holds none of them, since an import may have thousands of files. */
abstract class TextSource implements Source {
  /** About what gzip makes of decimal digits. */
  private static final double GZIP_RATIO = 2.4;

  private final Path path;
  private final int skipLines;

  TextSource(Path path, FileOptions options) {
    this.path = path;
    skipLines = options.skipLines;
  }

  @Override
  public final Path path() {
    return path;
  }

  @Override
  public final long roughRows() {
    double lineBytes = head().stream().mapToInt(String::length).average().orElse(0) + 1;
    return (long) (path.toFile().length() * (Format.isGzip(path) ? GZIP_RATIO : 1) / lineBytes);
  }

  /** The first lines. Line {@code n} has index {@code n - 1}, and is empty if it is passed over. */
  final List<String> head() {
    List<String> head = new ArrayList<>();
    for (String line : new TextFile(path, true).head()) {
      head.add(counts(line, head.size() + 1L) ? line : "");
    }
    return head;
  }

  /** Passes on each line that is not blank, a comment or skipped, with its number. */
  final void forEachLine(ObjLongConsumer<String> action) {
    new TextFile(path, true)
        .forEachLine(
            (line, number) -> {
              if (counts(line, number)) {
                onLine(
                    number,
                    () -> {
                      action.accept(line, number);
                      return line;
                    });
              }
            });
  }

  /** Gives a {@link Cells.BadLine} its file and line. */
  final <T> T onLine(long number, Supplier<T> work) {
    try {
      return work.get();
    } catch (Cells.BadLine bad) {
      throw error(number, "" + bad.getMessage());
    }
  }

  private boolean counts(String line, long number) {
    return number > skipLines && !line.isBlank() && !Cells.isComment(line);
  }
}
