package io.ps4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.ps4j.client.PsClient;
import io.ps4j.server.LocalCluster;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DropCommandTest {
  private final StringWriter output = new StringWriter();

  @Test
  void dropsTheNamedTablesOrNoneOfThem() {
    try (LocalCluster cluster = LocalCluster.start(2);
        PsClient ps = PsClient.connect(cluster.servers())) {
      Stream.of("a", "b", "c").forEach(name -> ps.sparseTable(SparseSpec.builder(name, 1).build()));

      assertThat(run("drop", "--servers", cluster.servers(), "a", "typo")).isEqualTo(1);
      assertThat(output.toString()).contains("'typo'", "[a, b, c]");
      assertThat(ps.tables()).hasSize(3);

      assertThat(run("drop", "--servers", cluster.servers(), "a", "c")).isZero();
      assertThat(ps.tables()).extracting(TableSpec::name).containsExactly("b");
    }
  }

  private int run(String... arguments) {
    var writer = new PrintWriter(output, true);
    return Main.commandLine().setOut(writer).setErr(writer).execute(arguments);
  }
}
