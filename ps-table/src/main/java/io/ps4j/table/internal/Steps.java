package io.ps4j.table.internal;

import java.nio.ByteBuffer;
import java.util.Objects;

/**
 * A range of a push as a journal tells it: by its gradients, which are fewer bytes than the rows
 * with their state. The kernels give every copy the same bits from them.
 */
record Steps(RowBatch batch, int from, int to, int width) {
  /** The count, the keys, their row numbers here, and the gradients. */
  void write(Journal.Room room) {
    int count = to - from;
    ByteBuffer out =
        room.take(
            1 + Integer.BYTES + count * (Long.BYTES + Integer.BYTES + (long) width * Float.BYTES));
    out.put(Journal.STEPS).putInt(count).asLongBuffer().put(batch.keys, from, count);
    out.position(out.position() + count * Long.BYTES).asIntBuffer().put(batch.rows, from, count);
    var gradients = out.position(out.position() + count * Integer.BYTES).asFloatBuffer();
    for (int start = from, end; start < to; start = end) {
      end = endOfAdjacentPlaces(start);
      gradients.put(batch.values, batch.places[start] * width, (end - start) * width);
    }
    out.position(out.position() + count * width * Float.BYTES);
  }

  /**
   * False if it has passed over keys with no row. A copy that is being filled gets those later, as
   * they are then.
   */
  static boolean replay(ByteBuffer in, SparseContents contents, int width) {
    int count = Journal.countIn(in, Long.BYTES + Integer.BYTES + width * Float.BYTES);
    if (count == 0) {
      return true;
    }
    RowBatch batch = Journal.REPLAYED.get();
    batch.reserve(count, count * width);
    Journal.getLongs(in, batch.keys, count);
    in.asIntBuffer().get(batch.rows, 0, count);
    Journal.getFloats(
        in.position(in.position() + count * Integer.BYTES), batch.values, count * width);
    for (int i = 0; i < count; i++) {
      batch.places[i] = i;
    }
    Rows rows = contents.rows;
    int lastNumber = batch.rows[count - 1];
    if (rows.isNumberedAsPrimary) {
      batch.lookahead.fetchGuessed(rows, batch, 0, count, rows.floats);
    } else {
      batch.lookahead.fetch(rows, batch, 0, count, rows.floats);
    }
    boolean allFound = rows.confirm(batch, 0, count);
    rows.isNumberedAsPrimary = batch.rows[count - 1] == lastNumber;
    rows.willChange(batch.keys, batch.rows, 0, count);
    Objects.requireNonNull(contents.format.plainUpdater())
        .stepAll(rows.pages.all(), width, batch, 0, count);
    return allFound;
  }

  private int endOfAdjacentPlaces(int start) {
    int[] places = batch.places;
    int end = start + 1;
    while (end < to && places[end] == places[end - 1] + 1) {
      end++;
    }
    return end;
  }
}
