package io.ps4j.table.internal;

import static io.ps4j.table.internal.KeyIndex.ABSENT;

import io.ps4j.table.SparseSpec;

/** One shard's rows of a sparse table. Each method works on keys [from, to) of a batch. */
public final class SparseStore extends Store {
  /*
   * A large table misses the cache twice for each key, in the index and in the row. So the work
   * goes in passes over a block of keys: find them all, touch their rows, then use them. Within a
   * pass the loads are independent, and the processor overlaps their misses.
   *
   * Every row is found or made before any is changed, so running out of memory changes no weight.
   */

  private static final int BLOCK_KEYS = 128;
  private static final int MAX_ROWS = 1 << 30;

  /** The hardware's prefetcher follows a row beyond this. */
  private static final int TOUCHED_FLOATS = 4 * RowPages.LINE_FLOATS;

  private final int dim;
  private final int rowFloats;
  private KeyIndex index = new KeyIndex();
  private RowPages pages;
  private int size;

  /** Keeps the loads of {@link #touch} from being optimised away. */
  @SuppressWarnings("unused")
  private int touched;

  public SparseStore(SparseSpec spec) {
    super(spec);
    dim = spec.dim();
    rowFloats = updater.rowFloats(dim);
    pages = new RowPages(rowFloats);
  }

  /** Reads weights into the batch, and makes the rows that are missing. */
  public void pull(RowBatch batch, int from, int to) {
    findOrCreate(batch, from, to);
    read(batch, from, to);
  }

  /** Reads weights into the batch. A key with no row gets its initial values. */
  public void lookup(RowBatch batch, int from, int to) {
    find(batch, from, to);
    read(batch, from, to);
  }

  /** Steps each key's row by its gradients in the batch. A repeated key takes several steps. */
  public void push(RowBatch batch, int from, int to) {
    findOrCreate(batch, from, to);
    for (int start = from; start < to; start += BLOCK_KEYS) {
      int end = Math.min(to, start + BLOCK_KEYS);
      touch(batch.rows, start, end, rowFloats);
      for (int i = start; i < end; i++) {
        int row = batch.rows[i];
        updater.step(pages.page(row), pages.offset(row), dim, batch.values, batch.places[i] * dim);
      }
    }
  }

  /** Overwrites weights with the batch's values, and keeps optimizer state. */
  public void set(RowBatch batch, int from, int to) {
    findOrCreate(batch, from, to);
    for (int i = from; i < to; i++) {
      int row = batch.rows[i];
      System.arraycopy(
          batch.values, batch.places[i] * dim, pages.page(row), pages.offset(row), dim);
    }
  }

  @Override
  public void clear() {
    index = new KeyIndex();
    pages = new RowPages(rowFloats);
    size = 0;
  }

  @Override
  public long rows() {
    return size;
  }

  @Override
  public long bytes() {
    return index.bytes() + pages.bytes();
  }

  private void find(RowBatch batch, int from, int to) {
    for (int start = from; start < to; start += BLOCK_KEYS) {
      index.findAll(batch.keys, start, Math.min(to, start + BLOCK_KEYS), batch.rows);
    }
  }

  private void findOrCreate(RowBatch batch, int from, int to) {
    find(batch, from, to);
    for (int i = from; i < to; i++) {
      if (batch.rows[i] == ABSENT) {
        int row = index.find(batch.keys[i]); // an earlier repeat of the key may have made it
        batch.rows[i] = row == ABSENT ? create(batch.keys[i]) : row;
      }
    }
  }

  private int create(long key) {
    if (size == MAX_ROWS) {
      throw new OutOfMemoryError("a shard holds at most " + MAX_ROWS + " rows of a table");
    }
    int row = size;
    pages.reserve(row);
    index.add(key, row);
    size++;
    initialValues.fill(key, 0, pages.page(row), pages.offset(row), dim);
    updater.resetState(pages.page(row), pages.offset(row), dim);
    return row;
  }

  private void read(RowBatch batch, int from, int to) {
    for (int start = from; start < to; start += BLOCK_KEYS) {
      int end = Math.min(to, start + BLOCK_KEYS);
      touch(batch.rows, start, end, dim);
      for (int i = start; i < end; i++) {
        int row = batch.rows[i];
        int at = batch.places[i] * dim;
        if (row == ABSENT) {
          initialValues.fill(batch.keys[i], 0, batch.values, at, dim);
        } else {
          System.arraycopy(pages.page(row), pages.offset(row), batch.values, at, dim);
        }
      }
    }
  }

  /** Loads the start of each row into the cache. Java has no prefetch instruction. */
  private void touch(int[] rows, int from, int to, int floats) {
    int sum = 0;
    for (int column = 0;
        column < Math.min(floats, TOUCHED_FLOATS);
        column += RowPages.LINE_FLOATS) {
      for (int i = from; i < to; i++) {
        int row = rows[i];
        if (row != ABSENT) {
          sum += Float.floatToRawIntBits(pages.page(row)[pages.offset(row) + column]);
        }
      }
    }
    touched = sum;
  }
}
