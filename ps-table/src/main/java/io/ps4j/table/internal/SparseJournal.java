package io.ps4j.table.internal;

import io.ps4j.table.internal.RowBlock.Plane;
import java.nio.ByteBuffer;
import java.util.List;

/** The journal of a sparse store, and its replay. */
final class SparseJournal extends Journal {
  /*
   * The table's time comes first. Then, for each plane: the removed keys, and blocks of rows up to
   * an empty one. Removals go first, since a key may have been removed and then made again.
   */

  private static final int BLOCK_FLOATS = 1 << 14;
  private static final ThreadLocal<RowBlock> BLOCK = ThreadLocal.withInitial(RowBlock::new);

  private final SparseStore store;
  private final List<RowNotes> notes = List.of(new RowNotes(this), new RowNotes(this));

  SparseJournal(SparseStore store, Keeper keeper) {
    super(store, keeper);
    this.store = store;
  }

  RowNotes notesOf(int plane) {
    return notes.get(plane);
  }

  @Override
  Sweep retellingOfContents() {
    SparseContents contents = store.contents();
    Sweep all =
        () -> {
          touch(); // for the learning rate and the time
          return false;
        };
    for (int plane = 0; plane < contents.planes.size(); plane++) {
      all = all.then(retelling(contents, contents.planes.get(plane), notes.get(plane)));
    }
    return all;
  }

  @Override
  void writeEntries(Room room) {
    room.take(Long.BYTES).putLong(store.micros());
    SparseContents contents = store.contents();
    for (int number = 0; number < contents.planes.size(); number++) {
      RowNotes noted = notes.get(number);
      ByteBuffer out = room.take(Integer.BYTES + (long) noted.removedCount * Long.BYTES);
      putLongs(out.putInt(noted.removedCount), noted.removed, noted.removedCount);
      Rows rows = contents.planes.get(number);
      RowBlock block = blockFor(contents, number);
      int most = rowsPerBlock(contents, block.plane);
      for (int i = 0; i < noted.rowCount; i++) {
        if (rows.isLive(noted.rows[i])) {
          contents.copyRow(noted.rows[i], block);
        }
        if (block.count == most || (block.count > 0 && i == noted.rowCount - 1)) {
          write(contents, block, room);
          block.count = 0;
        }
      }
      room.take(Integer.BYTES).putInt(0);
    }
  }

  @Override
  void forgetEntries() {
    notes.forEach(RowNotes::forget);
  }

  static void replay(SparseStore store, ByteBuffer in) {
    store.catchUpWith(in.getLong());
    SparseContents contents = store.contents();
    for (int number = 0; number < contents.planes.size(); number++) {
      RowBlock block = blockFor(contents, number);
      for (int removals = in.getInt(); removals > 0; removals--) {
        contents.remove(block.plane, in.getLong());
      }
      for (block.count = in.getInt(); block.count > 0; block.count = in.getInt()) {
        read(contents, in, block);
        if (block.plane != Plane.ROWS || contents.hasCtrRows() || !overwrite(contents, block)) {
          contents.restore(block, 0, block.count, true);
        }
      }
    }
  }

  /** A sum, since copies have their rows in different places. */
  static long digest(SparseContents contents) {
    long sum = 0;
    for (int number = 0; number < contents.planes.size(); number++) {
      Rows rows = contents.planes.get(number);
      RowBlock block = blockFor(contents, number);
      for (int row = rows.nextLive(0); row >= 0; row = rows.nextLive(row + 1)) {
        block.count = 0;
        contents.copyRow(row, block);
        long seed = Hashing.mix(block.keys[0]) + block.ages[0] + number;
        sum += digest(seed, block.floats, 0, block.floatCount());
      }
    }
    return sum;
  }

  private Sweep retelling(SparseContents contents, Rows rows, RowNotes noted) {
    noted.wantsMoves = true;
    int most = Math.max(1, RETOLD_FLOATS / (rows.floats + 2));
    int[] next = {0};
    return () -> {
      int row = store.contents() == contents ? rows.nextLive(next[0]) : -1;
      for (int taken = 0; row >= 0 && taken < most; taken++, row = rows.nextLive(row + 1)) {
        noted.changed(row);
      }
      next[0] = row;
      noted.wantsMoves = row >= 0;
      return row >= 0;
    };
  }

  /** The common case, with the cache misses overlapped. False if it has not found every row. */
  private static boolean overwrite(SparseContents contents, RowBlock block) {
    Rows rows = contents.rows;
    RowBatch batch = REPLAYED.get();
    batch.reserve(block.count, 0);
    System.arraycopy(block.keys, 0, batch.keys, 0, block.count);
    batch.lookahead.fetch(rows, batch, 0, block.count, rows.floats);
    if (!rows.confirm(batch, 0, block.count)) {
      return false;
    }
    rows.willChange(batch.keys, batch.rows, 0, block.count);
    float[][] pages = rows.pages.all();
    for (int i = 0; i < block.count; i++) {
      Floats.copy(
          block.floats, block.starts[i], pages[batch.pages[i]], batch.offsets[i], rows.floats);
      if (rows.pages.hasAges()) {
        rows.pages.setAge(batch.rows[i], block.ages[i]);
      }
    }
    return true;
  }

  private static void write(SparseContents contents, RowBlock block, Room room) {
    int count = block.count;
    ByteBuffer out =
        room.take(
            Integer.BYTES
                + count * (2L * Long.BYTES + 1)
                + (long) block.floatCount() * Float.BYTES);
    putLongs(out.putInt(count), block.keys, count);
    if (contents.hasAges(block.plane)) {
      putLongs(out, block.ages, count);
    }
    if (contents.hasCtrRows()) {
      out.put(block.flags, 0, count);
    }
    putFloats(out, block.floats, block.floatCount());
  }

  private static void read(SparseContents contents, ByteBuffer in, RowBlock block) {
    getLongs(in, block.keys, block.count);
    if (contents.hasAges(block.plane)) {
      getLongs(in, block.ages, block.count);
    }
    int plain = contents.savedFloats(block.plane, false);
    int extended = contents.savedFloats(block.plane, true);
    for (int i = 0; i < block.count; i++) {
      boolean isExtended = contents.hasCtrRows() && in.get() == RowBlock.EXTENDED;
      block.starts[i + 1] = block.starts[i] + (isExtended ? extended : plain);
    }
    getFloats(in, block.floats, block.floatCount());
  }

  private static RowBlock blockFor(SparseContents contents, int plane) {
    RowBlock block = BLOCK.get();
    block.plane = plane == 0 ? Plane.ROWS : Plane.SIGHTINGS;
    block.count = 0;
    int rows = rowsPerBlock(contents, block.plane);
    block.reserve(rows, rows * contents.savedFloats(block.plane, true));
    return block;
  }

  private static int rowsPerBlock(SparseContents contents, Plane plane) {
    int fitting = BLOCK_FLOATS / Math.max(1, contents.savedFloats(plane, true));
    return Math.max(1, Math.min(Lookahead.WINDOW_KEYS, fitting));
  }
}
