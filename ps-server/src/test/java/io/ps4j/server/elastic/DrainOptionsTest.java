package io.ps4j.server.elastic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ps4j.client.DrainOptions;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.ServerStatus.State;
import io.ps4j.table.DenseSpec;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DrainOptionsTest {
  @TempDir Path directory;

  @Test
  void onlyForceGivesUpADeadServersOnlyCopies() {
    try (var cluster = new SavingCluster(directory, 3, any -> {})) {
      PsClient ps = cluster.connect();
      cluster.awaitSettled(ps);
      ps.denseTable(DenseSpec.builder("net", 1000).build());
      String dead = cluster.address(2);
      cluster.stop(2);
      // Its state is DOWN sooner, while the cluster has yet to agree on that.
      SavingCluster.until(() -> !ps.status().lostShards().isEmpty());

      assertThatThrownBy(() -> ps.drain(dead))
          .isInstanceOf(PsInvalidCallException.class)
          .hasMessageContaining("force the drain");
      List<Double> shares = new ArrayList<>();
      ps.drain(dead, DrainOptions.defaults().withForce(true).withProgress(shares::add));

      assertThat(shares).endsWith(1.0);
      assertThat(stateOf(ps, 2)).isEqualTo(State.LEFT);
      assertThat(ps.status().lostShards()).isNotEmpty();
    }
  }

  @Test
  void forceNeedNotWaitUntilTheClusterHasNoticedADeath() {
    try (var cluster = new SavingCluster(directory, 3, any -> {})) {
      PsClient ps = cluster.connect();
      cluster.awaitSettled(ps);
      ps.denseTable(DenseSpec.builder("net", 1000).build());
      cluster.stop(2);

      ps.drain(cluster.address(2), DrainOptions.defaults().withForce(true));

      assertThat(stateOf(ps, 2)).isEqualTo(State.LEFT);
    }
  }

  @Test
  void aDrainForWhichThereIsNoRoomTimesOutAndGoesOn() {
    try (var cluster = new SavingCluster(directory, 3, server -> server.memory(16 << 20))) {
      PsClient ps = cluster.connect();
      cluster.awaitSettled(ps);
      ps.denseTable(DenseSpec.builder("net", 9 << 20).build()); // 12 MiB on each
      var impatient = DrainOptions.defaults().withTimeout(Duration.ofMillis(300));

      assertThatThrownBy(() -> ps.drain(cluster.address(2), impatient))
          .isInstanceOf(PsTimeoutException.class)
          .hasMessageContaining("the drain goes on");

      assertThat(stateOf(ps, 2)).isEqualTo(State.DRAINING);
    }
  }

  private static State stateOf(PsClient ps, int rank) {
    return ps.status().servers().get(rank).state();
  }
}
