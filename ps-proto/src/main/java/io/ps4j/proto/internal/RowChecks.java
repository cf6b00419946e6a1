package io.ps4j.proto.internal;

import io.ps4j.table.SparseSpec;
import io.ps4j.table.internal.Floats;
import io.ps4j.table.internal.RowWidths;
import java.util.Optional;

/** What both the client and a server check in sparse rows before any is changed. */
public final class RowChecks {
  private RowChecks() {}

  /** Describes the first value that is not finite, or the first row whose state is impossible. */
  public static Optional<String> problemIn(
      SparseSpec spec, long[] keys, float[] rows, int count, int width, boolean hasState) {
    int cell = Floats.firstNonFinite(rows, 0, count * width);
    if (cell >= 0) {
      return Optional.of(
          Payloads.describeCell(keys[cell / width], cell % width) + " is " + rows[cell]);
    }
    int row = hasState ? RowWidths.firstUnsound(spec, rows, count) : -1;
    return row < 0
        ? Optional.empty()
        : Optional.of(
            Payloads.describeKey(keys[row])
                + " has a state that its optimizer cannot go on from, such as a negative square");
  }
}
