package io.ps4j.table.internal;

import io.ps4j.table.internal.KeyIndex.Entries;
import java.util.Arrays;

/** The entries of a {@link KeyIndex} whose hashes share a prefix, in an open-addressing table. */
final class IndexSegment {
  /*
   * The low bits of a key's hash choose a slot, from which probing is linear. A slot is three ints:
   * the key's halves and its row number plus one. Zero in the third marks a free slot, so no key is
   * a sentinel, and a hit costs one cache line.
   */

  static final int SLOT_BYTES = 12;
  private static final int SLOT_INTS = 3;
  private static final int TOUCHED_INTS = 10;

  final int capacity;
  private final int[] slots;

  /** The number of leading hash bits that all keys here share. */
  int depth;

  int size;

  IndexSegment(int capacity, int depth) {
    this.capacity = capacity;
    this.slots = new int[capacity * SLOT_INTS];
    this.depth = depth;
  }

  static int maxSize(int capacity) {
    return (int) (capacity * 17L / 20);
  }

  boolean isFull() {
    return size >= maxSize(capacity);
  }

  /** Loads into the cache the slots that a probe from this one is likely to need. */
  int touch(int at) {
    return slots[at] + slots[Math.min(at + TOUCHED_INTS, slots.length - 1)];
  }

  int find(long key, long hash) {
    return findFrom(home(hash), key);
  }

  int findFrom(int home, long key) {
    return slots[slotOf(key, home) + 2] - 1;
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

  void move(long key, long hash, int row) {
    slots[slotOf(key, home(hash)) + 2] = row + 1;
  }

  /** Moves later entries back into the gap, so that probing needs no tombstones. */
  void remove(long key, long hash) {
    int gap = slotOf(key, home(hash));
    for (int at = next(gap); slots[at + 2] != 0; at = next(at)) {
      int home = home(KeyIndex.hash(keyAt(at)));
      boolean homeIsPastGap = gap < at ? home > gap && home <= at : home > gap || home <= at;
      if (!homeIsPastGap) {
        System.arraycopy(slots, at, slots, gap, SLOT_INTS);
        gap = at;
      }
    }
    slots[gap + 2] = 0;
    size--;
  }

  void clear() {
    Arrays.fill(slots, 0);
    size = 0;
  }

  /** The entries whose hashes lie from {@code first} to {@code last}, unsigned and inclusive. */
  Entries entriesBetween(long first, long last) {
    long[] keys = new long[size + 1];
    int[] rows = new int[size + 1];
    boolean whole = last - first == -1L >>> depth;
    int count = 0;
    for (int at = 0; at < slots.length; at += SLOT_INTS) {
      keys[count] = keyAt(at);
      rows[count] = slots[at + 2] - 1;
      if (whole || Long.compareUnsigned(KeyIndex.hash(keys[count]) - first, last - first) <= 0) {
        count += -slots[at + 2] >>> 31; // 1 for a slot in use, with no branch to mispredict
      }
    }
    return new Entries(keys, rows, count, last + 1);
  }

  /** The key's slot, or else a free one. */
  private int slotOf(long key, int home) {
    int at = home;
    while (slots[at + 2] != 0 && keyAt(at) != key) {
      at = next(at);
    }
    return at;
  }

  int home(long hash) {
    return (int) (((hash & 0xffffffffL) * capacity) >>> 32) * SLOT_INTS;
  }

  private long keyAt(int at) {
    return (slots[at] & 0xffffffffL) | ((long) slots[at + 1] << 32);
  }

  private int next(int at) {
    return at + SLOT_INTS == slots.length ? 0 : at + SLOT_INTS;
  }
}
