package io.ps4j.table.internal;

import static io.ps4j.table.internal.Hashing.mix;
import static io.ps4j.table.internal.KeyIndex.ABSENT;

import io.ps4j.table.SparseSpec;

/**
 * Counts the keys that await admission. At the memory bound the coldest counts are forgotten, in
 * any table, since that loses no training. Not thread-safe.
 */
final class Sightings {
  private static final int MAX_COUNT = 1 << 24;

  final Rows rows;
  private final Rows.Visitor remover;
  private final int sightings;
  private final double logOfMiss;
  private final long seed;

  Sightings(SparseSpec spec, MemoryBudget budget) {
    rows = new Rows(1, true, budget, budget.sightings());
    remover = rows::remove;
    sightings = spec.admission().sightings();
    logOfMiss = StrictMath.log1p(-spec.admission().probability());
    seed = Hashing.stream(spec.seed(), 3);
  }

  /** Whether the key is admitted with this many more sightings. */
  boolean admits(long key, int more) {
    return count(rows.find(key)) + (long) more >= needed(key);
  }

  void add(long key, int more, long now) {
    int row = rows.find(key);
    long total = Math.min(MAX_COUNT, count(row) + (long) more);
    if (row != ABSENT) {
      rows.willChange(key, row);
    } else {
      row = rows.addEvicting(key, now, remover);
    }
    if (row != ABSENT) {
      rows.pages.page(row)[rows.pages.offset(row)] = (float) total;
      rows.pages.setAge(row, now);
    }
  }

  void forget(long key) {
    int row = rows.find(key);
    if (row != ABSENT) {
      rows.remove(key, row);
    }
  }

  private int count(int row) {
    return row == ABSENT ? 0 : (int) rows.pages.page(row)[rows.pages.offset(row)];
  }

  /**
   * A coin for each sighting is the same as one draw of how many it takes, which then depends on
   * neither the order of calls nor the number of servers.
   */
  private int needed(long key) {
    if (logOfMiss == Double.NEGATIVE_INFINITY) {
      return sightings;
    }
    double unit = (mix(seed + mix(key)) >>> 11) * 0x1p-53;
    return (int) Math.min(MAX_COUNT, 1 + Math.floor(StrictMath.log1p(-unit) / logOfMiss));
  }
}
