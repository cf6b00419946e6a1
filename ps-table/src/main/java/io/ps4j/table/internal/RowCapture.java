package io.ps4j.table.internal;

import io.ps4j.table.internal.KeyIndex.Entries;
import java.util.BitSet;
import java.util.Objects;

/** The capture of one plane of a sparse store. */
final class RowCapture implements Capture {
  /** Copies a row into a block, and returns its width there, or 0 to leave it out. */
  interface Copier {
    int copy(long key, int row, float[] into, int at);
  }

  private static final int BLOCK_KEYS = 128;

  private final Rows rows;
  private final RowBlock.Plane plane;
  private final int maxFloats;
  private final Copier copier;
  private final Sink sink;
  private final BitSet pending;
  private final BitSet savedBefore;
  private final boolean isServing;
  private long position;

  RowCapture(Rows rows, RowBlock.Plane plane, Kind kind, int maxFloats, Copier copier, Sink sink) {
    this.rows = rows;
    this.plane = plane;
    this.maxFloats = maxFloats;
    this.copier = copier;
    this.sink = sink;
    if (kind == Kind.DELTA) {
      RowHistory history = Objects.requireNonNull(rows.history());
      pending = history.changed;
      savedBefore = history.saved;
      // Before any row, since a key may have been removed and then made again.
      sink.removed(plane, history.removedKeys, history.removedCount);
    } else {
      pending = rows.copyOfLive();
      savedBefore = kind.isServing() ? rows.served : new BitSet();
    }
    isServing = kind.isServing();
    if (!isServing) {
      rows.startHistory();
    } else if (!kind.isDelta()) {
      rows.served.clear();
    }
    rows.setCapture(this);
  }

  /** Writes the row now, unless it has been written or is not wanted. */
  void preserve(long key, int row) {
    if (pending.get(row)) {
      boolean hasAges = rows.pages.hasAges();
      RowBlock block = sink.blockWithRoom(plane, hasAges, maxFloats);
      pending.clear(row); // not before, or a caller that ran out of heap would lose the row
      int width = copier.copy(key, row, block.floats, block.floatCount());
      if (width > 0) {
        int flags =
            (savedBefore.get(row) ? RowBlock.REPLACES : 0)
                | (width > rows.floats ? RowBlock.EXTENDED : 0);
        block.add(key, hasAges ? rows.pages.age(row) : 0, flags, width);
        if (isServing) {
          savedBefore.set(row);
        }
      }
    }
  }

  @Override
  public boolean step() {
    if (pending.isEmpty()) {
      return false;
    }
    Entries entries = rows.stepFrom(position);
    long[] keys = entries.keys();
    int[] numbers = entries.rows();
    int wanted = 0;
    for (int i = 0; i < entries.count(); i++) {
      if (pending.get(numbers[i])) {
        keys[wanted] = keys[i];
        numbers[wanted++] = numbers[i];
      }
    }
    for (int start = 0; start < wanted; start += BLOCK_KEYS) {
      int end = Math.min(wanted, start + BLOCK_KEYS);
      rows.touch(numbers, start, end, rows.floats);
      for (int i = start; i < end; i++) {
        preserve(keys[i], numbers[i]);
      }
    }
    position = entries.next();
    return position != 0;
  }

  @Override
  public void end() {
    rows.setCapture(null);
  }
}
