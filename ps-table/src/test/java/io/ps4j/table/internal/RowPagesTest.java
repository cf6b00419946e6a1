package io.ps4j.table.internal;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RowPagesTest {
  private static final int REGION_BYTES = 1 << 20;

  @ParameterizedTest
  @ValueSource(ints = {32, 100, 8192, 20_000, 65_536, 131_072, 262_144})
  void theChargeCoversWhatPagesWasteOfG1sRegions(int floats) {
    MemoryBudget budget = MemoryBudget.unbounded();
    var pages = new RowPages(floats, false, budget.rows(), new HeapRegions(REGION_BYTES));
    int count = 0;
    while (count < 3) {
      pages.grow(Claim.ORDINARY, 0);
      count += pages.page(0) == pages.page(pages.capacity() - 1) ? 0 : 1;
    }

    long pageBytes = 16 + 4L * pages.page(0).length;
    double regionsPerPage =
        pageBytes > REGION_BYTES / 2
            ? Math.ceil((double) pageBytes / REGION_BYTES)
            : 1 / Math.floor((double) REGION_BYTES / (double) pageBytes);
    assertThat(4 * regionsPerPage * REGION_BYTES / (double) budget.used()).isBetween(0.85, 1.07);
  }
}
