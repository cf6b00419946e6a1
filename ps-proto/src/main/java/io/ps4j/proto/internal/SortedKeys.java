package io.ps4j.proto.internal;

import java.util.Arrays;

/**
 * A batch of keys sorted by server, then shard, then unsigned value, with repeats grouped. Made to
 * be reused, and not thread-safe.
 *
 * <p>Distinct keys are numbered from 0. The occurrences of key k are numbered from {@code
 * firstOccurrence(k)} up to {@code firstOccurrence(k + 1)}, and keep the caller's order.
 */
public final class SortedKeys {
  /*
   * One counting pass on the shard and the leading bits of the key leaves spread keys nearly
   * sorted. A merge sort, linear on such input, finishes each shard and bounds the worst case.
   */

  private static final int INSERTION_SORT_KEYS = 32;
  private static final int MAX_BUCKETS = 1 << 18;

  private long[] keys = new long[0];
  private int[] places = new int[0];
  private int[] firstOccurrences = new int[1];
  private int[] firstKeyOfServer = new int[0];
  private int[] bucketEnds = new int[0];
  private int[] spareInts = new int[0];
  private long[] spareKeys = new long[0];

  /** Sorts the first {@code count} keys, and leaves the caller's array as it is. */
  public void sort(long[] given, int count, ShardMap map, boolean mixKeys) {
    reserve(count, map.servers().size());
    int bucketsPerShard = distribute(given, count, map, mixKeys);
    int from = 0;
    int distinct = 0;
    for (int rank = 0; rank < map.servers().size(); rank++) {
      firstKeyOfServer[rank] = distinct;
      for (int shard = map.firstPlace(rank); shard < map.firstPlace(rank + 1); shard++) {
        int to = bucketEnds[(shard + 1) * bucketsPerShard - 1];
        mergeSort(from, to);
        distinct = groupRepeats(from, to, distinct);
        from = to;
      }
    }
    firstKeyOfServer[map.servers().size()] = distinct;
    firstOccurrences[distinct] = count;
  }

  /** The distinct keys, by number. The array is this object's own, and may be longer. */
  public long[] keys() {
    return keys;
  }

  /** The number of the rank's first key. Its keys end where those of {@code rank + 1} start. */
  public int firstKeyOf(int rank) {
    return firstKeyOfServer[rank];
  }

  public int firstOccurrence(int key) {
    return firstOccurrences[key];
  }

  /** The index of the occurrence in the caller's array. */
  public int place(int occurrence) {
    return places[occurrence];
  }

  /** The most keys that fit without growing. */
  public int capacity() {
    return keys.length;
  }

  private void reserve(int count, int servers) {
    if (keys.length < count) {
      keys = new long[count];
      places = new int[count];
      firstOccurrences = new int[count + 1];
      spareInts = new int[count];
      spareKeys = new long[count / 2];
    }
    if (firstKeyOfServer.length <= servers) {
      firstKeyOfServer = new int[servers + 1];
    }
  }

  /** The counting pass. Returns the number of buckets in a shard. */
  private int distribute(long[] given, int count, ShardMap map, boolean mixKeys) {
    long differing = 0;
    for (int i = 0; i < count; i++) {
      differing |= given[i] ^ given[0];
    }
    int wanted = (int) Math.min(2L * count, MAX_BUCKETS) / map.shardCount();
    int bits = 31 - Integer.numberOfLeadingZeros(Math.max(1, wanted));
    int shift = Math.max(0, Long.SIZE - Long.numberOfLeadingZeros(differing) - bits);
    int mask = (1 << bits) - 1;
    int buckets = map.shardCount() << bits;
    if (bucketEnds.length < buckets) {
      bucketEnds = new int[buckets];
    }
    int[] cursors = bucketEnds;
    int[] bucketOf = spareInts;
    Arrays.fill(cursors, 0, buckets, 0);
    for (int i = 0; i < count; i++) {
      long key = given[i];
      int bucket =
          (map.placeByOwner(map.shardOf(key, mixKeys)) << bits) | ((int) (key >>> shift) & mask);
      bucketOf[i] = bucket;
      cursors[bucket]++;
    }
    int total = 0;
    for (int bucket = 0; bucket < buckets; bucket++) {
      int size = cursors[bucket];
      cursors[bucket] = total;
      total += size;
    }
    for (int i = 0; i < count; i++) {
      int at = cursors[bucketOf[i]]++;
      keys[at] = given[i];
      places[at] = i;
    }
    return 1 << bits;
  }

  private void mergeSort(int from, int to) {
    if (to - from <= INSERTION_SORT_KEYS) {
      insertionSort(from, to);
    } else {
      int middle = (from + to) >>> 1;
      mergeSort(from, middle);
      mergeSort(middle, to);
      merge(from, middle, to);
    }
  }

  private void insertionSort(int from, int to) {
    for (int i = from + 1; i < to; i++) {
      long key = keys[i];
      if (below(key, keys[i - 1])) {
        int place = places[i];
        int at = i;
        for (; at > from && below(key, keys[at - 1]); at--) {
          keys[at] = keys[at - 1];
          places[at] = places[at - 1];
        }
        keys[at] = key;
        places[at] = place;
      }
    }
  }

  /** Moves only the part where the two runs overlap. */
  private void merge(int from, int middle, int to) {
    int at = middle;
    while (at > from && below(keys[middle], keys[at - 1])) {
      at--;
    }
    int leftCount = middle - at;
    System.arraycopy(keys, at, spareKeys, 0, leftCount);
    System.arraycopy(places, at, spareInts, 0, leftCount);
    for (int left = 0, right = middle; left < leftCount; at++) {
      if (right < to && below(keys[right], spareKeys[left])) {
        keys[at] = keys[right];
        places[at] = places[right++];
      } else {
        keys[at] = spareKeys[left];
        places[at] = spareInts[left++];
      }
    }
  }

  /** Compacts one shard's keys behind the {@code distinct} already there, and returns the total. */
  private int groupRepeats(int from, int to, int distinct) {
    int total = distinct;
    for (int i = from; i < to; i++) {
      if (i == from || keys[i] != keys[total - 1]) {
        keys[total] = keys[i];
        firstOccurrences[total++] = i;
      }
    }
    return total;
  }

  private static boolean below(long left, long right) {
    return left + Long.MIN_VALUE < right + Long.MIN_VALUE;
  }
}
