package io.ps4j.table.internal;

import java.util.Arrays;
import java.util.BitSet;

/** How some {@link Rows} differ from their last checkpoint. */
final class RowHistory {
  final BitSet changed = new BitSet();

  /** The rows that the checkpoint has. Only their removal needs recording. */
  final BitSet saved;

  long[] removedKeys = new long[0];
  int removedCount;
  private final MemoryBudget.Account account;

  RowHistory(BitSet live, MemoryBudget.Account account) {
    this.saved = (BitSet) live.clone();
    this.account = account;
  }

  boolean isEmpty() {
    return changed.isEmpty() && removedCount == 0;
  }

  /** False if the budget has no room for the key, which makes the history useless. */
  boolean recordRemoval(long key, int row) {
    changed.clear(row);
    if (saved.get(row)) {
      if (removedCount == removedKeys.length) {
        int more = removedCount / 2 + 16;
        if (!account.tryCharge((long) more * Long.BYTES)) {
          return false;
        }
        removedKeys = Arrays.copyOf(removedKeys, removedCount + more);
      }
      saved.clear(row);
      removedKeys[removedCount++] = key;
    }
    return true;
  }

  void move(int from, int to) {
    changed.set(to, changed.get(from));
    changed.clear(from);
    saved.set(to, saved.get(from));
    saved.clear(from);
  }

  void release() {
    account.refund((long) removedKeys.length * Long.BYTES);
  }
}
