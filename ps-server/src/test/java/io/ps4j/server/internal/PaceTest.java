package io.ps4j.server.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class PaceTest {
  private static final long MILLI = 1_000_000;

  private final AtomicLong now = new AtomicLong();
  private final AtomicLong calls = new AtomicLong();
  private final Pace pace = new Pace(3, calls::get, now::get, now::addAndGet);

  @Test
  void restsForItsShareWhileCallsComeAndNotOnceTheyHaveStopped() {
    assertThat(millisFor(80, true)).isEqualTo(320);
    assertThat(millisFor(80, false)).isEqualTo(80);
  }

  @Test
  void aStepThatHasHungEarnsOnlyAShortRest() {
    now.addAndGet(5000 * MILLI);
    calls.incrementAndGet();

    pace.afterStep();

    assertThat(now).hasValue(5100 * MILLI);
  }

  private long millisFor(int steps, boolean withCalls) {
    long start = now.get();
    for (int step = 0; step < steps; step++) {
      now.addAndGet(MILLI);
      calls.addAndGet(withCalls && step % 3 == 0 ? 1 : 0);
      pace.afterStep();
    }
    return (now.get() - start) / MILLI;
  }
}
