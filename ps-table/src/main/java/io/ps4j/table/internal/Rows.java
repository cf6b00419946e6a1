package io.ps4j.table.internal;

import static io.ps4j.table.internal.KeyIndex.ABSENT;

import io.ps4j.table.internal.RowIndex.Entries;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Rows by key, whatever their floats mean. Not thread-safe. */
final class Rows {
  /*
   * A new row takes the lowest free number, so freed rows are used again, and compaction can give
   * the last pages back. Whoever changes a row calls willChange first: that is all it takes for a
   * running save to get the old contents, and for the next delta to get the new.
   */

  /** Acts on one row, and may remove it. */
  interface Visitor {
    void visit(long key, int row);
  }

  /** Eviction takes one in this many of the rows that it compares. */
  private static final int EVICTED_SHARE = 32;

  /** Loops this short are compiled once, as whole methods, and not first while they run. */
  private static final int APPENDED_RUN = 32;

  private static final int SWEPT_FLOATS = 1 << 19;

  final int floats;
  final RowPages pages;
  final RowIndex index;

  /** The rows that the last base for serving, or a delta to it, has. */
  final BitSet served = new BitSet();

  /**
   * A guess, from the last {@link Steps}. Copies that have been told the same from the start number
   * their rows alike, and then need no index.
   */
  boolean isNumberedAsPrimary = true;

  private final MemoryBudget budget;
  private final BitSet live = new BitSet();
  private int size;

  /** The number after the last row's. */
  private int end;

  private int firstFree;
  private long evictionPosition;

  /** A time at which every row was found to be in use. */
  private long allUsedAt = -1;

  /** Keeps new rows from taking the room that {@link #yielding} makes. */
  private int maxSize = Integer.MAX_VALUE;

  /** Rows that go when these do, and whose memory therefore counts as theirs. */
  private @Nullable Rows dependents;

  private boolean released;
  private @Nullable RowHistory history;
  private @Nullable RowCapture capture;
  private @Nullable RowNotes notes;

  Rows(int floats, boolean hasAges, MemoryBudget budget, MemoryBudget.Account account) {
    this(floats, hasAges, budget, account, HeapRegions.OF_THIS_JVM);
  }

  Rows(
      int floats,
      boolean hasAges,
      MemoryBudget budget,
      MemoryBudget.Account account,
      HeapRegions heap) {
    this.floats = floats;
    this.pages = new RowPages(floats, hasAges, account, heap);
    this.index = new RowIndex(pages::key);
    this.budget = budget;
  }

  int size() {
    return size;
  }

  boolean isLive(int row) {
    return live.get(row);
  }

  /** The first row from this number on, or -1. */
  int nextLive(int from) {
    return live.nextSetBit(from);
  }

  int find(long key) {
    return index.find(key);
  }

  /**
   * Replaces the batch's located guesses, which may be any numbers, by what {@link #find} gives.
   * False if a key has no row.
   */
  boolean confirm(RowBatch batch, int from, int to) {
    pages.resolve(batch, from, to);
    boolean allFound = true;
    for (int i = firstWrong(batch, from, to); i < to; i = firstWrong(batch, i + 1, to)) {
      allFound &= findAnew(batch, i);
    }
    if (size < end) {
      for (int i = from; i < to; i++) {
        if (batch.rows[i] != ABSENT && !live.get(batch.rows[i])) { // a freed row keeps its key
          allFound &= findAnew(batch, i);
        }
      }
    }
    return allFound;
  }

  private boolean findAnew(RowBatch batch, int i) {
    batch.rows[i] = index.find(batch.keys[i]);
    pages.locate(batch, i, i + 1);
    pages.resolve(batch, i, i + 1);
    return batch.rows[i] != ABSENT;
  }

  /** A method of its own, since a loop with a call in it takes three times as long. */
  private int firstWrong(RowBatch batch, int from, int to) {
    long[] keys = batch.keys;
    int[] rows = batch.rows;
    int[] numbers = batch.pages;
    int[] offsets = batch.offsets;
    float[][] all = pages.all();
    int last = end - 1;
    for (int i = from; i < to; i++) {
      if ((rows[i] | (last - rows[i])) < 0
          || RowPages.keyBefore(all[numbers[i]], offsets[i]) != keys[i]) {
        return i;
      }
    }
    return to;
  }

