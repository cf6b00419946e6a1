package io.ps4j.cli.exchange;

import io.ps4j.table.Ctr;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Reads a part file of Paddle's {@code MemorySparseTable}: lines of a key and its stored row. */
final class PaddlePartSource extends TextSource {
  PaddlePartSource(Path path, FileOptions options) {
    super(path, options);
  }

  @Override
  public Optional<TableSpec> newTable(String name, TableOptions options) {
    return Optional.of(
        options
            .ctrTable(name)
            .orElseThrow(
                () ->
                    error(
                        "Paddle's part files do not tell their shape; to create the table, give"
                            + " --dim (1 + embedx_dim) and --ctr-rule")));
  }

  @Override
  public void read(TableSpec spec, Sink sink, Omissions omissions) {
    if (!(spec instanceof SparseSpec sparse) || sparse.ctr().isEmpty()) {
      throw error("holds CTR rows, but table " + spec.name() + " has none: it is " + spec);
    }
    Ctr ctr = sparse.ctr().orElseThrow();
    // A row with its state ends in the flag that says whether its embedding exists.
    int longRow = sparse.dimWithState() - 1;
    int shortRow = SparseSpec.builder(spec.name(), 1).ctr(ctr).build().dimWithState() - 1;
    float[] row = new float[longRow + 1];
    TextLayout layout = new TextLayout(head());
    forEachLine(
        (line, number) -> {
          List<String> cells = layout.rowIn(line, number, omissions);
          if (cells.isEmpty()) {
            return;
          }
          long key = Cells.key(cells.get(0));
          int values = cells.size() - 1;
          if (values != shortRow && values != longRow) {
            throw new Cells.BadLine(
                "has %s after its key, but dim %d with the rules %s and %s needs %d, or %d without an embedding"
                    .formatted(
                        Shapes.count(values, "value"),
                        sparse.dim(),
                        ctr.weightRule().name(),
                        ctr.embeddingRule().name(),
                        longRow,
                        shortRow));
          }
          Arrays.fill(row, 0);
          for (int column = 0; column < values; column++) {
            row[column] = Cells.value(cells.get(column + 1), layout.decimalMark());
          }
          row[longRow] = values > shortRow ? 1 : 0;
          sink.accept(key, row, number);
        });
  }
}
