package io.ps4j.cli.exchange;

import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Reads the {@code .txt} file of Paddle's {@code CommonSparseTable}, as its meta describes it. */
final class PaddleTextSource extends TextSource {
  /*
   * A row is "key<tab>v,v,...", or in later releases "key<tab>count<tab>unseen_days<tab>is_entry
   * <tab>v,v,...". Only the fields before the first comma tell which. The number of values cannot,
   * since a damaged row of one kind may have that of the other.
   */

  private static final int LATER_FIELDS = 4;
  private static final Pattern HAS_VALUES = Pattern.compile("\\W*\\d.*|.*\\d\\.\\d+,.*");

  private record Row(long key, boolean later, boolean admitted) {}

  private final PaddleMeta meta;

  PaddleTextSource(Path path, Path metaPath, FileOptions options) {
    super(path, options);
    meta = new PaddleMeta(metaPath);
  }

  @Override
  public Optional<String> tableName() {
    return meta.param();
  }

  @Override
  public Optional<TableSpec> newTable(String name, TableOptions options) {
    SparseSpec.Builder spec = SparseSpec.builder(name, meta.weights().dim());
    if (!options.namesOptimizer() && meta.slots().size() > 1) {
      List<String> head = head();
      int first = firstRow(head);
      if (first == head.size()) {
        return Optional.empty();
      }
      float[] values = new float[meta.width()];
      onLine(first + 1L, () -> parse(head.get(first), values));
      float rate = meta.slot("LearningRate").map(slot -> values[slot.offset()]).orElse(0f);
      if (rate <= 0) {
        throw error(first + 1L, "has no LearningRate above 0; give the new table an --optimizer");
      }
      spec.optimizer(PaddleSlots.hasAdam(meta) ? Optimizer.adam(rate) : Optimizer.sgd(rate));
    }
    return Optional.of(options.applyTo(spec.build(), name));
  }

  @Override
  public void read(TableSpec spec, Sink sink, Omissions omissions) {
    int dim = meta.weights().dim();
    if (!(spec instanceof SparseSpec sparse) || sparse.ctr().isPresent() || sparse.dim() != dim) {
      throw error("holds plain sparse rows of dim %d, which do not fit %s".formatted(dim, spec));
    }
    PaddleSlots slots = new PaddleSlots(meta, sparse);
    slots.noteLeftOut(omissions);
    int titleLines = firstRow(head());
    float[] values = new float[meta.width()];
    long[] rows = {0};
    forEachLine(
        (line, number) -> {
          if (line.chars().noneMatch(Character::isLetterOrDigit)) {
            return;
          } else if (number <= titleLines) {
            omissions.count("title lines");
            return;
          }
          Row row = parse(line, values);
          rows[0]++;
          if (row.later) {
            omissions.note("left out each row's count and unseen_days");
          }
          if (row.admitted) {
            sink.accept(row.key, slots.convert(values), number);
          } else {
            omissions.count("rows that were never admitted (is_entry 0)");
          }
        });
    if (rows[0] != meta.count().orElse(rows[0])) {
      throw error(
          "has %s, but %s says count=%d; if that is intended, delete that line"
              .formatted(Shapes.count(rows[0], "row"), meta.path(), meta.count().getAsLong()));
    }
  }

  private static int firstRow(List<String> head) {
    int first = 0;
    while (first < head.size() && !HAS_VALUES.matcher(head.get(first)).matches()) {
      first++;
    }
    return first;
  }

  private Row parse(String line, float[] values) {
    List<String> cells = Cells.split(line.replace("\"", ""), ',');
    List<String> start = Cells.split(cells.get(0).replace(';', ' '), Cells.BLANKS);
    int fields = start.size() - 1;
    if (fields != 1 && fields != LATER_FIELDS) {
      throw new Cells.BadLine(
          "a row must be a key, perhaps count, unseen_days and is_entry, with tabs between them,"
              + " then a tab and values with commas between them");
    }
    long key = Cells.key(start.get(0));
    if (cells.size() != values.length) {
      throw new Cells.BadLine(
          "has %s, but the row_dims in %s add up to %d"
              .formatted(Shapes.count(cells.size(), "value"), meta.path(), values.length));
    }
    for (int i = 0; i < values.length; i++) {
      values[i] = Cells.value(i == 0 ? start.get(fields) : cells.get(i), '.');
    }
    String entry = fields == 1 ? "1" : start.get(LATER_FIELDS - 1);
    if (!entry.equals("0") && !entry.equals("1")) {
      throw new Cells.BadLine("is_entry must be 0 or 1, but is " + Cells.quote(entry));
    }
    return new Row(key, fields > 1, entry.equals("1"));
  }
}
