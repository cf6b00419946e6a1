package io.ps4j.server.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.ps4j.proto.v1.ServerEntry.State;
import io.ps4j.proto.v1.Topology;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class HandoverTurnTest {
  private final AtomicLong now = new AtomicLong();
  private final HandoverTurn turn = new HandoverTurn(1, now::get);
  private final Topology.Builder topology = Topology.newBuilder();

  @BeforeEach
  void askRankOneForAHandover() {
    for (int rank = 0; rank < 3; rank++) {
      topology.addServersBuilder().setState(State.UP);
      topology.addChainsBuilder().addCopies(rank).addCopies((rank + 1) % 3);
    }
    topology.getChainsBuilder(1).setNextPrimary(2);
    isDue();
    now.addAndGet(HandoverTurn.CALM_NANOS);
    turn.reset();
  }

  @Test
  void eachChangeIsFollowedByACalm() {
    assertThat(isDue()).isTrue();

    topology.setVersion(7);
    assertThat(isDue()).isFalse();
    now.addAndGet(HandoverTurn.CALM_NANOS);
    assertThat(isDue()).isTrue();
  }

  @Test
  void onlyLowerRanksHandOverFirst() {
    topology.getChainsBuilder(2).setNextPrimary(0);
    assertThat(isDue()).isTrue();

    topology.getChainsBuilder(0).setNextPrimary(1);
    assertThat(isDue()).isFalse();
  }

  @Test
  void anyCopyingGoesFirstUnlessItsPrimaryIsDown() {
    topology.getChainsBuilder(2).addLearners(1);
    assertThat(isDue()).isFalse();

    topology.getServersBuilder(2).setState(State.DOWN);
    assertThat(isDue()).isTrue();
  }

  @Test
  void aStuckMoveHoldsEachHandoverUpOnlyForAWhile() {
    topology.getChainsBuilder(2).addLearners(1);
    assertThat(isDue()).isFalse();
    now.addAndGet(HandoverTurn.LONGEST_WAIT_NANOS - 1);
    assertThat(isDue()).isFalse();
    now.incrementAndGet();
    assertThat(isDue()).isTrue();

    turn.reset();

    assertThat(isDue()).isFalse();
  }

  private boolean isDue() {
    return turn.isDue(topology.build());
  }
}
