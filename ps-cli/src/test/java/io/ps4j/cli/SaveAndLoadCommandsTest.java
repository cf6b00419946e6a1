package io.ps4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.ps4j.cli.Ps4jProcess.Result;
import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.server.LocalCluster;
import io.ps4j.table.Admission;
import io.ps4j.table.Ctr;
import io.ps4j.table.CtrRule;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.SparseSpec;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SaveAndLoadCommandsTest {
  private Path data;
  private LocalCluster cluster;
  private PsClient ps;
  private SparseTable items;

  @BeforeEach
  void start(@TempDir Path directory) throws IOException {
    data = directory.toRealPath();
    cluster = LocalCluster.start(2, server -> server.dataDirectory(data).memory(64 << 20));
    ps = PsClient.connect(cluster.servers());
    items = ps.sparseTable(SparseSpec.builder("items", 1).build());
    items.set(new long[] {1, 2, 3}, new float[] {1, 2, 3});
    ps.denseTable(DenseSpec.builder("net", 2).build()).set(new float[] {4, 5});
  }

  @AfterEach
  void stop() {
    ps.close();
    cluster.close();
  }

  @Test
  void eachPrintsOneLine() {
    Path checkpoint = data.resolve("day-1/gen-000001");

    Result save = run("save day-1 --meta offset=80 --meta query=a=b");
    items.clear();
    Result load = run("load --dir day-1");

    assertThat(save.out())
        .startsWith(
            "saved 3 rows and 2 dense elements of items, net in " + checkpoint + " (full, ");
    assertThat(load.out().strip())
        .isEqualTo(
            "loaded 3 rows and 2 dense elements of items, net from %s {offset=80, query=a=b}"
                .formatted(checkpoint));
    assertThat(items.lookup(new long[] {1, 2, 3})).containsExactly(1, 2, 3);
  }

  @Test
  void tablesModeAndKeepReachTheServers() throws IOException {
    JsonNode full = json("save d --table items --table net --meta k=v");
    items.set(new long[] {1}, new float[] {9});
    JsonNode delta = json("save d --table items --mode delta");
    json("save d --keep 3");

    assertThat(full.get("tables")).hasToString("[\"items\",\"net\"]");
    assertThat(full.get("delta").asBoolean()).isFalse();
    assertThat(full.get("bytes").asLong()).isPositive();
    assertThat(delta.get("delta").asBoolean()).isTrue();
    assertThat(delta.get("rows").asLong()).isEqualTo(1);

    JsonNode loaded = json("load d/gen-000001 --table items");
    assertThat(loaded.get("checkpoint")).isEqualTo(full.get("checkpoint"));
    assertThat(loaded.get("tables")).hasToString("[\"items\"]");
    assertThat(loaded.at("/metadata/k").asText()).isEqualTo("v");
    assertThat(items.lookup(new long[] {1})).containsExactly(1);
  }

  @Test
  void refusalsAreOneLineThatSaysWhatToMend() {
    List.of(
            "2 | save | name the checkpoint's directory",
            "2 | load a --dir b | give one directory",
            "2 | save d --mode 4 | serving-base",
            "2 | save d --keep 0 | at least 1",
            "2 | save d --meta offset | KEY=VALUE",
            "2 | load d --every 1s | --every needs --follow",
            "2 | load d --follow --every soon | like 30s",
            "1 | load d | there is no checkpoint in",
            "1 | save d --table item | no table is named 'item'",
            "1 | save ../d | outside",
            "1 | load ../d --follow | outside")
        .forEach(
            row -> {
              String[] cells = row.split(" \\| ", -1);
              Result result = run(cells[1]);
              assertThat(result.exitCode()).as(row).isEqualTo(Integer.parseInt(cells[0]));
              assertThat(result.err().lines().findFirst().orElseThrow()).contains(cells[2]);
              assertThat(result.out()).isEmpty();
            });
    assertThat(data).isEmptyDirectory();
  }

  @Test
  void statusShowsTheBudgetAndOnlyTheCountsThatExist() throws IOException {
    assertThat(run("status").out())
        .contains("B of 64.0 MiB")
        .doesNotContain("EMBEDDINGS", "ADMISSION");

    ps.sparseTable(SparseSpec.builder("gated", 1).admission(Admission.afterSightings(3)).build())
        .pull(new long[] {1, 2, 3, 4, 5});
    var ctr = Ctr.of(CtrRule.naive(1), CtrRule.naive(1)).withEmbeddingThreshold(10);
    ps.sparseTable(SparseSpec.builder("clicks", 2).ctr(ctr).build())
        .push(new long[] {1, 2}, new float[] {0, 100, 100, 1, 1, 0, 1, 0, 1, 1});

    assertThat(run("status").out())
        .containsPattern("ROWS +EMBEDDINGS +AWAITING ADMISSION")
        .containsPattern("gated +sparse, dim 1 +sum +0 +5 ")
        .containsPattern("clicks +sparse, dim 2 +ctr .* 2 +1 ");
    JsonNode status = json("status");
    assertThat(status.at("/servers/1/budgetBytes").asLong()).isEqualTo(64 << 20);
    assertThat(status.at("/tables/2/awaitingAdmission").asLong()).isEqualTo(5);
    assertThat(status.at("/tables/3/embeddings").asLong()).isEqualTo(1);
  }

  private JsonNode json(String command) throws IOException {
    Result result = run(command + " --json");
    assertThat(result.exitCode()).as(result.err()).isZero();
    return new ObjectMapper().readTree(result.out());
  }

  private Result run(String command) {
    var out = new StringWriter();
    var err = new StringWriter();
    int exitCode =
        Main.commandLine()
            .setOut(new PrintWriter(out))
            .setErr(new PrintWriter(err))
            .execute((command + " --timeout 60 --servers " + cluster.servers()).split(" "));
    return new Result(exitCode, out.toString(), err.toString());
  }
}
