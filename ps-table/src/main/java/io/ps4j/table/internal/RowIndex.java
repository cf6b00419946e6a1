package io.ps4j.table.internal;

import static io.ps4j.table.internal.KeyIndex.hash;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntToLongFunction;

/**
 * Finds a row by its key. It holds no keys, and asks the rows for theirs. Not thread-safe, but for
 * the passes that guess.
 */
final class RowIndex {
  /*
   * Extendible hashing: the top bits of a key's hash choose a segment of Buckets. A young segment
   * grows by doubling. One of full size splits in place, so a large index never copies more than a
   * segment at a time, and leaves no garbage behind, which would stay in the server's memory.
   *
   * A split halves the load, so if the indexes of all shards split at once, an entry would cost
   * from 4.6 to 9.1 bytes by turns. Each index therefore has a full size of its own, and the average
   * stays near 6.6.
   */

  private static final int SMALLEST_FULL_BUCKETS = 1024;
  private static final AtomicLong INDEXES_MADE = new AtomicLong();

  /** Keys picked to share a hash prefix make one segment grow, not the directory. */
  private static final int MAX_DEPTH = 18;

  /**
   * Some entries, in no order.
   *
   * @param next the position after them, or 0 at the end of the index
   */
  @SuppressWarnings("ArrayRecordComponent")
  record Entries(long[] keys, int[] rows, int count, long next) {}

  private final IntToLongFunction keyOfRow;
  private final int fullBuckets = nextFullBuckets();

  /** Volatile, so that a reader without the lock finds no empty place in a new one. */
  private volatile byte[][] directory = {Buckets.create(1, 0)};

  private boolean hasWideRows;

  /** Keeps the loads from being optimised away. */
  @SuppressWarnings("unused")
  private long touched;

  RowIndex(IntToLongFunction keyOfRow) {
    this.keyOfRow = keyOfRow;
  }

  /** Gives an empty index nearly all the segments that this many keys will need. */
  void expect(int keys) {
    int bits = 0;
    while (keys >> bits > Buckets.maxSize(fullBuckets) && bits < MAX_DEPTH) {
      bits++;
    }
    if (1 << bits < directory.length) {
      return;
    }
    int buckets = bits > 0 ? fullBuckets : bucketsAbove(keys / Buckets.maxSize(1));
    byte[][] segments = new byte[1 << bits][];
    for (int prefix = 0; prefix < segments.length; prefix++) {
      segments[prefix] = Buckets.create(buckets, bits);
    }
    directory = segments;
  }

  /** The key's row number, or ABSENT. */
  int find(long key) {
    long hash = hash(key);
    return Buckets.find(segmentOf(directory, hash), key, hash, keyOfRow);
  }

  /** Works out the segment and the bucket of each hash of the batch. */
  void locate(RowBatch batch, int from, int to) {
    byte[][] segments = directory;
    long[] hashes = batch.hashes;
    int[] places = batch.pages;
    int[] homes = batch.offsets;
    for (int i = from; i < to; i++) {
      int place = placeOf(segments, hashes[i]);
      places[i] = place;
      homes[i] = Buckets.narrowHome(segments[place], hashes[i]);
    }
  }

  /** Reads the tags of the located buckets, which is where the cache misses. */
  void readTags(RowBatch batch, int from, int to) {
    byte[][] segments = directory; // it never shrinks
    int[] places = batch.pages;
    int[] homes = batch.offsets;
    long[] tags = batch.tags;
    for (int i = from; i < to; i++) {
      tags[i] = Buckets.tagsAt(segments[places[i]], homes[i]);
    }
  }

  /** Replaces the tags by marks for those that fit each key. */
  static void match(RowBatch batch, int from, int to) {
    long[] hashes = batch.hashes;
    long[] tags = batch.tags;
    for (int i = from; i < to; i++) {
      tags[i] = Buckets.match(tags[i], hashes[i]);
    }
  }

