package io.ps4j.server.elastic;

import static io.ps4j.server.elastic.SavingCluster.ITEMS;
import static io.ps4j.server.elastic.SavingCluster.KEYS;
import static io.ps4j.server.elastic.SavingCluster.train;
import static io.ps4j.server.elastic.SavingCluster.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.ps4j.client.PsClient;
import io.ps4j.client.PsException;
import io.ps4j.client.PsTableLostException;
import io.ps4j.client.SparseTable;
import io.ps4j.server.PsServer;
import io.ps4j.server.contract.Snapshot;
import io.ps4j.table.SparseSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An elastic cluster's own checkpoints. */
class RestoreTest {
  private static final Duration SHORT = Duration.ofMillis(300);

  @TempDir Path directory;

  @Test
  void oneServerComesAndGoesWithoutASaveAndAllOfThemWithOne() {
    try (var cluster = new SavingCluster(directory, 3, RestoreTest::withCheckpoints)) {
      PsClient ps = cluster.connect();
      train(ps, 1);
      String early = ps.save("own").checkpoint();
      train(ps, 2);
      Snapshot trained = Snapshot.of(ps);

      assertThat(cluster.stop(0)).isTrue();
      cluster.start(0);
      cluster.assertCopiesAreEqual(); // until the restart is noticed, the cluster looks settled
      cluster.awaitSettled(ps);
      assertThat(Snapshot.of(ps)).isEqualTo(trained);
      assertThat(ps.status().lastCheckpoint()).contains(early);

      ps.stopServers();
      assertThat(cluster.stopAll()).isTrue();
      cluster.startAll();
      PsClient later = cluster.connect();
      assertThat(Snapshot.of(later)).isEqualTo(trained);
      cluster.awaitSettled(later);
      cluster.assertCopiesAreEqual();
      assertThat(later.status().warnings()).isEmpty();
    }
  }

  @Test
  void aClusterThatHasLostEveryShardRestoresAndKeepsItsHandles() {
    try (var cluster = new SavingCluster(directory, 3, RestoreTest::withCheckpoints)) {
      PsClient ps = cluster.connect();
      train(ps, 1);
      SparseTable items = ps.sparseTable(ITEMS);
      float[] rows = items.lookup(KEYS);

      assertThat(cluster.stopAll()).isTrue();
      cluster.startAll();

      assertThat(items.lookup(KEYS)).isEqualTo(rows);
      assertThat(ps.status().lostShards()).isEmpty();
    }
  }

  @Test
  void aDamagedCheckpointServesNoRowsAndGoingBackRefusesOldHandles() throws IOException {
    try (var cluster = new SavingCluster(directory, 1, RestoreTest::withCheckpoints)) {
      PsClient ps = cluster.connect();
      train(ps, 1);
      Snapshot saved = Snapshot.of(ps);
      String early = ps.save("own").checkpoint();
      train(ps, 2);
      SparseTable items = ps.sparseTable(ITEMS);
      ps.sparseTable(SparseSpec.builder("late", 1).build());
      cluster.stopAll();
      Path newest = directory.resolve("own/gen-000002");
      Files.write(newest.resolve("part-00000"), new byte[3]);

      cluster.startAll();

      until(() -> failureToRead(cluster).matches("(?s).*items is (being loaded|unavailable).*"));
      Files.move(newest, directory.resolve("damaged"));
      until(() -> ps.status().lostShards().isEmpty());
      assertThatThrownBy(() -> items.lookup(KEYS))
          .isInstanceOf(PsTableLostException.class)
          .hasMessageContainingAll("lost its latest changes", early);
      assertThat(Snapshot.of(cluster.connect())).isEqualTo(saved);
    }
  }

  @Test
  void theTimerSavesAtANewLead() {
    try (var cluster =
        new SavingCluster(
            directory, 3, one -> withCheckpoints(one).checkpointEvery(Duration.ofMillis(50)))) {
      PsClient ps = cluster.connect();
      ps.sparseTable(ITEMS);
      cluster.stop(0);
      cluster.awaitSettled(ps);
      String before = ps.status().lastCheckpoint().orElse("");

      train(ps, 1);

      until(() -> ps.status().lastCheckpoint().filter(last -> !last.equals(before)).isPresent());
    }
  }

  private static String failureToRead(SavingCluster cluster) {
    PsException failure =
        catchThrowableOfType(
            PsException.class,
            () -> {
              try (PsClient hasty = PsClient.builder(cluster.address(0)).timeout(SHORT).build()) {
                hasty.sparseTable(ITEMS).lookup(KEYS);
              }
            });
    assertThat(failure).as("the failure of a lookup").isNotNull();
    return String.valueOf(failure.getMessage());
  }

  private static PsServer.Builder withCheckpoints(PsServer.Builder server) {
    return server.replicas(2).checkpointDirectory("own");
  }
}
