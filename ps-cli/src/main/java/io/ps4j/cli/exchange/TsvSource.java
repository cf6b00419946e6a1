package io.ps4j.cli.exchange;

import io.ps4j.table.DenseSpec;
import io.ps4j.table.TableSpec;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Reads lines of a key and its weights. */
final class TsvSource extends TextSource {
  TsvSource(Path path, FileOptions options) {
    super(path, options);
  }

  @Override
  public Optional<TableSpec> newTable(String name, TableOptions options) {
    TextLayout layout = layout();
    Columns columns = columns(layout);
    if (options.dense() || columns.isDense()) {
      long[] rows = {0};
      Omissions unsaid = new Omissions();
      forEachLine(
          (line, number) -> rows[0] += layout.rowIn(line, number, unsaid).isEmpty() ? 0 : 1);
      return rows[0] == 0 ? Optional.empty() : Optional.of(options.denseTable(name, rows[0]));
    }
    return columns.width() == 0
        ? Optional.empty()
        : Optional.of(options.sparseTable(name, columns.width()));
  }

  @Override
  public void read(TableSpec spec, Sink sink, Omissions omissions) {
    TextLayout layout = layout();
    Columns columns = columns(layout);
    if (columns.isDense() && !(spec instanceof DenseSpec)) {
      throw error(layout.headerLine(), "holds a dense table, unlike " + spec.name());
    }
    columns.leftOut().forEach(name -> omissions.note("left out the column " + Cells.quote(name)));
    float[] row = new float[Shapes.width(spec)];
    forEachLine(
        (line, number) -> {
          List<String> cells = layout.rowIn(line, number, omissions);
          if (cells.isEmpty()) {
            return;
          } else if (cells.size() != columns.count()) {
            cells = padded(line, cells, layout, columns);
          }
          long key = Cells.key(cells.get(columns.key()));
          if (columns.width() != row.length) {
            throw new Cells.BadLine(
                "has %s, but %s"
                    .formatted(Shapes.count(columns.width(), "value"), Shapes.describeRow(spec)));
          }
          for (int i = 0; i < row.length; i++) {
            row[i] = Cells.value(cells.get(columns.value(i)), layout.decimalMark());
          }
          sink.accept(key, row, number);
        });
  }

  /** A row may seem short only because its last cells are empty. */
  private static List<String> padded(
      String line, List<String> cells, TextLayout layout, Columns columns) {
    List<String> all = layout.splitAll(line);
    if (cells.size() > columns.count() || all.size() < columns.count()) {
      throw new Cells.BadLine(
          "has %s, but line %d has %d"
              .formatted(
                  Shapes.count(cells.size(), "cell"),
                  columns.count() == layout.header().size()
                      ? layout.headerLine()
                      : layout.firstRowLine(),
                  columns.count()));
    }
    return all;
  }

  private TextLayout layout() {
    TextLayout layout = new TextLayout(head());
    List<String> first = layout.firstRow();
    int line = layout.firstRowLine();
    if (layout.header().isEmpty() && first.size() > 2 && TextLayout.countsUp(first, 0)) {
      throw error(
          line,
          "0, 1, 2 may be a header or a row; say --skip-lines %d, or write the 1 as 1.0"
              .formatted(line));
    } else if (first.size() == 1) {
      throw error(line, "has one column, but a row is a key and its weights");
    } else if (first.size() == 2 && first.get(1).indexOf(',') != first.get(1).lastIndexOf(',')) {
      throw error(
          line,
          "%s is several values in one cell; if Paddle wrote it, put its .meta file beside it"
              .formatted(Cells.quote(first.get(1))));
    }
    return layout;
  }

  private Columns columns(TextLayout layout) {
    return onLine(
        layout.headerLine(), () -> new Columns(layout.header(), layout.firstRow().size()));
  }
}
