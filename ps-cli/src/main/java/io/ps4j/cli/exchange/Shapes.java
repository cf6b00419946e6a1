package io.ps4j.cli.exchange;

import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;

/** How a table looks as rows in a file. */
final class Shapes {
  private Shapes() {}

  /** The floats in a row: those of a pull. Each element of a dense table is a row. */
  static int width(TableSpec spec) {
    return spec instanceof SparseSpec sparse ? sparse.pullDim() : 1;
  }

  /** The shows and clicks that come before the weights of a CTR row. */
  static int statistics(TableSpec spec) {
    return spec instanceof SparseSpec sparse ? sparse.pullDim() - sparse.dim() : 0;
  }

  /** Says what a row of the table holds, for a message. */
  static String describeRow(TableSpec spec) {
    return "table %s takes %d%s"
        .formatted(
            spec.name(), width(spec), statistics(spec) > 0 ? ", shows and clicks included" : "");
  }

  static String count(long count, String noun) {
    return count + " " + noun + (count == 1 ? "" : "s");
  }

  static String countRows(long count, TableSpec spec) {
    return count(count, spec instanceof SparseSpec ? "row" : "element");
  }
}
