package io.ps4j.server.internal;

import io.ps4j.table.internal.MemoryBudget;

/**
 * Memory that is held for rows on their way in, so that other tables cannot take it. Thread-safe.
 */
final class Reservation {
  private final MemoryBudget.Account account;
  private long held;

  Reservation(MemoryBudget budget) {
    account = budget.rows();
  }

  /** False, with nothing more held, if the budget lacks the room. */
  synchronized boolean tryHold(long bytes) {
    boolean fits = account.tryCharge(bytes);
    held += fits ? bytes : 0;
    return fits;
  }

  /** Holds this much in all, for memory that has just been freed. */
  synchronized void raiseTo(long bytes) {
    if (bytes > held) {
      account.charge(bytes - held);
      held = bytes;
    }
  }

  /** A table has charged the budget this much itself. */
  synchronized void handOver(long bytes) {
    long given = Math.min(held, bytes);
    account.refund(given);
    held -= given;
  }

  void release() {
    handOver(Long.MAX_VALUE);
  }
}
