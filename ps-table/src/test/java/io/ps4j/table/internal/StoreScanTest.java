package io.ps4j.table.internal;

import static io.ps4j.table.internal.DrivenStore.range;
import static org.assertj.core.api.Assertions.assertThat;

import io.ps4j.table.SparseSpec;
import java.util.BitSet;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StoreScanTest {
  private static final int FIRST_KEYS = 20_000;

  /** Even keys below {@link #FIRST_KEYS} stay, while the index splits, shrinks and renumbers. */
  @ParameterizedTest
  @ValueSource(ints = {300, 3000})
  void aRowThatStaysComesOnceWhateverHappensBetweenPages(int pageRows) {
    var table = new DrivenStore(SparseSpec.builder("t", 1), MemoryBudget.unbounded());
    table.push(2, LongStream.range(0, FIRST_KEYS).filter(key -> key % 2 == 1).toArray());
    table.push(1, LongStream.range(0, FIRST_KEYS).filter(key -> key % 2 == 0).toArray());
    var random = new Random(1);
    RowBatch page = new RowBatch();
    page.reserve(pageRows, pageRows);
    BitSet seen = new BitSet();
    long position = 0;
    int pages = 0;
    do {
      SparseStore.Page found = table.store.scan(position, pageRows, false, page);
      for (int i = 0; i < found.count(); i++) {
        int key = (int) page.keys[i];
        assertThat(seen.get(key)).isFalse();
        assertThat(page.values[i]).isEqualTo(key < FIRST_KEYS && key % 2 == 0 ? 1 : 2);
        seen.set(key);
      }
      position = found.next();
      table.remove(random.longs(pageRows, 0, FIRST_KEYS).map(key -> key | 1).toArray());
      if (pages % 20 == 0) {
        table.push(2, range(FIRST_KEYS, 4 * FIRST_KEYS));
      } else if (pages % 20 == 3) {
        table.remove(range(FIRST_KEYS, 4 * FIRST_KEYS));
        table.compact();
      }
      pages++;
    } while (position != 0);

    assertThat(pages).isGreaterThan(4);
    assertThat(seen.stream().filter(key -> key < FIRST_KEYS && key % 2 == 0).count())
        .isEqualTo(FIRST_KEYS / 2);
  }
}
