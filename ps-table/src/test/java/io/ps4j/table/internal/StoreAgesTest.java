package io.ps4j.table.internal;

import static io.ps4j.table.internal.DrivenStore.finish;
import static io.ps4j.table.internal.DrivenStore.range;
import static org.assertj.core.api.Assertions.assertThat;

import io.ps4j.table.Admission;
import io.ps4j.table.SparseSpec;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Expiry, under a clock that the test moves. */
class StoreAgesTest {
  private final MemoryBudget budget = MemoryBudget.unbounded();
  private final SparseSpec.Builder spec =
      SparseSpec.builder("t", 1).expireAfter(Duration.ofSeconds(10));
  private DrivenStore table = new DrivenStore(spec, budget);

  @Test
  void pullsAndPushesKeepARowAliveAndLookupsDoNot() {
    table.push(1, 1, 2, 3, 4);
    pass(6);
    table.pull(1);
    table.push(1, 2);
    assertThat(table.lookup(3)).containsExactly(1);
    pass(6);

    assertThat(table.lookup(1, 2, 3, 4)).containsExactly(1, 2, 0, 0);
    assertThat(table.keys()).containsExactly(1, 2);
  }

  @Test
  void anExpiredKeyStartsAfreshAlsoWhenItRepeatsInABatch() {
    table.push(5, 1, 2);
    pass(11);

    table.push(1, 1, 3, 1);

    assertThat(table.pull(1, 2, 2, 3)).containsExactly(2, 0, 0, 1);
    assertThat(table.store.rows()).isEqualTo(3);
  }

  @Test
  void aSweepFreesExpiredRowsAndCounts() {
    table = new DrivenStore(spec.admission(Admission.afterSightings(2)), budget);
    table.pull(range(0, 20_000));
    table.pull(range(0, 10_000));
    pass(9);
    finish(table.store.expiry());
    assertThat(table.store.rows()).isEqualTo(10_000);
    assertThat(table.store.contents().awaitingAdmission()).isEqualTo(10_000);

    pass(2);
    finish(table.store.expiry());
    table.compact();

    assertThat(budget.used()).isZero();
  }

  @Test
  void timeStandsStillWhileTheClockIsHeld() {
    table.push(1, 1);
    pass(6);
    table.clock.holdAt(table.clock.micros());
    pass(1000);

    table.pull(2);
    pass(3);
    assertThat(table.lookup(1)).containsExactly(1);
    pass(2);
    assertThat(table.lookup(1)).containsExactly(0);
  }

  private void pass(int seconds) {
    table.nanos.addAndGet(Duration.ofSeconds(seconds).toNanos());
  }
}
