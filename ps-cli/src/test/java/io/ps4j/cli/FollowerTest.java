package io.ps4j.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ps4j.client.LoadResult;
import io.ps4j.client.PsCheckpointException;
import io.ps4j.client.PsException;
import io.ps4j.client.PsFullException;
import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.PsUnreachableException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FollowerTest {
  private record Loaded(
      String checkpoint,
      boolean changed,
      List<String> tables,
      long rows,
      long denseElements,
      Map<String, String> metadata)
      implements LoadResult {}

  private final List<String> lines = new ArrayList<>();
  private Supplier<LoadResult> next = () -> loaded("", false);
  private final Follower follower =
      new Follower("d", () -> next.get(), result -> lines.add(result.checkpoint()), lines::add);

  @Test
  void saysEachThingOnce() {
    find("", false, 3);
    find("gen-1", true, 1);
    find("gen-1", false, 3);
    fail(new PsUnreachableException("down"), 100);
    find("gen-1", false, 3);

    assertThat(lines)
        .containsExactly(
            "waiting for a checkpoint in d",
            "gen-1",
            "down; trying again",
            "the tables are those of gen-1");
  }

  @Test
  void outlivesPrunedCheckpointsButNotOneThatStaysDamaged() {
    for (int generation = 0; generation < 20; generation++) {
      fail(new PsCheckpointException("gen-" + generation + " is missing"), 1);
    }
    var damaged = new PsCheckpointException("gen-20 is damaged");
    fail(damaged, 4);
    find("gen-19", true, 1);
    fail(damaged, 4);

    assertThatThrownBy(follower::look).isSameAs(damaged);
  }

  @Test
  void endsAtOnceOnWhatCannotPass() {
    for (var lasting :
        List.of(new PsFullException("no room"), new PsInvalidCallException("spec"))) {
      assertThatThrownBy(() -> fail(lasting, 1)).isSameAs(lasting);
    }
  }

  private void find(String checkpoint, boolean changed, int looks) {
    next = () -> loaded(checkpoint, changed);
    IntStream.range(0, looks).forEach(any -> assertThat(follower.look()).isTrue());
  }

  private void fail(PsException failure, int looks) {
    next =
        () -> {
          throw failure;
        };
    IntStream.range(0, looks).forEach(any -> assertThat(follower.look()).isFalse());
  }

  private static LoadResult loaded(String checkpoint, boolean changed) {
    return new Loaded(checkpoint, changed, List.of(), 0, 0, Map.of());
  }
}
