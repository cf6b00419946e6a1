package io.ps4j.server.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.server.LocalCluster;
import io.ps4j.server.PsServer;
import io.ps4j.table.SparseSpec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Embedded servers with a checkpoint directory. ps-cli tests the same with processes. */
class LastSaveTest {
  private static final SparseSpec COUNTS = SparseSpec.builder("counts", 1).build();
  private static final long[] KEYS = {0, 1, 2};

  @TempDir private Path data;

  @Test
  void closingSavesRowsAndDrops() {
    try (var cluster = start(3);
        PsClient ps = PsClient.connect(cluster.servers())) {
      ps.sparseTable(COUNTS).push(KEYS, new float[] {1, 2, 3});
    }
    try (var cluster = start(2);
        PsClient ps = PsClient.connect(cluster.servers())) {
      assertThat(ps.status().warnings()).isEmpty();
      assertThat(ps.sparseTable("counts").lookup(KEYS)).containsExactly(1, 2, 3);
      ps.dropTable("counts");
    }
    try (var cluster = start(1);
        PsClient ps = PsClient.connect(cluster.servers())) {
      assertThat(ps.status().tables()).isEmpty();
    }
  }

  @Test
  void ofServersStoppedOneByOneOnlyThoseThatChangedMeanwhileLoseAnything() {
    try (var cluster = start(3);
        PsClient ps = PsClient.connect(cluster.servers())) {
      SparseTable counts = ps.sparseTable(COUNTS);
      counts.push(KEYS, new float[] {1, 2, 3});

      cluster.server(2).close();
      counts.push(new long[] {1}, new float[] {10});
      cluster.server(1).close();
      cluster.server(0).close();

      assertThat(cluster.server(2).lastSaveFailed()).isFalse();
      assertThat(cluster.server(1).lastSaveFailed()).isTrue();
      assertThat(cluster.server(0).lastSaveFailed()).isFalse();
    }
    try (var cluster = start(3);
        PsClient ps = PsClient.connect(cluster.servers())) {
      assertThat(ps.sparseTable("counts").lookup(KEYS)).containsExactly(1, 2, 3);
      assertThat(ps.status().warnings())
          .singleElement()
          .asString()
          .contains(cluster.server(1).address());
    }
  }

  @Test
  void aTableThatOneServerHasBroughtBackDoesNotStopTheSavesOfOthers() {
    try (var cluster =
        new ManualCluster(2, one -> one.dataDirectory(data).checkpointDirectory("own"))
            .startAll()) {
      try (PsClient ps = PsClient.connect(cluster.servers())) {
        ps.sparseTable(COUNTS);
        ps.sparseTable(SparseSpec.builder("old", 1).build());
        ps.save("own");
        ps.dropTable("old");
      }
      restartWithoutSaving(cluster, 1);
      try (PsClient ps = PsClient.connect(cluster.servers())) {
        ps.sparseTable("counts").set(KEYS, new float[] {7, 8, 9});
      }
      cluster.server(0).close();
      assertThat(cluster.server(0).lastSaveFailed()).isFalse();
    }
    try (var cluster = start(2);
        PsClient ps = PsClient.connect(cluster.servers())) {
      assertThat(ps.sparseTable("counts").lookup(KEYS)).containsExactly(7, 8, 9);
    }
  }

  @Test
  void theCheckpointThatAServerWentBackToIsNamedAndOutlivesLaterOnes() {
    try (var cluster =
            new ManualCluster(2, one -> one.dataDirectory(data).checkpointDirectory("own"))
                .startAll();
        PsClient ps = PsClient.connect(cluster.servers())) {
      SparseTable counts = ps.sparseTable(COUNTS);
      counts.set(KEYS, new float[] {1, 1, 1});
      String even = ps.save("own").checkpoint();
      counts.set(KEYS, new float[] {2, 2, 2});
      restartWithoutSaving(cluster, 1);
      for (int save = 0; save < 3; save++) {
        ps.save("own");
      }

      assertThat(ps.status().warnings()).singleElement().asString().contains("load " + even);
      ps.load(even);
      assertThat(counts.lookup(KEYS)).containsExactly(1, 1, 1);
      ps.save("own");
      assertThat(Path.of(even)).doesNotExist();
    }
  }

  @Test
  void settingsThatNoSaveCouldMeetAreRefusedAtTheStart() throws IOException {
    Files.createFile(data.resolve("file"));

    Map.<String, Consumer<PsServer.Builder>>of(
            "need a directory", server -> server.checkpointEvery(Duration.ofSeconds(1)),
            "not a directory", server -> server.checkpointDirectory("file"),
            "is not a directory", server -> server.checkpointDirectory("file/below"),
            "outside", server -> server.checkpointDirectory("../up"),
            "one generation", server -> server.checkpointDirectory("gen-000001"),
            "raise -Xmx", server -> server.memory(1L << 45))
        .forEach(
            (advice, settings) ->
                assertThatIllegalArgumentException()
                    .isThrownBy(
                        () ->
                            LocalCluster.start(2, one -> settings.accept(one.dataDirectory(data))))
                    .withMessageContaining(advice));
  }

  /** As after a crash: a file stands in the directory's place while the server stops. */
  private void restartWithoutSaving(ManualCluster cluster, int rank) {
    try {
      Files.move(data.resolve("own"), data.resolve("aside"));
      Files.createFile(data.resolve("own"));
      cluster.server(rank).close();
      Files.delete(data.resolve("own"));
      Files.move(data.resolve("aside"), data.resolve("own"));
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
    cluster.start(rank);
  }

  private LocalCluster start(int servers) {
    return LocalCluster.start(servers, one -> one.dataDirectory(data).checkpointDirectory("own"));
  }
}
