package io.ps4j.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.ps4j.client.ClusterStatus;
import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.table.SparseSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Slow
class ElasticCommandsIT {
  private static final long[] KEYS = LongStream.range(0, 20_000).toArray();

  @TempDir Path directory;

  @Test
  void aClusterGrowsShrinksOutlivesAFrozenServerAndStops() throws Exception {
    String fourth = ServerProcesses.freeAddress();
    float[] ones = new float[KEYS.length];
    Arrays.fill(ones, 1);
    try (var cluster =
            ServerProcesses.start(3, Ps4jProcess.LIGHT, "--replicas", 2, "--data-dir", directory);
        var joined =
            Ps4jProcess.start(
                Ps4jProcess.LIGHT,
                ServerProcesses.plus(
                    List.of("serve", "--listen", fourth),
                    "--join",
                    cluster.address(0),
                    "--data-dir",
                    directory));
        PsClient ps = PsClient.connect(cluster.servers())) {
      SparseTable counts = ps.sparseTable(SparseSpec.builder("counts", 1).build());
      counts.push(KEYS, ones);
      joined.awaitReady();
      awaitAtRest(
          ps, status -> status.servers().size() == 4 && status.servers().get(3).shards() >= 16);

      var drain = run("drain", fourth, cluster.address(1), "--json");
      assertThat(drain.exitCode()).as(drain.err()).isZero();
      assertThat(json(drain).get("servers")).hasSize(3);
      assertThat(cluster.process(1).awaitExit().exitCode()).isZero();
      awaitAtRest(ps, any -> true);

      var text = run("status", fourth, "--verify");
      assertThat(text.exitCode()).as(text.err()).isZero();
      assertThat(text.out())
          .containsPattern("STATE +PRIMARY +BACKUP")
          .containsPattern(cluster.address(1) + " +left +0 +0")
          .containsPattern("counts .* 20,000")
          .contains("66 shards of 2 copies each: 0 lack copies, 0 lost")
          .contains("copies: equal in 66 shards, different in 0");

      cluster.process(0).signal("STOP");
      counts.push(KEYS, ones);
      assertThat(counts.pull(KEYS)).containsOnly(2);
      cluster.process(0).close();

      var status = run("status", fourth, "--json");
      assertThat(status.exitCode()).isEqualTo(1);
      assertThat(status.err()).contains(cluster.address(0)).doesNotContain(cluster.address(1));
      assertThat(json(status).findValuesAsText("state"))
          .containsExactly("down", "left", "up", "up");

      var stop = run("stop", fourth, "--json");
      assertThat(stop.exitCode()).as(stop.err()).isZero();
      assertThat(json(stop).get("stopped"))
          .extracting(JsonNode::asText)
          .containsExactly(cluster.address(2), fourth);
      assertThat(cluster.process(2).awaitExit().exitCode()).isZero();
      assertThat(joined.awaitExit().exitCode()).isZero();
    }
  }

  @Test
  void aForcedDrainOfADeadServerNamesWhatIsLost() {
    try (var cluster =
            ServerProcesses.start(3, Ps4jProcess.LIGHT, "--elastic", "--data-dir", directory);
        PsClient ps = PsClient.connect(cluster.servers())) {
      ps.sparseTable(SparseSpec.builder("counts", 1).build()).pull(KEYS);
      cluster.process(2).close();

      var drain = run("drain", cluster.address(0), cluster.address(2), "--force");

      assertThat(drain.exitCode()).as(drain.err()).isZero();
      assertThat(drain.err()).contains("warning: table counts has lost", "load it or drop it");
    }
  }

  private static void awaitAtRest(PsClient ps, Predicate<ClusterStatus> wanted) {
    await()
        .atMost(Duration.ofMinutes(2))
        .until(
            ps::status,
            status ->
                wanted.test(status)
                    && status.moves().isEmpty()
                    && status.shardsLackingCopies().isEmpty());
  }

  private static Ps4jProcess.Result run(String command, String servers, Object... more) {
    List<String> arguments = List.of(command, "--servers", servers, "--timeout", "60");
    return Ps4jProcess.run(Ps4jProcess.LIGHT, ServerProcesses.plus(arguments, more));
  }

  private static JsonNode json(Ps4jProcess.Result result) throws IOException {
    return new ObjectMapper().readTree(result.out());
  }
}
