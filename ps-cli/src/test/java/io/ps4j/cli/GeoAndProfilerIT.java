package io.ps4j.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.ps4j.client.Mode;
import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GeoAndProfilerIT {
  private static final long[] KEYS = {0, 1, 2, 3, 4};

  @TempDir private Path directory;

  /** One test, since starting the processes is most of its time. */
  @Test
  void paddlesGeoScenarioIsInEachServersProfile() throws IOException, InterruptedException {
    List<String> addresses = Stream.generate(ServerProcesses::freeAddress).limit(2).toList();
    String servers = String.join(",", addresses);
    try (Ps4jProcess first = serve(0, addresses);
        Ps4jProcess second = serve(1, addresses)) {
      first.awaitReady();
      second.awaitReady();
      try (PsClient ps = PsClient.connect(servers)) {
        ps.startProfiler();
        runScenario5(ps, servers);
        List<String> files = ps.stopProfiler();

        for (int rank = 0; rank < 2; rank++) {
          Path file = Path.of(files.get(rank));
          assertThat(file).hasParent(profilesOf(rank));
          List<RecordedEvent> events = commandsIn(file);
          assertThat(events).extracting(event -> event.getInt("server")).containsOnly(rank);
          assertThat(events)
              .filteredOn(event -> event.getString("command").equals("PS_PULL_GEO_PARAM"))
              .extracting(event -> event.getInt("worker"))
              .containsExactlyInAnyOrder(0, 0, 0, 1, 1, 1);
          Files.delete(file);
        }

        ps.startProfiler();
        ps.sparseTable("geo").lookup(KEYS);
      }

      second.signal("TERM");
      assertThat(second.awaitExit().err()).doesNotContain("Exception", "is lost");
      try (Stream<Path> files = Files.list(profilesOf(1))) {
        assertThat(commandsIn(files.findAny().orElseThrow()))
            .extracting(event -> event.getString("command"))
            .contains("PS_LOOKUP_SPARSE_TABLE");
      }
    }
  }

  private static void runScenario5(PsClient ps, String servers) {
    var spec = SparseSpec.builder("geo", 10).optimizer(Optimizer.sum());
    ps.sparseTable(spec.initializer(Initializer.constant(1)).build()).set(KEYS, new float[50]);
    try (PsClient first = PsClient.builder(servers).worker(0, 2).mode(Mode.geo(1)).build();
        PsClient second = PsClient.builder(servers).worker(1, 2).mode(Mode.geo(1)).build()) {
      List<SparseTable> tables = List.of(first.sparseTable("geo"), second.sparseTable("geo"));
      for (int trainer = 0; trainer < 2; trainer++) {
        assertThat(tables.get(trainer).pull(KEYS)).containsOnly(0);
        tables.get(trainer).push(KEYS, ramp(5 * trainer, 0.1f));
      }

      // Each sends half, then the rest, and then hears of the other's rest.
      for (int step = 0; step < 3; step++) {
        CompletableFuture.allOf(first.stepAsync(), second.stepAsync()).join();
      }

      for (SparseTable table : tables) {
        assertThat(table.pull(KEYS)).containsExactly(ramp(5, 0.2f), within(1e-5f));
      }
    }
  }

  private static float[] ramp(float start, float step) {
    float[] values = new float[50];
    for (int i = 0; i < values.length; i++) {
      values[i] = start + step * i;
    }
    return values;
  }

  private Ps4jProcess serve(int rank, List<String> addresses) {
    String data = directory.resolve("server-" + rank).toString();
    String all = String.join(",", addresses);
    return Ps4jProcess.start(
        Map.of(), "serve", "--listen", addresses.get(rank), "--cluster", all, "--data-dir", data);
  }

  private Path profilesOf(int rank) {
    return directory.resolve("server-" + rank).resolve("profiles");
  }

  private static List<RecordedEvent> commandsIn(Path file) throws IOException {
    return RecordingFile.readAllEvents(file).stream()
        .filter(event -> event.getEventType().getName().equals("ps4j.Command"))
        .toList();
  }
}
