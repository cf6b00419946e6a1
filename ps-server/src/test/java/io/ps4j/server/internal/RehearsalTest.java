package io.ps4j.server.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.ps4j.table.Ctr;
import io.ps4j.table.CtrRule;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import io.ps4j.table.internal.DenseStore;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A server does not notice when its rehearsal fails, but is then slow at its first calls. */
class RehearsalTest {
  private static final int LIMIT = 8 << 20;
  private static final Bounds BOUNDS =
      new Bounds(LIMIT, LIMIT, 1 << 16, 8, 8, 8, LIMIT, LIMIT, LIMIT, Duration.ofDays(1));

  @Test
  void everyKindOfTableIsRehearsedOnAFewRows() {
    Ctr ctr = Ctr.of(CtrRule.naive(0.1f), CtrRule.adagrad(0.1f));

    assertThat(rowsAfter(SparseSpec.builder("plain", 16).build())).isEqualTo(256);
    assertThat(rowsAfter(SparseSpec.builder("wide", 1 << 16).build())).isOne();
    assertThat(rowsAfter(SparseSpec.builder("ctr", 8).ctr(ctr).build())).isPositive();
    assertThat(rowsAfter(DenseSpec.builder("long", 1L << 40).build())).isEqualTo(DenseStore.BLOCK);
  }

  @Test
  void aRehearsedRelayRunsToItsEnd() {
    var rehearsal = new RelayRehearsal(BOUNDS, DataDirectory.anywhere());

    assertThat(List.of(rehearsal.pull(), rehearsal.push()))
        .allSatisfy(reply -> assertThat(reply.getErrCode()).as(reply.getErrMsg()).isZero());
  }

  private static long rowsAfter(TableSpec spec) {
    return TableReports.usage(new Rehearsal(BOUNDS, DataDirectory.anywhere()).run(spec, 2))
        .getRows();
  }
}
