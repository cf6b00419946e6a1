package io.ps4j.table.internal;

import static io.ps4j.table.internal.KeyIndex.ABSENT;

import io.ps4j.table.SparseSpec;
import io.ps4j.table.WhenFull;
import io.ps4j.table.internal.RowIndex.Entries;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One shard's rows of a sparse table. Batch methods work on keys [from, to) of a batch. */
public final class SparseStore extends Store {
  /*
   * The work goes in passes over many keys, so that their cache misses overlap: Lookahead guesses
   * and fetches the rows, the guesses are confirmed, and then the rows are used.
   *
   * Every row of a batch is found or made before any is changed. They all get the batch's time
   * first, which is what keeps eviction away from them.
   */

  /** What a change returns when it has left no key out. */
  public static final long[] NO_KEYS = new long[0];

  private static final int BLOCK_KEYS = Lookahead.WINDOW_KEYS;

  /** Marks a key of a batch for which there was no memory. */
  private static final int REFUSED = -2;

  /** Some rows of a scan, and the position after them, which is 0 at the shard's end. */
  public record Page(int count, long next) {}

  private enum Write {
    PUSH,
    SET,
    SET_WITH_STATE
  }

  private final SparseSpec spec;
  private final MemoryBudget budget;
  private AgeClock clock;
  private final int pullDim;
  private final int pushDim;
  private final long lifeMicros;
  private SparseContents contents;
  private long lastMicros;
  private @Nullable SparseJournal journal;

  /** The age that the current batch gives to its rows. */
  private long now;

  public SparseStore(SparseSpec spec, MemoryBudget budget, AgeClock clock) {
    super(spec, budget);
    this.spec = spec;
    this.budget = budget;
    this.clock = clock;
    pullDim = spec.pullDim();
    pushDim = spec.pushDim();
    lifeMicros = spec.expireAfter().map(life -> life.toMillis() * 1000).orElse(0L);
    contents = new SparseContents(spec, budget);
  }

  /** Reads weights into the batch, and makes the missing rows that are admitted and fit. */
  public void pull(RowBatch batch, int from, int to) {
    boolean all = findForUse(batch, from, to, pullDim);
    if (!all && spec.ctr().isEmpty()) {
      for (int i = from; i < to; i++) {
        if (batch.rows[i] == ABSENT) {
          batch.rows[i] = admit(batch.keys[i], batch.sightings[batch.places[i]]);
        }
      }
    }
    read(batch, from, to, all);
  }

  /** Reads weights into the batch, and changes nothing. */
  public void lookup(RowBatch batch, int from, int to) {
    boolean all = find(batch, from, to, pullDim);
    if (lifeMicros > 0) {
      long oldest = oldestAlive();
      for (int i = from; i < to; i++) {
        if (batch.rows[i] != ABSENT && contents.rows.pages.age(batch.rows[i]) < oldest) {
          batch.rows[i] = ABSENT;
          all = false;
        }
      }
    }
    read(batch, from, to, all);
  }

  /**
   * Steps each key's row by its gradients in the batch. A repeated key takes several steps. Like
   * the setters, returns the keys for which there was no memory.
   */
  public long[] push(RowBatch batch, int from, int to) {
    return write(Write.PUSH, pushDim, batch, from, to);
  }

  /** Overwrites weights with the batch's values, and keeps optimizer state. */
  public long[] set(RowBatch batch, int from, int to) {
    return write(Write.SET, pullDim, batch, from, to);
  }

  /** Overwrites rows and their state, which must be {@link RowWidths#firstUnsound sound}. */
  public long[] setWithState(RowBatch batch, int from, int to) {
    return write(Write.SET_WITH_STATE, contents.format.floatsWithState(), batch, from, to);
  }

  /** Removes the keys' rows and their counts of sightings. */
  public long[] remove(RowBatch batch, int from, int to) {
    for (int i = from; i < to; i++) {
      contents.remove(RowBlock.Plane.ROWS, batch.keys[i]);
      contents.remove(RowBlock.Plane.SIGHTINGS, batch.keys[i]);
    }
    return NO_KEYS;
  }

  /** Puts at most {@code maxRows} rows from a position on, which starts at 0, into the batch. */
  public Page scan(long position, int maxRows, boolean withState, RowBatch into) {
    Rows rows = contents.rows;
    RowFormat format = contents.format;
    int width = withState ? format.floatsWithState() : pullDim;
    long oldest = lifeMicros > 0 ? oldestAlive() : 0;
    long next = position;
    int count = 0;
    do {
      Entries entries = rows.entriesFrom(next, maxRows - count);
      for (int i = 0; i < entries.count(); i++) {
        long key = entries.keys()[i];
        int row = entries.rows()[i];
        if (lifeMicros == 0 || rows.pages.age(row) >= oldest) {
          float[] page = rows.pages.page(row);
          if (withState) {
            format.readWithState(key, page, rows.pages.offset(row), into.values, count * width);
          } else {
            format.read(key, page, rows.pages.offset(row), into.values, count * width);
          }
          into.keys[count++] = key;
        }
      }
      next = entries.next();
    } while (next != 0 && count < maxRows);
    return new Page(count, next);
  }