  /** Spares an empty index the growing. */
  void expect(int rows, boolean isCertain) {
    if (size == 0) {
      pages.expect(isCertain ? rows : 0);
      index.expect(rows);
      evictionPosition = 0;
    }
  }

  /** Gives a key that is absent a row with any contents, or returns ABSENT for lack of memory. */
  int add(long key, Claim claim) {
    if (size >= maxSize && claim == Claim.YIELDING) {
      return ABSENT;
    }
    int row = size == end ? size : live.nextClearBit(firstFree);
    if (row == pages.capacity() && !pages.grow(claim, heldBytes())) {
      return ABSENT;
    }
    pages.setKey(row, key);
    index.add(key, row);
    live.set(row);
    end = Math.max(end, row + 1);
    firstFree = row + 1;
    size++;
    markChanged(row);
    return row;
  }

  /**
   * Adds rows of a checkpoint's block from {@code from} on, for as long as their keys are new and
   * they can go after the last row without a new page. Returns where it has stopped.
   */
  int append(RowBlock block, int from, int to) {
    boolean isPlain = size == end && history == null && notes == null;
    int room = isPlain ? Math.min(to - from, pages.roomInPage(end)) : 0;
    if (room == 0) {
      return from;
    }
    int first = end;
    live.set(first, first + room);
    try {
      for (int at = from, stop = from + room; at < stop; ) {
        int run = Math.min(stop - at, APPENDED_RUN);
        pages.fill(end, block, at, at + run); // the index asks for their keys
        int added = index.addNew(block.keys, at, at + run, end);
        end += added;
        at += added;
        if (added < run) {
          if (index.find(block.keys[at]) != ABSENT) {
            break;
          }
          index.add(block.keys[at++], end);
          end++;
        }
      }
    } finally {
      live.clear(end, first + room);
      size = end;
    }
    return from + end - first;
  }

  /** As {@link #add}, but at the bound has {@code remover} take rows last used before now. */
  int addEvicting(long key, long now, Visitor remover) {
    int row = add(key, Claim.YIELDING);
    if (row == ABSENT) {
      if (allUsedAt != now && !evictColdest(now, remover)) {
        allUsedAt = now;
      }
      row = add(key, Claim.URGENT);
    }
    return row;
  }

  void setDependents(Rows rows) {
    dependents = rows;
  }

  long heldBytes() {
    return pages.bytes() + (dependents == null ? 0 : dependents.heldBytes());
  }

  void willChange(long key, int row) {
    if (capture != null) {
      capture.preserve(key, row);
    }
    markChanged(row);
  }

  /** The same for the rows in a range that are not negative. */
  void willChange(long[] keys, int[] rows, int from, int to) {
    if (capture != null || history != null || notes != null) {
      for (int i = from; i < to; i++) {
        if (rows[i] >= 0) {
          willChange(keys[i], rows[i]);
        }
      }
    }
  }

  /** The same for a change of which the journal hears in another way. */
  void willChangeUnnoted(long[] keys, int[] rows, int from, int to) {
    RowNotes kept = notes;
    notes = null;
    try {
      willChange(keys, rows, from, to);
    } finally {
      notes = kept;
    }
  }

  void markChanged(int row) {
    if (history != null) {
      history.changed.set(row);
    }
    if (notes != null) {
      notes.changed(row);
    }
  }

  void remove(long key, int row) {
    willChange(key, row);
    if (history != null && !history.recordRemoval(key, row)) {
      forgetHistory();
    }
    if (notes != null) {
      notes.removed(key);
    }
    index.remove(key, row);
    free(row);
    size--;
  }

