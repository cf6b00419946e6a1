package io.ps4j.client.internal;

import static io.ps4j.table.internal.KeyIndex.ABSENT;

import io.ps4j.client.PsFullException;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.internal.Kernels;
import io.ps4j.table.internal.KeyIndex;
import io.ps4j.table.internal.RowSums;
import io.ps4j.table.internal.Updater;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The local copy of the rows of a sparse table that this worker has used. */
final class GeoSparse extends GeoTable {
  private static final int PAGE_FLOATS = 1 << 16;
  private static final int KEYS_PER_PUSH = 1 << 14;
  private static final int INDEX_BYTES_PER_ROW = 32;

  /** Past this the copy starts again, and the local optimizer state with it. */
  private static final long MAX_BYTES = Runtime.getRuntime().maxMemory() / 8;

  private final SparseSpec spec;
  private final Updater layout;
  private final GeoChanges changes;
  private final int dim;

  /** A row is its weights with their optimizer state, then their bases. */
  private final int stride;

  private final int pageRows;
  private final List<float[]> pages = new ArrayList<>();
  private KeyIndex index = new KeyIndex();
  private long[] keyOfRow = new long[16];
  private int rowCount;
  private final BitSet fetched = new BitSet();
  private final BitSet unsent = new BitSet();
  private final BitSet pushedSinceExchange = new BitSet();

  GeoSparse(Cluster cluster, TableRef ref, boolean mean) {
    super(cluster, ref, mean);
    spec = (SparseSpec) ref.spec();
    layout = new Updater(spec.optimizer(), Kernels.best());
    changes = new GeoChanges(cluster, ref);
    dim = spec.dim();
    stride = layout.rowFloats(dim) + dim;
    pageRows = Math.max(1, PAGE_FLOATS / stride);
  }

  /** Starts to free what the servers keep for this copy. */
  synchronized CompletableFuture<?> release() {
    return changes.release();
  }

  synchronized void pull(long[] keys, int count, float[] into) {
    int[] rows = rowsOf(keys, count);
    for (int i = 0; i < count; i++) {
      System.arraycopy(pageOf(rows[i]), offsetOf(rows[i]), into, i * dim, dim);
    }
  }

  /** Replaces the servers' rows by the local ones, where there are any. */
  synchronized float[] overlay(long[] keys, float[] values) {
    for (int i = 0; i < keys.length; i++) {
      int row = index.find(keys[i]);
      if (row != ABSENT && fetched.get(row)) {
        System.arraycopy(pageOf(row), offsetOf(row), values, i * dim, dim);
      }
    }
    return values;
  }

  synchronized void push(long[] keys, int count, float[] gradients) {
    RowSums sums = new RowSums(spec);
    sums.add(keys, gradients, count);
    int[] rows = rowsOf(sums.keys(), sums.count());
    Updater updater = updater();
    for (int i = 0; i < rows.length; i++) {
      updater.step(pageOf(rows[i]), offsetOf(rows[i]), dim, sums.sums(), i * dim);
      unsent.set(rows[i]);
      pushedSinceExchange.set(rows[i]);
    }
  }

  @Override
  synchronized void exchange() {
    if (rowCount > 0) {
      send();
      changes.pull(this::takeIn);
      forgetRate();
      Updater unused = updater();
    }
  }

  @Override
  synchronized void settle() {
    expire();
    pushedSinceExchange.clear();
    send();
  }

  @Override
  synchronized void expire() {
    fetched.clear();
    forgetRate();
  }

  @Override
  synchronized boolean isInUse() {
    return !fetched.isEmpty() || !unsent.isEmpty();
  }

  /** Rows for which a server has no memory do not keep the others back. */
  private void send() {
    int[] due = unsent.stream().toArray();
    LongStream.Builder leftOut = LongStream.builder();
    PsFullException firstFull = null;
    for (int from = 0; from < due.length; from += KEYS_PER_PUSH) {
      try {
        send(Arrays.copyOfRange(due, from, Math.min(due.length, from + KEYS_PER_PUSH)));
      } catch (PsFullException full) {
        Arrays.stream(full.keys()).forEach(leftOut);
        firstFull = firstFull == null ? full : firstFull;
      }
    }
    if (firstFull != null) {
      long[] keys = leftOut.build().sorted().toArray();
      throw new PsFullException(
          "the geo exchange left out %d new keys in all: %s"
              .formatted(keys.length, firstFull.getMessage()),
          keys);
    }
  }

  /** A row that has not been pushed to since the last exchange sends all that it has left. */
  private void send(int[] rows) {
    long[] keys = new long[rows.length];
    float[] deltas = new float[rows.length * dim];
    for (int i = 0; i < rows.length; i++) {
      boolean all = !pushedSinceExchange.get(rows[i]);
      keys[i] = keyOfRow[rows[i]];
      takeDelta(runOf(rows[i]), all, deltas, i * dim);
      unsent.set(rows[i], leavesSome(all));
      pushedSinceExchange.clear(rows[i]);
    }
    sendDeltas(SparseWrite.push(cluster, ref, keys, keys.length, deltas));
  }

  private void takeIn(long[] keys, float[] values) {
    for (int i = 0; i < keys.length; i++) {
      int row = index.find(keys[i]);
      if (row != ABSENT) {
        rebase(runOf(row), values, i * dim);
        fetched.set(row);
      }
    }
  }

  /** Fetches those that it lacks. */
  private int[] rowsOf(long[] keys, int count) {
    if ((long) rowCount * (stride * Float.BYTES + INDEX_BYTES_PER_ROW) > MAX_BYTES) {
      settle();
      pages.clear();
      index = new KeyIndex();
      rowCount = 0;
    }
    int[] rows = new int[count];
    index.findAll(keys, 0, count, rows);
    long[] lacking =
        IntStream.range(0, count)
            .filter(i -> rows[i] == ABSENT || !fetched.get(rows[i]))
            .mapToLong(i -> keys[i])
            .toArray();
    if (lacking.length > 0) {
      changes.track();
      Updater unused = updater();
      float[] values = new float[lacking.length * dim];
      calls.run(SparseRead.pull(cluster, ref, lacking, lacking.length, values));
      Arrays.stream(lacking).filter(key -> index.find(key) == ABSENT).forEach(this::addRow);
      takeIn(lacking, values);
      index.findAll(keys, 0, count, rows);
    }
    return rows;
  }

  private void addRow(long key) {
    if (rowCount == pages.size() * pageRows) {
      pages.add(new float[pageRows * stride]);
    }
    if (rowCount == keyOfRow.length) {
      keyOfRow = Arrays.copyOf(keyOfRow, 2 * rowCount);
    }
    layout.resetState(pageOf(rowCount), offsetOf(rowCount), dim);
    keyOfRow[rowCount] = key;
    index.add(key, rowCount++);
  }

  private Run runOf(int row) {
    return new Run(pageOf(row), offsetOf(row), dim, stride - dim);
  }

  private float[] pageOf(int row) {
    return pages.get(row / pageRows);
  }

  private int offsetOf(int row) {
    return row % pageRows * stride;
  }
}
