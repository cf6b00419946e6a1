package io.ps4j.table.internal;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;

/** Maps any 64-bit key to a row number, with no object for each entry. Not thread-safe. */
public final class KeyIndex {
  /*
   * Extendible hashing: the top bits of a key's hash choose a segment. A young segment grows
   * by doubling. One of full size splits in place, so a large index never copies more than a
   * segment at a time, and leaves no garbage behind, which would stay in the server's memory.
   *
   * Segments are large, since each one costs a batch two more cache misses. A split halves the
   * load, so if the indexes of all shards split at once, an entry would cost from 14 to 28 bytes by
   * turns. Each index therefore has a full size of its own, and the average stays near 20.
   */

  /** What {@link #find} returns for a key that has no row. */
  public static final int ABSENT = -1;

  private static final int SMALLEST_FULL_CAPACITY = 8192;
  private static final int MIN_CAPACITY = 8;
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

  private final int fullCapacity = nextFullCapacity();
  private IndexSegment[] directory = {new IndexSegment(MIN_CAPACITY, 0)};
  private final int[] prefixes = new int[128];
  private int depth;
  private long slotCount = MIN_CAPACITY;

  /** Keeps the loads of {@link #findAll} from being optimised away. */
  @SuppressWarnings("unused")
  private int touched;

  /** An index that has nearly all the segments that this many keys will need. */
  static KeyIndex withRoomFor(int keys) {
    KeyIndex index = new KeyIndex();
    int bits = 0;
    while (keys >> bits > IndexSegment.maxSize(index.fullCapacity) && bits < MAX_DEPTH) {
      bits++;
    }
    int capacity = bits > 0 ? index.fullCapacity : index.capacityAbove(keys * 20 / 17);
    index.deepenTo(bits);
    index.slotCount = 0;
    for (int prefix = 0; prefix < 1 << bits; prefix++) {
      index.install(new IndexSegment(capacity, bits), prefix);
    }
    return index;
  }

  /** The key's row number, or {@link #ABSENT}. */
  public int find(long key) {
    long hash = hash(key);
    return segmentOf(hash).find(key, hash);
  }

  /** Sets {@code rows[i]} to {@code find(keys[i])} for each i in the range. */
  public void findAll(long[] keys, int from, int to, int[] rows) {
    // Probing branches on what it loads, so it would wait for each miss in turn. The loads are
    // made first, in a loop so short that the processor has many of them under way at once.
    for (int start = from; start < to; start += prefixes.length) {
      int count = Math.min(prefixes.length, to - start);
      for (int i = 0; i < count; i++) {
        long hash = hash(keys[start + i]);
        prefixes[i] = prefix(hash, depth);
        rows[start + i] = directory[prefixes[i]].home(hash);
      }
      int sum = 0;
      for (int i = 0; i < count; i++) {
        sum += directory[prefixes[i]].touch(rows[start + i]);
      }
      touched = sum;
      for (int i = 0; i < count; i++) {
        rows[start + i] = directory[prefixes[i]].findFrom(rows[start + i], keys[start + i]);
      }
    }
  }

  /** Adds a key that is absent. If memory runs out, the index has the entries that it had. */
  public void add(long key, int row) {
    long hash = hash(key);
    while (segmentOf(hash).isFull()) {
      makeRoom(segmentOf(hash), hash);
    }
    segmentOf(hash).add(key, hash, row);
  }

  /** Gives a key that is present another row number. */
  void move(long key, int row) {
    long hash = hash(key);
    segmentOf(hash).move(key, hash, row);
  }

  /** Removes a key that is present. */
  public void remove(long key) {
    long hash = hash(key);
    segmentOf(hash).remove(key, hash);
  }

