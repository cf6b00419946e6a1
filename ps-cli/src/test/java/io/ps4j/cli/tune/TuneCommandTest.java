package io.ps4j.cli.tune;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.ps4j.cli.Main;
import io.ps4j.client.PsClient;
import io.ps4j.server.LocalCluster;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TuneCommandTest {
  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  @Test
  void writesAFileThatTheClientLoadsAndLeavesTheClusterAsItWas(@TempDir Path directory)
      throws IOException {
    String earlier =
        "# Written by ps4j tune for x\n# Measured with y\nconnections: 3\ntimeout: 2m\n"
            + "precision: bfloat16\n";
    Path file = Files.writeString(directory.resolve("tuned.yaml"), earlier);
    try (LocalCluster cluster = LocalCluster.start(2);
        PsClient before = PsClient.connect(cluster.servers())) {
      before
          .sparseTable(SparseSpec.builder("mine", 1).build())
          .set(new long[] {7}, new float[] {5});

      int status =
          tune(
              "--keys 16 --dim 4 --in-flight 2 --time 100ms --transport tcp --interfaces ^eth --json",
              "--servers=" + cluster.servers(),
              "--output=" + file);

      assertThat(status).as(err.toString()).isZero();
      try (PsClient after = PsClient.builder(cluster.servers()).settings(file).build()) {
        assertThat(after.tables()).extracting(TableSpec::name).containsExactly("mine");
        assertThat(after.sparseTable("mine").pull(new long[] {7})).containsExactly(5);
      }
    }
    JsonNode json = new ObjectMapper().readTree(out.toString());
    assertThat(json.get("gbPerSecond")).hasSize(4).allMatch(speed -> speed.asDouble() > 0);
    assertThat(json.at("/sweeps/3/values").findValuesAsText("allowed"))
        .containsExactly("true", "false", "false", "false");
    assertThat(Files.readAllLines(file))
        .contains(
            "connections: " + json.at("/settings/connections"),
            "precision: bfloat16",
            "transport: tcp",
            "interfaces: \"^eth\"",
            "timeout: 2m")
        .doesNotContain("connections: 3", "# Measured with y");
    assertThat(directory.resolve("tuned.yaml.bak")).hasContent(earlier);
    assertThat(err.toString()).contains("two workers in this JVM").doesNotContain("warning");
  }

  @Test
  void aFileThatIsNoClientsIsLeftAlone(@TempDir Path directory) throws IOException {
    Path file = Files.writeString(directory.resolve("server.yaml"), "memory: 2g\n");

    assertThat(tune("--servers=x", "--output=" + file)).isEqualTo(2);
    assertThat(err.toString()).contains("line 1: unknown setting 'memory'");
    assertThat(file).hasContent("memory: 2g\n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --keys 0                       | --keys must be
          --dim 10000                    | must fit 16 MiB
          --keys 1 --dim 100000          | --dim must be from 1 to 65536
          --transport udp                | expected auto, shared-memory, tcp or grpc
          --transport shared-memory      | not an address
          --interfaces eth*              | no wildcards
          --output no/such/place.yaml    | directory that exists
          --output .                     | regular file
          --servers nonsense             | not an address
          """)
  void wrongUsageIsRefusedBeforeAnyConnection(String arguments, String cause) {
    // The list of servers is no address, so that no mistake here can reach a real one.
    String[] more = arguments.contains("--servers") ? new String[0] : new String[] {"--servers=x"};

    assertThat(tune(arguments, more)).isEqualTo(2);
    assertThat(err.toString()).contains(cause);
  }

  private int tune(String words, String... more) {
    return Main.commandLine()
        .setOut(new PrintWriter(out, true))
        .setErr(new PrintWriter(err, true))
        .execute(
            Stream.concat(Stream.of(("tune " + words).split(" ")), Stream.of(more))
                .toArray(String[]::new));
  }
}
