package io.ps4j.server.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.PushIdentity;
import java.util.Random;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

class PushLedgerTest {
  private final PushLedger ledger = new PushLedger();

  @Test
  void tellsRepeatsInAnyOrderAndKeepsOnlyWhatIsInFlight() {
    Random random = new Random(5);
    TreeSet<Long> applied = new TreeSet<>();
    long watermark = 0;
    for (int request = 0; request < 20_000; request++) {
      watermark += random.nextInt(10) == 0 ? random.nextInt(12) : 0;
      PushIdentity identity = identity(watermark + random.nextInt(50), watermark);

      boolean isNew = ledger.isNew(identity);

      assertThat(isNew).isEqualTo(!applied.contains(identity.getSequence()));
      if (isNew && random.nextInt(5) > 0) { // a change may fail, and then leaves no record
        ledger.record(identity);
        applied.add(identity.getSequence());
      }
      applied.headSet(watermark).clear();
      assertThat(ledger.size()).isEqualTo(applied.size());
    }
  }

  @Test
  void aLateCopyFromBelowTheWatermarkIsRefusedAndNotRunAgain() {
    PushIdentity late = identity(3, 0);
    assertThat(ledger.isNew(late)).isTrue();
    ledger.record(late);
    assertThat(ledger.isNew(identity(9, 4))).isTrue();

    assertThatExceptionOfType(Refusal.class)
        .isThrownBy(() -> ledger.isNew(late))
        .matches(refusal -> refusal.kind == ErrorKind.EXPIRED);
  }

  private static PushIdentity identity(long sequence, long watermark) {
    return PushIdentity.newBuilder().setSequence(sequence).setWatermark(watermark).build();
  }
}