  /** The rows themselves, for loading and upkeep. {@link #clear()} replaces them. */
  public SparseContents contents() {
    return contents;
  }

  /** For when a load has given its table another time. */
  public void useClock(AgeClock other) {
    clock = other;
  }

  /** Removes what has expired. */
  public List<Sweep> expiry() {
    return lifeMicros == 0 ? List.of() : contents.removalOfOlder(oldestAlive());
  }

  @Override
  void applyLearningRate(float rate) {
    contents.format.setLearningRate(rate);
  }

  @Override
  void clearContents() {
    contents.release();
    contents = new SparseContents(spec, budget);
    lastMicros = 0;
    if (learningRate() != specRate(spec)) {
      applyLearningRate(learningRate());
    }
    if (journal != null) {
      journal.noteClear();
      attachJournal();
    }
  }

  @Override
  public void release() {
    journal = null;
    clear();
  }

  @Override
  public long rows() {
    return contents.rows.size();
  }

  @Override
  public long bytes() {
    return contents.bytes();
  }

  @Override
  List<Capture> captureContents(Capture.Kind kind, Capture.Sink sink) {
    return contents.capture(kind, sink);
  }

  @Override
  void markContentsSaved() {
    contents.planes.forEach(Rows::startHistory);
  }

  @Override
  public boolean knowsChanges() {
    return contents.planes.stream().allMatch(plane -> plane.history() != null);
  }

  @Override
  boolean contentsAreUnchanged() {
    return contents.planes.stream()
        .map(Rows::history)
        .allMatch(history -> history != null && history.isEmpty());
  }

  @Override
  public void keepJournal(Journal.@Nullable Keeper keeper) {
    journal = keeper == null ? null : new SparseJournal(this, keeper);
    attachJournal();
  }

  @Override
  public @Nullable Journal journal() {
    return journal;
  }

  @Override
  void replayEntries(ByteBuffer written) {
    SparseJournal.replay(this, written);
  }

  @Override
  boolean replaySteps(ByteBuffer written) {
    return Steps.replay(written, contents, pushDim);
  }

  @Override
  long digestOfContents() {
    return SparseJournal.digest(contents);
  }

  /** No row was used later than this. */
  long micros() {
    return Math.max(lastMicros, clock.micros());
  }

  void catchUpWith(long micros) {
    lastMicros = Math.max(lastMicros, micros);
    clock.advanceTo(micros);
  }

  private void attachJournal() {
    for (int plane = 0; plane < contents.planes.size(); plane++) {
      contents.planes.get(plane).setNotes(journal == null ? null : journal.notesOf(plane));
    }
  }

  private long[] write(Write kind, int width, RowBatch batch, int from, int to) {
    Rows rows = contents.rows;
    boolean refused = false;
    boolean allFound = findForUse(batch, from, to, rows.floats);
    if (!allFound) {
      for (int i = from; i < to; i++) {
        if (batch.rows[i] == ABSENT) {
          batch.rows[i] = kind == Write.PUSH ? admit(batch.keys[i], 0) : obtain(batch.keys[i]);
          refused |= batch.rows[i] == REFUSED;
        }
      }
      rows.pages.locate(batch, from, to);
      rows.pages.resolve(batch, from, to);
    }
    Updater updater = kind == Write.PUSH ? contents.format.plainUpdater() : null;
    // Otherwise the rows are no longer than their gradients, or have to be sent anyway.
    boolean bySteps = allFound && updater != null && updater.slots() > 0 && !rows.pages.hasAges();
    for (int start = from; start < to; start += BLOCK_KEYS) {
      int end = Math.min(to, start + BLOCK_KEYS);
      if (to - from > 4 * BLOCK_KEYS) {
        batch.lookahead.fetchAgain(rows, batch, start, end);
      }
      if (bySteps && journal != null) {
        rows.willChangeUnnoted(batch.keys, batch.rows, start, end);
        journal.keeper.writeNow(new Steps(batch, start, end, width)::write);
      } else {
        rows.willChange(batch.keys, batch.rows, start, end);
      }
      if (updater != null) {
        updater.stepAll(rows.pages.all(), width, batch, start, end);
      } else {
        refused |= !writeEach(kind, width, batch, start, end);
      }
    }
    return refused ? batch.keysMarked(REFUSED, from, to) : NO_KEYS;
  }

