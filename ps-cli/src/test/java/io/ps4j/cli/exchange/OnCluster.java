package io.ps4j.cli.exchange;

import static org.assertj.core.api.Assertions.assertThat;

import io.ps4j.cli.Main;
import io.ps4j.cli.Ps4jProcess.Result;
import io.ps4j.client.PsClient;
import io.ps4j.client.RowPage;
import io.ps4j.client.Scan;
import io.ps4j.server.LocalCluster;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

/** Runs the commands in this JVM, against a cluster that has no table when a test starts. */
abstract class OnCluster {
  static LocalCluster cluster;
  static PsClient ps;

  @TempDir Path directory;

  @BeforeAll
  static void start() {
    cluster = LocalCluster.start(2);
    ps = PsClient.connect(cluster.servers());
  }

  @AfterAll
  static void stop() {
    ps.close();
    cluster.close();
  }

  @AfterEach
  void dropTables() {
    ps.tables().forEach(table -> ps.dropTable(table.name()));
  }

  /** An {@code @} stands for the test's directory. */
  Result run(String command, String servers) {
    String[] arguments =
        Stream.of((command + " --servers " + servers).split(" +"))
            .map(word -> word.replace("@", directory + "/"))
            .toArray(String[]::new);
    var out = new StringWriter();
    var err = new StringWriter();
    var line = Main.commandLine().setOut(new PrintWriter(out)).setErr(new PrintWriter(err));
    int exitCode = line.execute(arguments);
    return new Result(exitCode, out.toString(), err.toString());
  }

  String succeeds(String command) {
    Result result = run(command, cluster.servers());
    assertThat(result.exitCode()).as(result.err()).isZero();
    return result.out();
  }

  /** Returns the message, once it is clear that no table came or went. */
  String fails(int exitCode, String command) {
    var before = ps.tables();
    Result result = run(command, cluster.servers());
    assertThat(result.exitCode()).as(result.out() + result.err()).isEqualTo(exitCode);
    assertThat(result.out()).isEmpty();
    assertThat(result.err()).doesNotContain("Exception");
    assertThat(ps.tables()).isEqualTo(before);
    return result.err().replace(directory + "/", "");
  }

  /** In the text, {@code >} stands for a tab and {@code /} for the end of a line. */
  Path write(String name, String text) throws IOException {
    Path file = directory.resolve(name);
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text.replace('>', '\t').replace('/', '\n'));
  }

  List<String> files() throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      return files.map(file -> file.getFileName().toString()).toList();
    }
  }

  static Map<Long, List<Float>> rowsOf(String table) {
    return rowsOf(ps.sparseTable(table).scan());
  }

  /** Boxed floats are equal only if their bits are. */
  static Map<Long, List<Float>> rowsOf(Scan scan) {
    Map<Long, List<Float>> rows = new HashMap<>();
    for (RowPage page : scan) {
      for (int row = 0; row < page.keys().length; row++) {
        rows.put(
            page.keys()[row],
            IntStream.range(row * page.width(), (row + 1) * page.width())
                .mapToObj(at -> page.values()[at])
                .toList());
      }
    }
    return rows;
  }
}
