package io.ps4j.table.internal;

import java.util.Arrays;

/** Maps any 64-bit key to a row number, with no object for each entry. Not thread-safe. */
public final class KeyIndex {
  /*
   * Extendible hashing over small open-addressing segments. The top bits of a key's hash choose a
   * segment, and the low bits a slot in it, from which probing is linear. A slot is three ints: the
   * key's halves and its row number plus one. Zero in the third marks a free slot, so no key is a
   * sentinel, and a hit costs one cache line.
   *
   * A segment grows by a quarter when it is 80% full, which keeps an entry between 15 and 19 bytes.
   * A large one splits in two instead, so no insertion moves more than SPLIT_SIZE entries.
   */

  /** What {@link #find} returns for a key that has no row. */
  public static final int ABSENT = -1;

  private static final int SLOT_INTS = 3;
  private static final int SPLIT_SIZE = 4096;

  /** Keys picked to share a hash prefix make one segment grow, not the directory. */
  private static final int MAX_DEPTH = 18;

  private Segment[] directory = {new Segment(0, 0)};
  private int depth;
  private long slotCount = directory[0].capacity;

  /** Keeps the loads of {@link #findAll} from being optimised away. */
  @SuppressWarnings("unused")
  private int touched;

  /** The key's row number, or {@link #ABSENT}. */
  public int find(long key) {
    long hash = hash(key);
    return segmentOf(hash).find(key, hash);
  }

  /** Sets {@code rows[i]} to {@code find(keys[i])} for each i in the range. */
  public void findAll(long[] keys, int from, int to, int[] rows) {
    // Probing branches on what it loads. This pass does not, so its cache misses overlap.
    int sum = 0;
    for (int i = from; i < to; i++) {
      long hash = hash(keys[i]);
      Segment segment = segmentOf(hash);
      sum += segment.slots[segment.home(hash) + 2];
    }
    touched = sum;
    for (int i = from; i < to; i++) {
      rows[i] = find(keys[i]);
    }
  }

  /** Adds a key that is absent. If memory runs out, the index is as it was. */
  public void add(long key, int row) {
    long hash = hash(key);
    Segment segment = segmentOf(hash);
    if (segment.isFull()) {
      makeRoom(segment, hash);
      segment = segmentOf(hash);
    }
    segment.add(key, hash, row);
  }

  public long bytes() {
    return slotCount * SLOT_INTS * Integer.BYTES;
  }

  /** Offset from the hash that routes mixed keys, whose low bits are alike within a shard. */
  private static long hash(long key) {
    return Hashing.mix(key + Hashing.GOLDEN_GAMMA);
  }

  private Segment segmentOf(long hash) {
    return directory[prefix(hash, depth)];
  }

  private static int prefix(long hash, int bits) {
    return (int) (hash >>> 1 >>> (63 - bits));
  }

  private void makeRoom(Segment full, long hash) {
    int prefix = prefix(hash, full.depth);
    if (full.size < SPLIT_SIZE || full.depth == MAX_DEPTH) {
      install(full.copyOf(prefix, full.depth), prefix);
    } else {
      Segment low = full.copyOf(2 * prefix, full.depth + 1);
      Segment high = full.copyOf(2 * prefix + 1, full.depth + 1);
      if (full.depth == depth) {
        doubleDirectory();
      }
      install(low, 2 * prefix);
      install(high, 2 * prefix + 1);
    }
    slotCount -= full.capacity;
  }

  private void doubleDirectory() {
    Segment[] halved = directory;
    Segment[] doubled = new Segment[2 * halved.length];
    Arrays.setAll(doubled, i -> halved[i / 2]);
    directory = doubled;
    depth++;
  }

  private void install(Segment segment, int prefix) {
    int spareBits = depth - segment.depth;
    Arrays.fill(directory, prefix << spareBits, (prefix + 1) << spareBits, segment);
    slotCount += segment.capacity;
  }

  private static final class Segment {
    final int[] slots;
    final int capacity;

    /** The number of leading hash bits that all keys here share. */
    final int depth;

    int size;

    Segment(int expectedSize, int depth) {
      this.capacity = (int) (expectedSize * 25L / 16) + 8;
      this.slots = new int[capacity * SLOT_INTS];
      this.depth = depth;
    }

    boolean isFull() {
      return size * 5L >= capacity * 4L;
    }

    int home(long hash) {
      return (int) (((hash & 0xffffffffL) * capacity) >>> 32) * SLOT_INTS;
    }

    int find(long key, long hash) {
      int at = home(hash);
      while (slots[at + 2] != 0 && keyAt(at) != key) {
        at = next(at);
      }
      return slots[at + 2] - 1;
    }

    void add(long key, long hash, int row) {
      int at = home(hash);
      while (slots[at + 2] != 0) {
        at = next(at);
      }
      slots[at] = (int) key;
      slots[at + 1] = (int) (key >>> 32);
      slots[at + 2] = row + 1;
      size++;
    }

    /** A roomier segment of the entries whose hashes start with these bits. */
    Segment copyOf(int prefix, int bits) {
      Segment copy = new Segment(bits == depth ? size : count(prefix, bits), bits);
      for (int at = 0; at < slots.length; at += SLOT_INTS) {
        long hash = hash(keyAt(at));
        if (slots[at + 2] != 0 && prefix(hash, bits) == prefix) {
          copy.add(keyAt(at), hash, slots[at + 2] - 1);
        }
      }
      return copy;
    }

    private int count(int prefix, int bits) {
      int count = 0;
      for (int at = 0; at < slots.length; at += SLOT_INTS) {
        if (slots[at + 2] != 0 && prefix(hash(keyAt(at)), bits) == prefix) {
          count++;
        }
      }
      return count;
    }

    private long keyAt(int at) {
      return (slots[at] & 0xffffffffL) | ((long) slots[at + 1] << 32);
    }

    private int next(int at) {
      return at + SLOT_INTS == slots.length ? 0 : at + SLOT_INTS;
    }
  }
}
