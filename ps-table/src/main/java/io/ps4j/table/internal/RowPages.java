package io.ps4j.table.internal;

import java.util.Arrays;

/** Numbered rows of floats, with ages if wanted, paid for from a budget. Not thread-safe. */
final class RowPages {
  /*
   * Pages are float arrays, the one kind of memory that the Vector API reads alike on JDK 17 to 25.
   * bin/ps4j starts servers with every object on a cache line, and LEAD_FLOATS then skips what the
   * array's header leaves of the first line. On other JVMs rows are merely unaligned.
   *
   * The first page grows in steps, so that a small table stays small. No other page ever moves.
   */

  static final int LINE_FLOATS = 16;
  private static final int LEAD_FLOATS = 12;
  private static final int PAGE_BYTES = 256 << 10;
  private static final int MAX_PAGE_ROWS = 2048;
  private static final int MAX_ROWS = 1 << 30;

  /** A row's index entry and flags. Paid for with its page, so that a row that fits, fits whole. */
  private static final int OVERHEAD_BYTES = 21;

  /** The objects around the rows, which are most of a small table. Paid for with the first row. */
  private static final int FIXED_BYTES = 1536;

  private static final long[] NO_AGES = new long[0];

  private final MemoryBudget.Account account;
  private final boolean hasAges;
  private final int stride;
  private final int pageShift;
  private final long bytesPerRow;
  private float[][] pages = {new float[0]};
  private long[][] ages = {NO_AGES};
  private int capacity;

  RowPages(int rowFloats, boolean hasAges, MemoryBudget.Account account, HeapRegions heap) {
    this.account = account;
    this.hasAges = hasAges;
    int padded = (rowFloats + LINE_FLOATS - 1) / LINE_FLOATS * LINE_FLOATS;
    stride = padded - rowFloats <= rowFloats / 8 ? padded : rowFloats;
    long rowBytes = (long) stride * Float.BYTES;
    long fitting = heap.pageBytes(PAGE_BYTES) / Math.max(1, rowBytes);
    pageShift = 63 - Long.numberOfLeadingZeros(Math.min(MAX_PAGE_ROWS, Math.max(1, fitting)));
    long heapBytes = fitting > 0 ? rowBytes : heap.footprint(rowBytes + LINE_FLOATS * Float.BYTES);
    bytesPerRow = heapBytes + (hasAges ? Long.BYTES : 0) + OVERHEAD_BYTES;
  }

  int capacity() {
    return capacity;
  }

  /** Makes room for one more row at least, for an owner of {@code heldBytes}. False if refused. */
  boolean grow(Claim claim, long heldBytes) {
    if (capacity >= MAX_ROWS) {
      return false;
    }
    int grown = (int) capacityFor(capacity + 1L);
    long cost = bytesFor(grown) - bytes();
    if (!account.tryCharge(cost, claim, heldBytes)) {
      return false;
    }
    try {
      allocate(grown);
    } catch (OutOfMemoryError heapFull) {
      account.refund(cost);
      throw heapFull;
    }
    account.addHolders(capacity == 0 ? 1 : 0);
    capacity = grown;
    return true;
  }

  /** Gives back what the first {@code rows} do not need. */
  void trimTo(int rows) {
    int kept = (int) capacityFor(rows);
    if (kept > 0 && kept < Math.min(capacity, 1 << pageShift)) {
      long[] fewerAges = hasAges ? Arrays.copyOf(ages[0], kept) : NO_AGES;
      pages[0] = Arrays.copyOf(pages[0], LEAD_FLOATS + kept * stride);
      ages[0] = fewerAges;
    }
    int pagesKept = rows == 0 ? 0 : ((rows - 1) >>> pageShift) + 1;
    Arrays.fill(pages, pagesKept, pages.length, null);
    Arrays.fill(ages, pagesKept, ages.length, null);
    refundBeyond(kept);
  }

  /** Refunds all pages. They stay readable for a save that is under way, and may not change. */
  void release() {
    refundBeyond(0);
  }

  /** The largest capacity that is at least an eighth below the present one. */
  int smallerCapacity() {
    int rows = capacity - (capacity + 7) / 8;
    return rows >= 1 << pageShift ? rows >>> pageShift << pageShift : Integer.highestOneBit(rows);
  }

  float[] page(int row) {
    return pages[row >>> pageShift];
  }

  /** Where the row starts in its page. */
  int offset(int row) {
    return LEAD_FLOATS + placeInPage(row) * stride;
  }

  /**
   * Reads from the first cache lines of each row that is not negative, in a loop so short that the
   * processor waits for many at once. Its own prefetcher follows a longer row from there.
   */
  int touch(int[] rows, int from, int to, int floats) {
    float[][] pages = this.pages;
    int shift = pageShift;
    int mask = (1 << shift) - 1;
    int stride = this.stride;
    int last = LEAD_FLOATS + Math.min(floats, 2 * LINE_FLOATS) - 1;
    float sum = 0;
    for (int i = from; i < to; i++) {
      int row = rows[i];
      if (row >= 0) {
        float[] page = pages[row >>> shift];
        int at = (row & mask) * stride;
        sum += page[at + LEAD_FLOATS] + page[at + last];
      }
    }
    return Float.floatToRawIntBits(sum);
  }

  boolean hasAges() {
    return hasAges;
  }

  long age(int row) {
    return ages[row >>> pageShift][placeInPage(row)];
  }

  void setAge(int row, long age) {
    ages[row >>> pageShift][placeInPage(row)] = age;
  }

  void copy(int from, int to) {
    System.arraycopy(page(from), offset(from), page(to), offset(to), stride);
    if (hasAges) {
      setAge(to, age(from));
    }
  }

  long bytes() {
    return bytesFor(capacity);
  }

  long bytesFor(long rows) {
    return rows == 0 ? 0 : FIXED_BYTES + capacityFor(rows) * bytesPerRow;
  }

  private void refundBeyond(int kept) {
    account.refund(bytes() - bytesFor(kept));
    account.addHolders(capacity > 0 && kept == 0 ? -1 : 0);
    capacity = kept;
  }

  private long capacityFor(long rows) {
    if (rows > 1 << pageShift) {
      return (((rows - 1) >>> pageShift) + 1) << pageShift;
    }
    return rows <= 1 ? rows : Long.highestOneBit(rows - 1) << 1;
  }

  private int placeInPage(int row) {
    return row & ((1 << pageShift) - 1);
  }

  private void allocate(int grown) {
    int number = (grown - 1) >>> pageShift;
    if (number == pages.length) {
      long[][] moreAges = Arrays.copyOf(ages, 2 * number);
      pages = Arrays.copyOf(pages, 2 * number);
      ages = moreAges;
    }
    int rows = Math.min(grown, 1 << pageShift);
    int floats = LEAD_FLOATS + rows * stride;
    boolean enlarged = number == 0 && capacity > 0;
    pages[number] = enlarged ? Arrays.copyOf(pages[0], floats) : new float[floats];
    ages[number] = hasAges ? Arrays.copyOf(enlarged ? ages[0] : NO_AGES, rows) : NO_AGES;
  }
}
