package io.ps4j.cli.exchange;

import io.ps4j.examples.data.DataException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds the files behind the paths that a user gave. They must be of one format and one table. */
final class Inputs {
  private final FileOptions options;
  private final Omissions omissions;

  /** By their real paths, so that a file that is named twice is read once. */
  private final Map<Path, Path> files = new LinkedHashMap<>();

  private final List<Source> sources = new ArrayList<>();
  private final Format format;

  Inputs(List<Path> paths, FileOptions options, Omissions omissions) {
    this.options = options;
    this.omissions = omissions;
    paths.forEach(this::add);
    Path first = files.values().iterator().next();
    format = formatOf(first);
    if (format != Format.SAFETENSORS && options.choosesTensors()) {
      throw error(first, "is " + format + ", so it has no --weights, --keys or --row-numbers");
    }
    for (Path file : files.values()) {
      if (formatOf(file) != format) {
        throw error(
            file,
            "is %s, but %s is %s; import them one by one".formatted(formatOf(file), first, format));
      }
      Source source = open(file);
      sources.add(source);
      if (!source.tableName().equals(tableName())) {
        throw error(file, "is not from the same table as " + first + "; import them one by one");
      }
    }
    noteMissingShards();
  }

  List<Source> sources() {
    return sources;
  }

  Format format() {
    return format;
  }

  Optional<String> tableName() {
    return sources.get(0).tableName();
  }

  private void add(Path path) {
    try {
      if (Files.isDirectory(path)) {
        addDirectory(path);
      } else if (Files.exists(path) && !Files.isRegularFile(path)) {
        throw error(path, "is a pipe or a device, which cannot be read twice; save it to a file");
      } else if (Format.isGzip(path) && Files.size(path) == 0) {
        throw error(path, "is truncated: even an empty gzip file has some bytes");
      } else if (Files.exists(path) && Format.isMeta(path)) {
        add(
            Format.sibling(path, ".txt")
                .orElseThrow(() -> error(path, "has no .txt file beside it")));
      } else {
        files.putIfAbsent(path.toRealPath(), path);
      }
    } catch (IOException failure) {
      throw error(path, Disk.causeOf(failure));
    }
  }

  private void addDirectory(Path directory) throws IOException {
    List<Path> entries;
    try (Stream<Path> all = Files.list(directory)) {
      entries =
          all.filter(path -> !("" + path.getFileName()).matches("\\..*|_SUCCESS"))
              .sorted()
              .toList();
    }
    List<Path> known = entries.stream().filter(this::isInput).toList();
    List<Path> directories = entries.stream().filter(Files::isDirectory).toList();
    if (!known.isEmpty()) {
      known.forEach(this::add);
      entries.stream()
          .filter(entry -> !isInput(entry))
          .forEach(entry -> omissions.note("left out " + entry + ": not a file of a known format"));
    } else if (directories.size() == 1) {
      addDirectory(directories.get(0));
    } else if (directories.isEmpty()) {
      throw error(directory, "holds no file of a known format; name one with --format");
    } else {
      throw error(
          directory,
          "holds several directories; name the one to import, such as " + directories.get(0));
    }
  }

  /** Paddle numbers a table's part files from 0, over all of its servers. */
  private void noteMissingShards() {
    int[] shards =
        files.values().stream()
            .map(Format::shardOf)
            .flatMapToInt(OptionalInt::stream)
            .distinct()
            .toArray();
    int expected = IntStream.of(shards).max().orElse(-1) + 1;
    if (shards.length < expected) {
      omissions.note(
          "the files hold only %d of the shards 0 to %d".formatted(shards.length, expected - 1));
    }
  }

  private boolean isInput(Path path) {
    return !Files.isDirectory(path)
        && (options.format != null || Format.isMeta(path) || Format.of(path).isPresent());
  }

  private Format formatOf(Path file) {
    return Optional.ofNullable(options.format)
        .or(() -> Format.of(file))
        .orElseThrow(
            () ->
                error(
                    file,
                    "its name tells no format; give --format, one of " + List.of(Format.values())));
  }

  private Source open(Path file) {
    return switch (format) {
      case SAFETENSORS -> new SafetensorsSource(file, options, files.size() == 1);
      case TSV -> new TsvSource(file, options);
      case PADDLE_PART -> new PaddlePartSource(file, options);
      case PADDLE_TEXT ->
          new PaddleTextSource(
              file,
              Format.sibling(file, ".meta")
                  .orElseThrow(() -> error(file, "has no .meta file beside it")),
              options);
    };
  }

  private static DataException error(Path path, String cause) {
    return new DataException(path.toString(), cause);
  }
}
