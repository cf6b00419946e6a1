package io.ps4j.table.internal;

import java.util.Arrays;

/** Numbered rows of floats, in pages that are added but never resized. Not thread-safe. */
final class RowPages {
  /*
   * Pages are float arrays, the one kind of memory that the Vector API reads alike on JDK 17 to 25.
   * bin/ps4j starts servers with every object on a cache line, and LEAD_FLOATS then skips what the
   * array's header leaves of the first line. On other JVMs rows are merely unaligned.
   */

  static final int LINE_FLOATS = 16;
  private static final int LEAD_FLOATS = 12;
  private static final int PAGE_FLOATS = 16 * 1024;

  private final int stride;
  private final int pageShift;
  private float[][] pages = new float[4][];
  private int pageCount;

  RowPages(int rowFloats) {
    int padded = (rowFloats + LINE_FLOATS - 1) / LINE_FLOATS * LINE_FLOATS;
    stride = padded - rowFloats <= rowFloats / 8 ? padded : rowFloats;
    pageShift = 31 - Integer.numberOfLeadingZeros(Math.max(1, PAGE_FLOATS / stride));
  }

  /** Makes sure that the row has a page. Rows are taken in order. */
  void reserve(int row) {
    if (row >>> pageShift == pageCount) {
      if (pageCount == pages.length) {
        pages = Arrays.copyOf(pages, 2 * pageCount);
      }
      pages[pageCount] = new float[LEAD_FLOATS + (stride << pageShift)];
      pageCount++;
    }
  }

  float[] page(int row) {
    return pages[row >>> pageShift];
  }

  /** Where the row starts in its page. */
  int offset(int row) {
    return LEAD_FLOATS + (row & ((1 << pageShift) - 1)) * stride;
  }

  long bytes() {
    return (long) pageCount * (LEAD_FLOATS + (stride << pageShift)) * Float.BYTES;
  }
}
