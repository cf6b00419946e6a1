package io.ps4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.ps4j.client.PsClient;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Slow
class StatusAndStopIT {
  @Test
  void statusShowsWhatEachServerHoldsAndStopEndsThemAll() throws IOException {
    try (var cluster = ServerProcesses.start(2)) {
      try (PsClient ps = PsClient.connect(cluster.servers())) {
        ps.sparseTable(SparseSpec.builder("ids", 4).optimizer(Optimizer.adagrad(0.5f)).build())
            .pull(LongStream.range(0, 20_000).map(id -> id * 1000).toArray());
        ps.denseTable(DenseSpec.builder("net", 10).build());
      }

      // In a worker's pod these are set, and status must pay them no heed.
      var pod = Map.of("PADDLE_TRAINER_ID", "x", "PADDLE_PSERVERS_IP_PORT_LIST", "x");
      var text = Ps4jProcess.run(pod, "status", "--servers", cluster.address(1), "--timeout", "60");
      assertThat(text.exitCode()).isZero();
      assertThat(text.out())
          .contains(cluster.address(0), cluster.address(1))
          .containsPattern("ids +sparse, dim 4 +adagrad +0.5 +20,000")
          .containsPattern("warning: .*ids.*mixKeys");

      JsonNode json = new ObjectMapper().readTree(ask("status", cluster).out());
      assertThat(json.at("/tables/0/rowsByServer")).hasToString("[20000,0]");
      assertThat(json.at("/tables/1/length").asInt()).isEqualTo(10);

      var stop = ask("stop", cluster);
      assertThat(stop.exitCode()).isZero();
      assertThat(new ObjectMapper().readTree(stop.out()).get("stopped")).hasSize(2);
      assertThat(cluster.process(0).awaitExit().exitCode()).isZero();
      assertThat(cluster.process(1).awaitExit().exitCode()).isZero();
    }
  }

  @Test
  void aDeadServerIsNamedAndTheOthersAreStillServed() throws IOException {
    try (var cluster = ServerProcesses.start(2)) {
      cluster.process(0).close();

      var status = ask("status", cluster);
      assertThat(status.exitCode()).isEqualTo(1);
      assertThat(status.err()).contains(cluster.address(0));
      assertThat(new ObjectMapper().readTree(status.out()).findValuesAsText("up"))
          .containsExactly("false", "true");

      var stop = ask("stop", cluster);
      assertThat(stop.exitCode()).isEqualTo(1);
      assertThat(stop.err()).contains(cluster.address(0)).doesNotContain("\tat ");
      assertThat(cluster.process(1).awaitExit().exitCode()).isZero();
    }
  }

  @Test
  void noServerAtAllIsOneLine() {
    String nobody = ServerProcesses.freeAddress();

    var result = Ps4jProcess.run("status", "--servers", nobody, "--timeout", "1");

    assertThat(result.exitCode()).isEqualTo(1);
    assertThat(result.err().lines()).singleElement().asString().contains(nobody);
  }

  @Test
  void aNameThatDoesNotResolveIsOneLine(@TempDir Path directory) throws IOException {
    Path noNames = Files.createFile(directory.resolve("hosts"));
    var variables = Map.of("JAVA_OPTS", "-Djdk.net.hosts.file=" + noNames);

    var result =
        Ps4jProcess.run(variables, "status", "--servers", "ps.invalid:1", "--timeout", "1");

    assertThat(result.exitCode()).isEqualTo(1);
    assertThat(result.err().lines()).singleElement().asString().contains("ps.invalid:1");
  }

  private static Ps4jProcess.Result ask(String command, ServerProcesses cluster) {
    return Ps4jProcess.run(command, "--servers", cluster.servers(), "--timeout", "60", "--json");
  }
}
