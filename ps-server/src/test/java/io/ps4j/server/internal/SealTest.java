package io.ps4j.server.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import org.junit.jupiter.api.Test;

class SealTest {
  private long nanos;
  private final Seal seal = new Seal(() -> nanos);

  @Test
  void changesWaitAWhileAfterTheLastHolder() {
    assertThat(refuses()).isFalse();
    seal.hold();
    seal.release();

    nanos += Seal.LINGER.toNanos() - 1;
    assertThat(refuses()).isTrue();
    assertThat(seal.isHeld()).isFalse();
    nanos++;
    assertThat(refuses()).isFalse();
  }

  @Test
  void aLoadEndsThatWhileButNotTheHoldOfAStoppingServer() {
    seal.hold();
    seal.hold();
    seal.release();
    seal.stopLingering();
    assertThat(refuses()).isTrue();

    seal.release();
    seal.stopLingering();
    assertThat(refuses()).isFalse();
  }

  private boolean refuses() {
    return catchThrowable(seal::check) instanceof Refusal;
  }
}