  /** False if it has had to refuse a key. */
  private boolean writeEach(Write kind, int width, RowBatch batch, int from, int to) {
    RowPages pages = contents.rows.pages;
    RowFormat format = contents.format;
    boolean all = true;
    for (int i = from; i < to; i++) {
      int row = batch.rows[i];
      if (row >= 0) {
        long key = batch.keys[i];
        float[] page = pages.page(row);
        int at = pages.offset(row);
        int place = batch.places[i] * width;
        boolean done =
            switch (kind) {
              case PUSH -> format.push(key, page, at, batch.values, place);
              case SET -> format.set(key, page, at, batch.values, place);
              case SET_WITH_STATE -> format.setWithState(key, page, at, batch.values, place);
            };
        if (!done) {
          batch.rows[i] = REFUSED;
          all = false;
        }
      }
    }
    return all;
  }

  /** Finds the rows, of which this many floats will be used. True if every key has one. */
  private boolean find(RowBatch batch, int from, int to, int floats) {
    Rows rows = contents.rows;
    boolean all = true;
    for (int start = from; start < to; start += BLOCK_KEYS) {
      int end = Math.min(to, start + BLOCK_KEYS);
      batch.lookahead.fetch(rows, batch, start, end, Math.min(floats, rows.floats));
      all &= rows.confirm(batch, start, end);
    }
    return all;
  }

  /** Also removes the rows that have expired, and makes the others young. */
  private boolean findForUse(RowBatch batch, int from, int to, int floats) {
    Rows rows = contents.rows;
    boolean all = find(batch, from, to, floats);
    if (rows.pages.hasAges() || contents.sightings != null) {
      clock.resume();
      lastMicros = Math.max(lastMicros + 1, clock.micros());
      now = Ages.usedAt(lastMicros);
    }
    if (rows.pages.hasAges()) {
      long oldest = lifeMicros > 0 ? oldestAlive() : Long.MIN_VALUE;
      for (int i = from; i < to; i++) {
        int row = batch.rows[i];
        if (row == ABSENT || !rows.isLive(row)) { // an earlier repeat of the key may have expired
          batch.rows[i] = ABSENT;
        } else if (rows.pages.age(row) < oldest) {
          contents.removeRow(batch.keys[i], row);
          all = false;
          batch.rows[i] = ABSENT;
        } else {
          rows.willChange(batch.keys[i], row);
          rows.pages.setAge(row, now);
        }
      }
    }
    return all;
  }

  /** The row of a key that had none, or ABSENT if it is not admitted yet, or REFUSED. */
  private int admit(long key, int seen) {
    Sightings sightings = contents.sightings;
    if (sightings == null) {
      return obtain(key);
    }
    boolean admitted = contents.rows.find(key) != ABSENT || sightings.admits(key, seen);
    int row = admitted ? obtain(key) : ABSENT;
    if (row < 0 && seen > 0) {
      sightings.add(key, seen, now);
    }
    return row;
  }

  private int obtain(long key) {
    Rows rows = contents.rows;
    int row = rows.find(key); // an earlier repeat of the key may have made it
    if (row != ABSENT) {
      return row;
    }
    row =
        spec.whenFull() == WhenFull.EVICT
            ? rows.addEvicting(key, now, contents::evictRow)
            : rows.add(key, Claim.ORDINARY);
    if (row == ABSENT) {
      return REFUSED;
    }
    contents.format.create(key, rows.pages.page(row), rows.pages.offset(row));
    if (rows.pages.hasAges()) {
      rows.pages.setAge(row, now);
    }
    contents.remove(RowBlock.Plane.SIGHTINGS, key);
    return row;
  }

  private void read(RowBatch batch, int from, int to, boolean allWereFound) {
    if (allWereFound && contents.format.plainUpdater() != null) {
      Kernels.best().gather(contents.rows.pages.all(), pullDim, batch, from, to);
    } else {
      readEach(batch, from, to);
    }
  }

  private void readEach(RowBatch batch, int from, int to) {
    RowPages pages = contents.rows.pages;
    RowFormat format = contents.format;
    for (int i = from; i < to; i++) {
      int row = batch.rows[i];
      int at = batch.places[i] * pullDim;
      if (row < 0) {
        format.readAbsent(batch.keys[i], batch.values, at);
      } else {
        format.read(batch.keys[i], pages.page(row), pages.offset(row), batch.values, at);
      }
    }
  }

  private long oldestAlive() {
    return Ages.usedAt(clock.micros() - lifeMicros);
  }
}
