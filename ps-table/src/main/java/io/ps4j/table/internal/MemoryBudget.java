package io.ps4j.table.internal;

import java.util.concurrent.atomic.AtomicLong;

/** The bytes that tables may use, and those that they do. Thread-safe. */
public final class MemoryBudget {
  /*
   * Rows stop a sixteenth short of the limit. That room is for saving: the buffers of the file
   * being written, and the lists of removed keys that the next delta needs. The counts of keys
   * that await admission get at most a quarter, so that they cannot crowd out the rows.
   */

  private static final long MAX_SAVE_BUFFER_BYTES = 16 << 20;

  private final long limit;
  private final Account rows;
  private final Account sightings;
  private final Account removals;

  /** One use of the budget, with a bound of its own. */
  public static final class Account {
    private final AtomicLong used = new AtomicLong();
    private final long bound;
    private final Account[] alsoCharged;

    private Account(long bound, Account... alsoCharged) {
      this.bound = bound;
      this.alsoCharged = alsoCharged;
    }

    /** False, with nothing charged, if the bytes do not fit. */
    public boolean tryCharge(long bytes) {
      long before;
      do {
        before = used.get();
        if (bytes > Math.max(0, bound - before)) {
          return false;
        }
      } while (!used.compareAndSet(before, before + bytes));
      for (Account outer : alsoCharged) {
        if (!outer.tryCharge(bytes)) {
          used.addAndGet(-bytes);
          return false;
        }
      }
      return true;
    }

    /** Charges bytes whose room was checked before. */
    public void charge(long bytes) {
      used.addAndGet(bytes);
      for (Account outer : alsoCharged) {
        outer.charge(bytes);
      }
    }

    public void refund(long bytes) {
      charge(-bytes);
    }

    public long free() {
      return Math.max(0, bound - used.get());
    }
  }

  public MemoryBudget(long limit) {
    this.limit = limit;
    rows = new Account(limit - limit / 16);
    sightings = new Account(limit / 4, rows);
    removals = new Account(limit / 16 - saveBufferBytes(limit));
  }

  public static MemoryBudget unbounded() {
    return new MemoryBudget(Long.MAX_VALUE);
  }

  public long limit() {
    return limit;
  }

  public long used() {
    return rows.used.get() + removals.used.get();
  }

  public Account rows() {
    return rows;
  }

  Account sightings() {
    return sightings;
  }

  Account removals() {
    return removals;
  }

  /** The most that a save may hold in memory on its way to the disk. */
  public long saveBufferBytes() {
    return saveBufferBytes(limit);
  }

  private static long saveBufferBytes(long limit) {
    return Math.min(limit / 32, MAX_SAVE_BUFFER_BYTES);
  }
}
