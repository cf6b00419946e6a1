package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ps4j.client.PsCheckpointException;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.SparseTable;
import io.ps4j.server.LocalCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProfilerTest {
  private static final int START_PROFILER = 27;
  private static final int STOP_PROFILER = 28;

  @TempDir private Path directory;

  @Test
  void eachServerWritesAFileWithAnEventForEachCommand() throws IOException {
    try (LocalCluster cluster = start(2);
        PsClient ps = PsClient.connect(cluster.servers())) {
      SparseTable rows = ps.sparseTable(sparse("rows").build());
      rows.lookup(keysBelow(2));

      ps.startProfiler();
      rows.pull(keysBelow(2));
      ps.startProfilerAsync().join(); // goes on with the same recording
      rows.push(keysBelow(2), rowsOf(1, 1));
      rows.push(keysBelow(2), rowsOf(1, 1));
      List<String> files = ps.stopProfiler();

      assertThat(files).hasSize(2).doesNotHaveDuplicates().isEqualTo(ps.stopProfilerAsync().join());
      for (int rank = 0; rank < 2; rank++) {
        Path file = Path.of(files.get(rank));
        assertThat(file).hasParent(directory.resolve("profiles"));
        List<RecordedEvent> events = commandsIn(file, rank, rows.id());
        assertThat(events)
            .extracting(event -> event.getString("command"))
            .containsExactlyInAnyOrder(
                "PS_PULL_SPARSE_TABLE", "PS_PUSH_SPARSE_TABLE", "PS_PUSH_SPARSE_TABLE");
        assertThat(events).allMatch(event -> event.getLong("requestBytes") > Long.BYTES);
      }
    }
  }

  @Test
  void aPlainStubStartsAndStopsItAndRefusalsAreRecorded() throws IOException {
    try (LocalCluster cluster = start(1);
        PlainStub stub = new PlainStub(cluster.server(0))) {
      assertThat(stub.refuse(PlainStub.command(STOP_PROFILER, PlainStub.NO_TABLE)))
          .contains("has not been started");

      stub.succeed(PlainStub.command(START_PROFILER, PlainStub.NO_TABLE));
      String error = stub.refuse(PlainStub.pullSparse(41, 1).setClientId(3));
      var reply = stub.succeed(PlainStub.command(STOP_PROFILER, PlainStub.NO_TABLE));

      Path file = Path.of(reply.getData().toStringUtf8());
      assertThat(commandsIn(file, 0, 41))
          .singleElement()
          .returns(error, event -> event.getString("error"))
          .returns(3, event -> event.getInt("worker"));
      assertThat(RecordingFile.readAllEvents(file))
          .extracting(event -> event.getEventType().getName())
          .contains("jdk.JVMInformation")
          .doesNotContain(
              "jdk.InitialEnvironmentVariable", "jdk.InitialSystemProperty", "jdk.SystemProcess");
    }
  }

  @Test
  void aServerThatStopsKeepsItsRecording() throws IOException {
    int table;
    try (LocalCluster cluster = start(1);
        PsClient ps = PsClient.connect(cluster.servers())) {
      SparseTable rows = ps.sparseTable(sparse("rows").build());
      table = rows.id();
      ps.startProfiler();
      rows.pull(keysBelow(1));
    }

    try (Stream<Path> files = Files.list(directory.resolve("profiles"))) {
      assertThat(commandsIn(files.findAny().orElseThrow(), 0, table)).hasSize(1);
    }
  }

  @Test
  void aDirectoryThatCannotBeMadeFailsTheStart() throws IOException {
    Files.createFile(directory.resolve("profiles"));
    try (LocalCluster cluster = start(1);
        PsClient ps = PsClient.connect(cluster.servers())) {
      assertThatThrownBy(ps::startProfiler)
          .isInstanceOf(PsCheckpointException.class)
          .hasMessageContaining("profiles");
      assertThatThrownBy(ps::stopProfiler).isInstanceOf(PsInvalidCallException.class);
    }
  }

  private LocalCluster start(int servers) {
    return LocalCluster.start(servers, server -> server.dataDirectory(directory));
  }

  /** Servers in one JVM share its recorder, so a file has the others' events too. */
  private static List<RecordedEvent> commandsIn(Path file, int server, int table)
      throws IOException {
    return RecordingFile.readAllEvents(file).stream()
        .filter(event -> event.getEventType().getName().equals("ps4j.Command"))
        .filter(event -> event.getInt("server") == server && event.getInt("table") == table)
        .toList();
  }
}
