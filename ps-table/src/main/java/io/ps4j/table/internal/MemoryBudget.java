package io.ps4j.table.internal;

import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The bytes that tables may use, and those that they do. Thread-safe. */
public final class MemoryBudget {
  /*
   * Rows stop a sixteenth short of the limit. That room is for saving: the buffers of the file
   * being written, and the lists of removed keys that the next delta needs. The counts of keys
   * that await admission get at most a quarter, so that they cannot crowd out the rows.
   *
   * A shard's rows can evict only each other, so first come must not keep everything. The largest
   * of those that can evict leave some headroom free. Others may use it, and the server then has
   * the largest give memory back, down to an equal share. Behind the headroom is a reserve, for
   * evicting rows that come after a table which gives nothing back has taken all the rest.
   */

  private static final long MAX_SAVE_BUFFER_BYTES = 16 << 20;

  private final long limit;
  private final Account rows;
  private final Account sightings;
  private final Account removals;

  /** One use of the budget, with a bound of its own. */
  public static final class Account {
    private final AtomicLong used = new AtomicLong();
    private final AtomicLong holders = new AtomicLong();
    private final AtomicLong largestYielding = new AtomicLong();
    private final long bound;
    private final long reserve;
    private final long headroom;
    private final @Nullable Account outer;

    private Account(long bound, @Nullable Account outer) {
      this.bound = bound;
      this.reserve = bound / 64;
      this.headroom = bound / 32;
      this.outer = outer;
    }

    /** False, with nothing charged, if the bytes do not fit. */
    public boolean tryCharge(long bytes) {
      return tryCharge(bytes, Claim.URGENT, 0);
    }

    /** The same for one who holds {@code heldBytes} already. */
    boolean tryCharge(long bytes, Claim claim, long heldBytes) {
      if (claim == Claim.OVERDRAFT) {
        charge(bytes);
        return true;
      }
      long ceiling = bound - (claim == Claim.URGENT ? 0 : reserve);
      if (claim == Claim.YIELDING && isAmongLargest(heldBytes + bytes)) {
        ceiling -= headroom;
      }
      long before;
      do {
        before = used.get();
        if (bytes > Math.max(0, ceiling - before)) {
          return false;
        }
      } while (!used.compareAndSet(before, before + bytes));
      if (outer != null && !outer.tryCharge(bytes, claim, heldBytes)) {
        used.addAndGet(-bytes);
        return false;
      }
      if (claim == Claim.YIELDING) {
        largestYielding.accumulateAndGet(heldBytes + bytes, Math::max);
      }
      return true;
    }

    /** Charges bytes whose room was checked before. */
    public void charge(long bytes) {
      used.addAndGet(bytes);
      if (outer != null) {
        outer.charge(bytes);
      }
    }

    public void refund(long bytes) {
      charge(-bytes);
    }

    public long free() {
      return Math.max(0, bound - used.get());
    }

    public boolean isHalfUsed() {
      return free() < bound / 2;
    }

    /** Whether some of the headroom is in use. */
    public boolean isTight() {
      return free() < reserve + headroom;
    }

    /** Whether rows that can evict, and hold this much, should give some of it back now. */
    public boolean wantsBackFrom(long heldBytes) {
      long equalShare = (bound - reserve - headroom) / Math.max(1, holders.get());
      return isTight() && heldBytes > equalShare && isAmongLargest(heldBytes);
    }

    /** Growth keeps this up to date, but shrinking does not. */
    public void setLargestYielding(long heldBytes) {
      largestYielding.set(heldBytes);
    }

    /** Counts those among whom the account is shared. */
    void addHolders(int count) {
      holders.addAndGet(count);
      if (outer != null) {
        outer.addHolders(count);
      }
    }

    private boolean isAmongLargest(long heldBytes) {
      return heldBytes > largestYielding.get() / 4 * 3;
    }
  }

  public MemoryBudget(long limit) {
    this.limit = limit;
    rows = new Account(limit - limit / 16, null);
    sightings = new Account(limit / 4, rows);
    removals = new Account(limit / 16 - saveBufferBytes(limit), null);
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

  public Account sightings() {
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