  /** Gives each key the row that its bucket suggests, or a negative number. */
  void guess(RowBatch batch, int from, int to) {
    byte[][] segments = directory;
    long[] matches = batch.tags;
    int[] places = batch.pages;
    int[] homes = batch.offsets;
    int[] rows = batch.rows;
    for (int i = from; i < to; i++) {
      rows[i] = Buckets.rowAt(segments[places[i]], homes[i], matches[i]);
    }
  }

  /** Looks further for the few keys whose bucket may have overflowed. */
  void guessAgain(RowBatch batch, int from, int to) {
    byte[][] segments = directory;
    int[] rows = batch.rows;
    for (int i = from; i < to; i++) {
      if (!hasWideRows) {
        while (i < to && rows[i] >= 0) { // a loop of its own compiles to far less
          i++;
        }
      }
      if (i < to) {
        rows[i] = Buckets.guess(segmentOf(segments, batch.hashes[i]), batch.hashes[i]);
      }
    }
  }

  /** Adds a key that is absent. If memory runs out, the index has the entries that it had. */
  void add(long key, int row) {
    long hash = hash(key);
    byte[] segment = segmentOf(directory, hash);
    while (Buckets.isFull(segment) || !Buckets.canHold(segment, row)) {
      makeRoom(segment, hash);
      segment = segmentOf(directory, hash);
    }
    Buckets.add(segment, hash, row);
  }

  /**
   * Adds keys [from, to) as the rows from {@code firstRow} on, and returns how many. It stops at
   * one that is present, or that needs the index to grow.
   */
  int addNew(long[] keys, int from, int to, int firstRow) {
    byte[][] segments = directory;
    touched = touch(segments, keys, from, to);
    int i = from;
    for (; i < to; i++) {
      long hash = hash(keys[i]);
      byte[] segment = segmentOf(segments, hash);
      int row = firstRow + i - from;
      if (!Buckets.addIfAbsent(segment, keys[i], hash, row, keyOfRow)) {
        break;
      }
    }
    return i - from;
  }

  /** Gives a key that is present a lower row number. */
  void moveDown(long key, int row, int lowerRow) {
    long hash = hash(key);
    Buckets.replace(segmentOf(directory, hash), hash, row, lowerRow);
  }

  /** Removes a key that is present. */
  void remove(long key, int row) {
    long hash = hash(key);
    Buckets.remove(segmentOf(directory, hash), hash, row, keyOfRow);
  }

  /**
   * At most {@code max} entries from a position on, which starts at 0. A position is a hash, so a
   * walk meets each key that stays in the index exactly once, however the index changes meanwhile.
   */
  Entries entriesFrom(long position, int max) {
    Entries some = allOf(segmentOf(directory, position), position);
    some = keepBetween(some, position, some.next - 1);
    for (Entries rest = some; some.count > max; ) {
      // Hashes are spread evenly, so this share of the span is likely to hold a little under max.
      long halfSpan = (rest.next - 1 - position) >>> 1;
      long span = (long) (halfSpan * (0.9 * max / rest.count)) << 1;
      some = keepBetween(rest, position, position + span);
      rest = some;
    }
    return some;
  }

  /** Frees the slots that removals have left unused around this position. */
  void shrinkAt(long position) {
    byte[] segment = segmentOf(directory, position);
    int fitting = Buckets.size(segment) * 3 / 2 / Buckets.SLOTS + 1;
    if (fitting < Buckets.count(segment) * 0.75) {
      resize(segment, position, fitting);
    }
  }

  long bytes() {
    return Arrays.stream(directory).distinct().mapToLong(one -> one.length).sum();
  }

  /**
   * A load's stream of rows keeps pushing the buckets out of the cache. Here the misses overlap.
   */
  private static long touch(byte[][] segments, long[] keys, int from, int to) {
    long sum = 0;
    for (int i = from; i < to; i++) {
      long hash = hash(keys[i]);
      byte[] segment = segmentOf(segments, hash);
      sum += Buckets.tagsAt(segment, Buckets.narrowHome(segment, hash));
    }
    return sum;
  }

