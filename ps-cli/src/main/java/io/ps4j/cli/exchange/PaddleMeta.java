package io.ps4j.cli.exchange;

import io.ps4j.examples.data.DataException;
import io.ps4j.examples.reader.TextFile;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** The {@code .meta} file that names the slots in the rows of a {@code CommonSparseTable}. */
final class PaddleMeta {
  private record Setting(String value, long line) {}

  /** Its values are {@code dim} from the row's value {@code offset} on. */
  record Slot(String name, int offset, int dim) {}

  private final Path path;
  private final Map<String, Setting> settings = new HashMap<>();
  private final List<Slot> slots;

  PaddleMeta(Path path) {
    this.path = path;
    new TextFile(path, true).forEachLine(this::readLine);
    List<String> names = list("row_names");
    List<String> dims = list("row_dims");
    if (names.size() != dims.size()) {
      throw error(
          "row_dims", "has %d entries for %d row_names".formatted(dims.size(), names.size()));
    }
    Slot[] found = new Slot[names.size()];
    int offset = 0;
    for (int i = 0; i < found.length; i++) {
      if (!dims.get(i).matches("[1-9]\\d{0,4}") || offset > 1 << 20) {
        throw error(
            "row_dims", "has %s, which is no width of a slot".formatted(Cells.quote(dims.get(i))));
      }
      found[i] = new Slot(names.get(i), offset, Integer.parseInt(dims.get(i)));
      offset += found[i].dim;
    }
    slots = List.of(found);
  }

  Path path() {
    return path;
  }

  Optional<String> param() {
    return Optional.ofNullable(settings.get("param")).map(Setting::value);
  }

  OptionalLong count() {
    Setting count = settings.get("count");
    if (count != null && !count.value.matches("\\d{1,18}")) {
      throw error("count", "is %s, not a number of rows".formatted(Cells.quote(count.value)));
    }
    return count == null ? OptionalLong.empty() : OptionalLong.of(Long.parseLong(count.value));
  }

  List<Slot> slots() {
    return slots;
  }

  Optional<Slot> slot(String name) {
    return slots.stream().filter(slot -> slot.name.equalsIgnoreCase(name)).findFirst();
  }

  Slot weights() {
    return slot("Param").orElseThrow(() -> error("row_names", "lacks Param, the weights"));
  }

  /** The values in a row. */
  int width() {
    return slots.stream().mapToInt(Slot::dim).sum();
  }

  private void readLine(String line, long number) {
    String[] parts = Cells.bare(line).split("=", 2);
    if (parts.length == 2 && !Cells.isComment(line)) {
      String name = Cells.bare(parts[0]).toLowerCase(Locale.ROOT);
      Setting setting = new Setting(Cells.bare(parts[1]), number);
      Setting earlier = settings.put(name, setting);
      if (earlier != null && !earlier.value.equals(setting.value)) {
        throw error(name, "is also set on line " + earlier.line);
      }
    }
  }

  private List<String> list(String name) {
    Setting setting = settings.get(name);
    if (setting == null) {
      throw error(name, "is missing");
    }
    return Cells.split(setting.value.replace(',', ' ').replace(';', ' '), Cells.BLANKS);
  }

  private DataException error(String name, String cause) {
    Setting setting = settings.get(name);
    return setting == null
        ? new DataException(path.toString(), name + " " + cause)
        : new DataException(path.toString(), setting.line, name + " " + cause);
  }
}
