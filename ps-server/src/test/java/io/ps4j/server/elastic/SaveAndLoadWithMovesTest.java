package io.ps4j.server.elastic;

import static io.ps4j.server.elastic.SavingCluster.ITEMS;
import static io.ps4j.server.elastic.SavingCluster.KEYS;
import static io.ps4j.server.elastic.SavingCluster.train;
import static io.ps4j.server.elastic.SavingCluster.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ps4j.client.LoadOptions;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsTableLostException;
import io.ps4j.client.SaveMode;
import io.ps4j.client.SaveOptions;
import io.ps4j.client.SparseTable;
import io.ps4j.server.LocalCluster;
import io.ps4j.server.contract.Snapshot;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.internal.checkpoint.CheckpointDirectory;
import io.ps4j.table.internal.checkpoint.Manifest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Saves, loads and shrinks that a caller asks of an elastic cluster. */
class SaveAndLoadWithMovesTest {
  private static final SaveOptions DELTA = SaveOptions.defaults().withMode(SaveMode.DELTA);
  private static final LoadOptions FOLLOW = LoadOptions.defaults().withFollowing(true);

  @TempDir Path directory;

  @Test
  void backupsGetWhatALoadGivesThePrimaries() {
    try (var cluster = new SavingCluster(directory, 3, server -> server.replicas(2))) {
      PsClient ps = cluster.connect();
      train(ps, 1);
      ps.sparseTable(ITEMS).setLearningRate(0.25f);
      Snapshot saved = Snapshot.of(ps);
      String checkpoint = ps.save("day").checkpoint();
      assertThat(ps.status().lastCheckpoint()).contains(checkpoint);
      train(ps, 2);
      ps.sparseTable(ITEMS).pull(new long[] {-1, -2, -3});
      ps.dropTable("net");

      assertThat(ps.load("day").rows()).isEqualTo(KEYS.length);

      cluster.assertCopiesAreEqual();
      cluster.stop(0);
      assertThat(Snapshot.of(ps)).isEqualTo(saved);
    }
  }

  @Test
  void backupsStepLoadedRowsAtTheLoadedRate() {
    SparseSpec ageless = ITEMS.toBuilder().keepAges(false).build(); // so gradients are sent
    float[] gradients = new float[KEYS.length * ageless.dim()];
    Arrays.fill(gradients, 1);
    try (var cluster = new SavingCluster(directory, 3, server -> server.replicas(2))) {
      PsClient ps = cluster.connect();
      SparseTable items = ps.sparseTable(ageless);
      items.push(KEYS, gradients);
      items.setLearningRate(0.25f);
      ps.save("day");
      items.setLearningRate(0.5f);
      items.clear();

      ps.load("day");
      items.push(KEYS, gradients);

      assertThat(ps.status().shardsLackingCopies()).isEmpty();
      cluster.assertCopiesAreEqual();
    }
  }

  @Test
  void backupsFollowDeltasAndKeepTheCheckpointsTime() {
    SparseSpec fleeting =
        SparseSpec.builder("fleeting", 1).expireAfter(Duration.ofHours(1)).build();
    try (var cluster = new SavingCluster(directory, 3, server -> server.replicas(2));
        var source = LocalCluster.start(2, server -> server.dataDirectory(directory));
        PsClient trainer = PsClient.connect(source.servers())) {
      PsClient ps = cluster.connect();
      trainer.sparseTable(fleeting);
      trainer.save("future");
      setClock(directory.resolve("future"), Duration.ofDays(1));
      ps.load("future");
      SparseTable here = ps.sparseTable(fleeting);
      here.pull(KEYS);
      float[] values = new float[KEYS.length];
      Arrays.fill(values, 7);
      trainer.sparseTable(fleeting).set(KEYS, values);
      train(trainer, 1);
      trainer.save("live", DELTA);
      ps.load("live", FOLLOW);
      train(trainer, 2);
      trainer.sparseTable(ITEMS).remove(Arrays.copyOf(KEYS, 100));
      assertThat(trainer.save("live", DELTA).isDelta()).isTrue();
      float[] items = trainer.sparseTable(ITEMS).lookup(KEYS);

      assertThat(ps.load("live", FOLLOW).changed()).isTrue();

      assertThat(ps.load("live", FOLLOW).changed()).isFalse();
      cluster.assertCopiesAreEqual();
      cluster.stop(1);
      assertThat(ps.sparseTable(ITEMS).lookup(KEYS)).isEqualTo(items);
      assertThat(here.lookup(KEYS)).isEqualTo(values);
    }
  }

