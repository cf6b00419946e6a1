package io.ps4j.cli.exchange;

import io.ps4j.table.SparseSpec;
import io.ps4j.table.internal.RowWidths;
import java.util.Arrays;
import java.util.function.BiConsumer;

/** Gathers one file's sparse rows into batches that a table will accept. */
final class RowBatches implements Source.Sink {
  private static final int BATCH_FLOATS = 1 << 18;
  private static final int BATCH_ROWS = 1 << 14;

  private final SparseSpec spec;
  private final Source source;
  private final BiConsumer<long[], float[]> action;
  private long[] keys = {};
  private long[] places = {};
  private float[] rows = {};
  private int width;
  private int count;

  /** The action must be done with its arrays when it returns. */
  RowBatches(SparseSpec spec, Source source, BiConsumer<long[], float[]> action) {
    this.spec = spec;
    this.source = source;
    this.action = action;
  }

  @Override
  public void accept(long key, float[] row, long place) {
    if (width == 0) {
      width = row.length;
      keys = new long[Math.max(1, Math.min(BATCH_ROWS, BATCH_FLOATS / width))];
      places = new long[keys.length];
      rows = new float[keys.length * width];
    }
    keys[count] = key;
    places[count] = place;
    System.arraycopy(row, 0, rows, count * width, width);
    if (++count == keys.length) {
      flush();
    }
  }

  void flush() {
    int unsound = width > spec.pullDim() ? RowWidths.firstUnsound(spec, rows, count) : -1;
    if (unsound >= 0) {
      throw source.error(
          places[unsound],
          "training cannot go on from its state, which has a negative square or a power of 1 or more");
    } else if (count > 0) {
      action.accept(Arrays.copyOf(keys, count), Arrays.copyOf(rows, count * width));
    }
    count = 0;
  }
}