  /**
   * Hands {@code remover} the coldest of some thousand rows, but none used at {@code now}. Hashing
   * makes those a fair sample of the table. False if no row can go.
   */
  private boolean evictColdest(long now, Visitor remover) {
    long start = evictionPosition;
    do {
      Entries sample = index.entriesFrom(evictionPosition, Integer.MAX_VALUE);
      evictionPosition = sample.next();
      long[] ages = new long[sample.count()];
      Arrays.setAll(ages, i -> pages.age(sample.rows()[i]));
      long[] sorted = ages.clone();
      Arrays.sort(sorted);
      if (ages.length > 0 && sorted[0] < now) {
        int quota = ages.length / EVICTED_SHARE + 1;
        long warmest = Math.min(sorted[quota - 1], now - 1);
        // Rows of one batch share an age, so the quota may end among equals.
        long equals = Arrays.stream(sorted, 0, quota).filter(age -> age == warmest).count();
        for (int i = 0; i < ages.length; i++) {
          if (ages[i] < warmest || (ages[i] == warmest && equals-- > 0)) {
            remover.visit(sample.keys()[i], sample.rows()[i]);
          }
        }
        return true;
      }
    } while (evictionPosition != start);
    return false;
  }

  /** The next rows of a walk that starts at position 0. */
  Entries entriesFrom(long position, int max) {
    return index.entriesFrom(position, max);
  }

  /** As many as one step of a sweep should take. */
  Entries stepFrom(long position) {
    return index.entriesFrom(position, Math.max(1, SWEPT_FLOATS / Math.max(1, floats)));
  }

  /** Visits each row that is there from the first step to the last, once. */
  Sweep sweep(Visitor visitor) {
    return new Sweep() {
      private long position;

      @Override
      public boolean step() {
        if (released) {
          return false;
        }
        Entries entries = stepFrom(position);
        for (int i = 0; i < entries.count(); i++) {
          visitor.visit(entries.keys()[i], entries.rows()[i]);
        }
        index.shrinkAt(position);
        position = entries.next();
        return position != 0;
      }
    };
  }

  /** True if an eighth of the memory could be given back. */
  boolean wantsCompaction() {
    return pages.bytesFor(size) < pages.bytes() - pages.bytes() / 8;
  }

  /** Moves the last rows into the gaps, and gives the emptied pages back to the budget. */
  Sweep compaction() {
    Sweep moves = sweep(this::moveDown);
    return () -> {
      boolean more = capture == null && moves.step(); // a capture knows rows by their numbers
      if (!more && capture == null && !released) {
        pages.trimTo(end);
      }
      return more;
    };
  }

  /** Has {@code remover} take the coldest rows, until an eighth of the memory can be given back. */
  Sweep yielding(Visitor remover) {
    int target = pages.smallerCapacity();
    Sweep moves = dependents == null ? compaction() : compaction().then(dependents.compaction());
    Sweep evictions =
        () -> {
          boolean evicted = !released && size > target && evictColdest(Long.MAX_VALUE, remover);
          maxSize = Math.max(target, size);
          return evicted;
        };
    return evictions
        .then(moves)
        .then(
            () -> {
              maxSize = Integer.MAX_VALUE;
              return false;
            });
  }

  /** Takes the rows as they are now for what the next delta builds on. */
  void startHistory() {
    forgetHistory();
    history = new RowHistory(live, budget.removals());
  }

  @Nullable RowHistory history() {
    return history;
  }

  BitSet copyOfLive() {
    return (BitSet) live.clone();
  }

  void setCapture(@Nullable RowCapture running) {
    capture = running;
  }

  void setNotes(@Nullable RowNotes kept) {
    notes = kept;
  }

  /** Gives all memory back. Only a capture that is under way may go on reading. */
  void release() {
    released = true;
    notes = null;
    forgetHistory();
    pages.release();
  }

  private void moveDown(long key, int row) {
    if (row >= size) {
      int gap = live.nextClearBit(firstFree);
      pages.copy(row, gap);
      index.moveDown(key, row, gap);
      live.set(gap);
      served.set(gap, served.get(row));
      firstFree = gap + 1;
      if (history != null) {
        history.move(row, gap);
      }
      if (notes != null && (notes.wantsMoves || notes.rowCount > 0)) {
        notes.changed(gap);
      }
      free(row);
    }
  }

  private void free(int row) {
    live.clear(row);
    end = live.length();
    served.clear(row);
    firstFree = Math.min(firstFree, row);
  }

  private void forgetHistory() {
    if (history != null) {
      history.release();
      history = null;
    }
  }
}