  @Test
  void aSaveAfterAJoinAndADrainIsFullAndLoadsIntoAFixedCluster() {
    Snapshot saved;
    try (var cluster = new SavingCluster(directory, 2, any -> {})) {
      PsClient ps = cluster.connect();
      train(ps, 1);
      ps.save("day", DELTA);
      train(ps, 2);
      cluster.join();
      ps.drain(cluster.address(0));
      cluster.stop(0);
      cluster.awaitSettled(ps);

      assertThat(ps.save("day", DELTA).isDelta()).isFalse();
      train(ps, 3);
      assertThat(ps.save("day", DELTA).isDelta()).isTrue();
      saved = Snapshot.of(ps);
    }
    try (var fixed = LocalCluster.start(2, one -> one.dataDirectory(directory).shards(12));
        PsClient ps = PsClient.connect(fixed.servers())) {
      ps.load("day");
      assertThat(Snapshot.of(ps)).isEqualTo(saved);
    }
  }

  @Test
  void savesAndLoadsGoOnThroughFailoversAndReturns() {
    try (var cluster = new SavingCluster(directory, 3, server -> server.replicas(2))) {
      PsClient ps = cluster.connect();
      train(ps, 1);
      Snapshot saved = Snapshot.of(ps);
      Runnable saveAndLoad =
          () -> {
            assertThat(ps.save("day", DELTA).tables()).containsExactly("items", "net");
            assertThat(ps.load("day").rows()).isEqualTo(KEYS.length);
          };

      whileRepeating(saveAndLoad, () -> cluster.stop(1), () -> cluster.start(1));
      cluster.awaitSettled(ps);
      whileRepeating(saveAndLoad, () -> cluster.stop(0));

      assertThat(Snapshot.of(ps)).isEqualTo(saved);
      cluster.awaitSettled(ps);
      cluster.assertCopiesAreEqual();
    }
  }

  @Test
  void aLostShardNamesTheCheckpointUntilThatIsLoaded() {
    try (var cluster = new SavingCluster(directory, 3, any -> {})) {
      PsClient ps = cluster.connect();
      train(ps, 1);
      SparseTable items = ps.sparseTable(ITEMS);
      Snapshot saved = Snapshot.of(ps);
      String checkpoint = ps.save("day").checkpoint();
      cluster.stop(1);
      cluster.start(1);
      until(() -> ps.status().lostShards().contains(4) && ps.presentServers().size() == 3);

      assertThatThrownBy(() -> items.lookup(new long[] {4}))
          .isInstanceOf(PsTableLostException.class)
          .hasMessageContainingAll("shard 4", checkpoint);
      assertThat(items.lookup(new long[] {3})).hasSize(ITEMS.dim());
      assertThatThrownBy(() -> ps.save("day"))
          .isInstanceOf(PsTableLostException.class)
          .hasMessageContaining("table items has lost every copy of shards 1, 4, 7, 10");

      ps.load("day");
      assertThat(ps.status().lostShards()).isEmpty();
      assertThat(Snapshot.of(ps)).isEqualTo(saved);
      assertThat(items.lookup(new long[] {4})).hasSize(ITEMS.dim());
    }
  }

  @Test
  void eachShrinkAgesEveryShardOnceWhileShardsMove() {
    try (var cluster = new SavingCluster(directory, 3, server -> server.replicas(2))) {
      PsClient ps = cluster.connect();
      SparseTable items = ps.sparseTable(ITEMS);
      Runnable twoShrinks =
          () -> {
            items.pull(KEYS);
            assertThat(items.shrink(2)).isZero();
            assertThat(items.shrink(2)).isEqualTo(KEYS.length);
          };

      whileRepeating(twoShrinks, cluster::join, () -> ps.drain(cluster.address(0)));

      cluster.stop(0);
      cluster.awaitSettled(ps);
      cluster.assertCopiesAreEqual();
    }
  }

  /** As if the checkpoint's one table had been this old when it was saved. */
  private static void setClock(Path checkpoints, Duration age) {
    var directory = new CheckpointDirectory(checkpoints);
    Manifest was = directory.read(1);
    Manifest.Table table = was.tables().get(0);
    var older =
        new Manifest.Table(
            table.spec(),
            table.id(),
            table.uid(),
            table.learningRate(),
            age.toMillis() * 1000,
            table.memoryBytes(),
            table.forServing(),
            table.storedIn(),
            table.previous());
    directory.commit(
        new Manifest(
            was.generation(),
            was.savedAtMillis(),
            was.metadata(),
            was.founders(),
            List.of(older),
            was.parts()));
  }

  /** The work is at some point of a repeat at each event, and then does at least one whole. */
  private static void whileRepeating(Runnable work, Runnable... events) {
    var stop = new AtomicBoolean();
    var repeats = new AtomicInteger();
    Runnable loop =
        () -> {
          while (!stop.get()) {
            work.run();
            repeats.incrementAndGet();
          }
        };
    var running = CompletableFuture.runAsync(loop, task -> new Thread(task).start());
    try {
      until(() -> repeats.get() > 0 || running.isDone());
      for (Runnable event : events) {
        event.run();
        int before = repeats.get();
        until(() -> repeats.get() > before + 1 || running.isDone());
      }
    } finally {
      stop.set(true);
      running.join();
    }
  }
}
