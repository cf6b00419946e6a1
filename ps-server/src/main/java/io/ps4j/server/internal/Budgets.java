package io.ps4j.server.internal;

import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.table.internal.MemoryBudget;

/** Fits memory budgets to this JVM's heap. */
public final class Budgets {
  /** The rest of the heap is for messages, and for the collector to work in. */
  private static final double SHARE_OF_HEAP = 0.8;

  private static final long RESERVED_BYTES = 128 << 20;
  private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();

  /** For all servers in this JVM that have no budget of their own. */
  public static final MemoryBudget SHARED =
      new MemoryBudget(
          Math.max(HEAP_BYTES / 4, (long) ((HEAP_BYTES - RESERVED_BYTES) * SHARE_OF_HEAP)));

  private Budgets() {}

  /** Throws {@link IllegalArgumentException} if the heap is too small for it. */
  public static MemoryBudget of(long bytes) {
    if (bytes > SHARED.limit()) {
      throw new IllegalArgumentException(
          "a budget of %s does not fit a heap of %s, which has room for %s; raise -Xmx"
              .formatted(describe(bytes), describe(HEAP_BYTES), describe(SHARED.limit())));
    }
    return new MemoryBudget(bytes);
  }

  static String describe(long bytes) {
    return bytes < 10 << 20 ? (bytes >> 10) + " KiB" : (bytes >> 20) + " MiB";
  }

  static Refusal noRoom(String subject, long neededBytes, long freeBytes, MemoryBudget budget) {
    return new Refusal(
        ErrorKind.FULL,
        "%s needs %s here, and the budget of %s has room for %s; raise --memory or add servers"
            .formatted(
                subject, describe(neededBytes), describe(budget.limit()), describe(freeBytes)));
  }
}
