package io.ps4j.table.internal;

/** How far a request for memory may go into a {@link MemoryBudget.Account}, from least to most. */
enum Claim {
  /** Of rows that can evict instead. It leaves the headroom free, unless they hold little. */
  YIELDING,

  /** It leaves the reserve free. */
  ORDINARY,

  /** Of rows that have nothing to evict, and of a load. */
  URGENT,

  /** Its room was checked before. */
  OVERDRAFT;

  static Claim ofLoad(boolean overdraw) {
    return overdraw ? OVERDRAFT : URGENT;
  }
}
