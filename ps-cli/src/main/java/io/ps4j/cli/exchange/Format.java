package io.ps4j.cli.exchange;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The kinds of file, and the names that they go by. */
enum Format {
  SAFETENSORS,
  TSV,
  PADDLE_TEXT,
  PADDLE_PART;

  private static final Pattern PART = Pattern.compile("part-\\d{3,}-(\\d{5,9})(\\.gz)?");

  /** The format that the name alone suggests. */
  static Optional<Format> byName(Path path) {
    String name = nameOf(path).replaceFirst("\\.gz$", "");
    if (name.endsWith(".safetensors")) {
      return Optional.of(SAFETENSORS);
    } else if (shardOf(path).isPresent()) {
      return Optional.of(PADDLE_PART);
    }
    return name.matches(".*\\.(tsv|csv|txt)") ? Optional.of(TSV) : Optional.empty();
  }

  /** The format of a file to import. */
  static Optional<Format> of(Path path) {
    boolean paddle = nameOf(path).matches(".*\\.txt(\\.gz)?") && sibling(path, ".meta").isPresent();
    return paddle ? Optional.of(PADDLE_TEXT) : byName(path);
  }

  /** The shard's number in the name of one of Paddle's part files. */
  static OptionalInt shardOf(Path path) {
    Matcher part = PART.matcher(nameOf(path));
    return part.matches() ? OptionalInt.of(Integer.parseInt(part.group(1))) : OptionalInt.empty();
  }

  static boolean isGzip(Path path) {
    return nameOf(path).endsWith(".gz");
  }

  static boolean isMeta(Path path) {
    return nameOf(path).matches(".*\\.meta(\\.gz)?");
  }

  /** The file beside this one that has the other extension, plain or gzipped. */
  static Optional<Path> sibling(Path path, String extension) {
    String stem = ("" + path.getFileName()).replaceFirst("(?i)(\\.[a-z]+)??(\\.gz)?$", "");
    return Stream.of(extension, extension.toUpperCase(Locale.ROOT), extension + ".gz")
        .map(ending -> path.resolveSibling(stem + ending))
        .filter(Files::isRegularFile)
        .findFirst();
  }

  /** As {@code --format} takes it. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  private static String nameOf(Path path) {
    return ("" + path.getFileName()).toLowerCase(Locale.ROOT);
  }
}
