package io.ps4j.table.internal;

import io.ps4j.table.Ctr;
import io.ps4j.table.SparseSpec;
import java.util.stream.IntStream;

/** The shapes of a sparse table's rows, for those who do not store them. */
public final class RowWidths {
  private RowWidths() {}

  public static int ctrPull(Ctr ctr, int dim) {
    return new CtrSettings(ctr).pulledStatistics + dim;
  }

  public static int ctrPush(int dim) {
    return CtrFormat.PUSHED_GRADIENTS + dim;
  }

  public static int withState(SparseSpec spec) {
    return RowFormat.of(spec, MemoryBudget.unbounded()).floatsWithState();
  }

  /** The number of the first finite row with state that training cannot go on from, or -1. */
  public static int firstUnsound(SparseSpec spec, float[] rows, int count) {
    RowFormat format = RowFormat.of(spec, MemoryBudget.unbounded());
    int width = format.floatsWithState();
    return IntStream.range(0, count)
        .filter(row -> !format.isSound(rows, row * width))
        .findFirst()
        .orElse(-1);
  }
}