  /**
   * At most {@code max} entries from a position on, which starts at 0. A position is a hash, so a
   * walk meets each key that stays in the index exactly once, however the index changes meanwhile.
   */
  Entries entriesFrom(long position, int max) {
    IndexSegment segment = segmentOf(position);
    Entries some = segment.entriesBetween(position, position | (-1L >>> segment.depth));
    while (some.count > max) {
      // Hashes are even, so this share of the span is likely to hold a little under max.
      long halfSpan = (some.next - 1 - position) >>> 1;
      long span = (long) (halfSpan * (0.9 * max / some.count)) << 1;
      some = segment.entriesBetween(position, position + span);
    }
    return some;
  }

  /** Frees the slots that removals have left unused around this position. */
  void shrinkAt(long position) {
    IndexSegment segment = segmentOf(position);
    int fitting = segment.size * 3 / 2 + MIN_CAPACITY;
    if (fitting < segment.capacity * 0.75) {
      resize(segment, position, fitting);
    }
  }

  public long bytes() {
    return slotCount * IndexSegment.SLOT_BYTES;
  }

  /** Offset from the hash that routes mixed keys, whose low bits are alike within a shard. */
  static long hash(long key) {
    return Hashing.mix(key + Hashing.GOLDEN_GAMMA);
  }

  private IndexSegment segmentOf(long hash) {
    return directory[prefix(hash, depth)];
  }

  private static int prefix(long hash, int bits) {
    return (int) (hash >>> 1 >>> (63 - bits));
  }

  private void makeRoom(IndexSegment full, long hash) {
    if (full.depth == MAX_DEPTH) {
      resize(full, hash, 2 * full.capacity);
    } else if (full.capacity < fullCapacity) {
      resize(full, hash, capacityAbove(full.capacity * 5 / 4));
    } else {
      split(full, hash);
    }
  }

  /** The full size, halved as often as leaves more than this many slots. */
  private int capacityAbove(int slots) {
    int capacity = fullCapacity;
    while (capacity / 2 > Math.max(MIN_CAPACITY, slots)) {
      capacity /= 2;
    }
    return capacity;
  }

  /** Any run of these is spread evenly over a factor of two. */
  private static int nextFullCapacity() {
    double share = ((INDEXES_MADE.getAndIncrement() * Hashing.GOLDEN_GAMMA) >>> 11) * 0x1p-53;
    return (int) (SMALLEST_FULL_CAPACITY * Math.pow(2, share));
  }

  private void resize(IndexSegment segment, long hash, int capacity) {
    Entries entries = allOf(segment, hash);
    install(new IndexSegment(capacity, segment.depth), prefix(hash, segment.depth));
    slotCount -= segment.capacity;
    addAgain(entries);
  }

  private void split(IndexSegment low, long hash) {
    Entries entries = allOf(low, hash);
    IndexSegment high = new IndexSegment(low.capacity, low.depth + 1);
    deepenTo(high.depth);
    install(high, 2 * prefix(hash, low.depth) + 1);
    low.depth++;
    low.clear();
    addAgain(entries);
  }

  private static Entries allOf(IndexSegment segment, long hash) {
    long rest = -1L >>> segment.depth;
    return segment.entriesBetween(hash & ~rest, hash | rest);
  }

  private void addAgain(Entries entries) {
    for (int i = 0; i < entries.count; i++) {
      long hash = hash(entries.keys[i]);
      segmentOf(hash).add(entries.keys[i], hash, entries.rows[i]);
    }
  }

  private void deepenTo(int bits) {
    if (bits > depth) {
      IndexSegment[] shallow = directory;
      int added = bits - depth;
      IndexSegment[] deep = new IndexSegment[1 << bits];
      Arrays.setAll(deep, i -> shallow[i >> added]);
      directory = deep;
      depth = bits;
    }
  }

  private void install(IndexSegment segment, int prefix) {
    int spareBits = depth - segment.depth;
    Arrays.fill(directory, prefix << spareBits, (prefix + 1) << spareBits, segment);
    slotCount += segment.capacity;
  }
}