  private static byte[] segmentOf(byte[][] segments, long hash) {
    return segments[placeOf(segments, hash)];
  }

  private static int placeOf(byte[][] segments, long hash) {
    return (int) (((hash >>> 32) * segments.length) >>> 32);
  }

  private static int prefix(long hash, int bits) {
    return (int) (hash >>> 1 >>> (63 - bits));
  }

  private void makeRoom(byte[] segment, long hash) {
    int buckets = Buckets.count(segment);
    if (!Buckets.isFull(segment)) {
      install(Buckets.widened(segment), hash);
      hasWideRows = true;
    } else if (Buckets.depth(segment) == MAX_DEPTH) {
      resize(segment, hash, 2 * buckets);
    } else if (buckets < fullBuckets) {
      resize(segment, hash, bucketsAbove(buckets * 5 / 4));
    } else {
      split(segment, hash);
    }
  }

  /** The full size, halved as often as leaves more than this many buckets. */
  private int bucketsAbove(int least) {
    int buckets = fullBuckets;
    while (buckets / 2 > least) {
      buckets /= 2;
    }
    return buckets;
  }

  /** Any run of these is spread evenly over a factor of two. */
  private static int nextFullBuckets() {
    double share = ((INDEXES_MADE.getAndIncrement() * Hashing.GOLDEN_GAMMA) >>> 11) * 0x1p-53;
    return (int) (SMALLEST_FULL_BUCKETS * Math.pow(2, share));
  }

  private void resize(byte[] segment, long hash, int buckets) {
    Entries entries = allOf(segment, hash);
    install(Buckets.emptyLike(segment, buckets, Buckets.depth(segment)), hash);
    addAgain(entries);
  }

  private void split(byte[] low, long hash) {
    Entries entries = allOf(low, hash);
    int depth = Buckets.depth(low) + 1;
    byte[] high = Buckets.emptyLike(low, Buckets.count(low), depth);
    byte[][] shallow = directory;
    if (shallow.length < 1 << depth) {
      byte[][] deep = new byte[1 << depth][];
      Arrays.setAll(deep, i -> shallow[i >> 1]);
      directory = deep;
    }
    install(high, hash | (1L << (64 - depth)));
    Buckets.clear(low, depth);
    addAgain(entries);
  }

  private Entries allOf(byte[] segment, long hash) {
    int[] rows = Buckets.rows(segment);
    long[] keys = new long[rows.length];
    for (int i = 0; i < rows.length; i++) {
      keys[i] = keyOfRow.applyAsLong(rows[i]);
    }
    return new Entries(keys, rows, rows.length, (hash | (-1L >>> Buckets.depth(segment))) + 1);
  }

  /** Keeps, in place, those whose hashes lie from first to last, unsigned and inclusive. */
  private static Entries keepBetween(Entries entries, long first, long last) {
    int count = 0;
    for (int i = 0; i < entries.count; i++) {
      if (Long.compareUnsigned(hash(entries.keys[i]) - first, last - first) <= 0) {
        entries.keys[count] = entries.keys[i];
        entries.rows[count++] = entries.rows[i];
      }
    }
    return new Entries(entries.keys, entries.rows, count, last + 1);
  }

  private void addAgain(Entries entries) {
    byte[][] segments = directory;
    for (int i = 0; i < entries.count; i++) {
      long hash = hash(entries.keys[i]);
      Buckets.add(segmentOf(segments, hash), hash, entries.rows[i]);
    }
  }

  /** Makes it the segment of this hash, and of all that share its prefix. */
  private void install(byte[] segment, long hash) {
    byte[][] segments = directory;
    int places = segments.length >> Buckets.depth(segment);
    int first = prefix(hash, Buckets.depth(segment)) * places;
    Arrays.fill(segments, first, first + places, segment);
  }
}
