package io.ps4j.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ps4j.client.ClusterStatus;
import io.ps4j.client.PsClient;
import io.ps4j.client.ServerStatus;
import io.ps4j.client.TableStats;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.SparseSpec;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
    name = "status",
    description = "Show a cluster's servers and tables. Exits with 1 if a server does not answer.",
    footer = "%nExample:%n  ps4j status --servers 127.0.0.1:7070")
final class StatusCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;
  @Mixin private ClusterOptions options;

  @Override
  public Integer call() {
    ClusterStatus status;
    try (PsClient ps = options.connect()) {
      status = ps.status();
    }
    PrintWriter out = spec.commandLine().getOut();
    if (options.json) {
      out.println(toJson(status));
    } else {
      print(status, out);
    }
    List<String> problems =
        status.servers().stream().flatMap(server -> server.problem().stream()).toList();
    problems.forEach(problem -> spec.commandLine().getErr().println("ps4j status: " + problem));
    return problems.isEmpty() ? ExitCode.OK : ExitCode.SOFTWARE;
  }

  private static void print(ClusterStatus status, PrintWriter out) {
    var servers =
        new TextTable(
            "RANK>",
            "ADDRESS",
            "STATE",
            "SHARDS>",
            "ROWS>",
            "TABLE MEMORY>",
            "HEAP>",
            "KERNELS",
            "UPTIME>");
    for (ServerStatus server : status.servers()) {
      if (server.problem().isPresent()) {
        servers.add(server.rank(), server.address(), "down", server.shards());
      } else {
        servers.add(
            server.rank(),
            server.address(),
            "up",
            server.shards(),
            "%,d".formatted(server.rows()),
            size(server.tableBytes()),
            size(server.heapUsedBytes()) + " of " + size(server.heapMaxBytes()),
            server.kernels(),
            clock(server.uptime()));
      }
    }
    out.println(servers);
    var tables = new TextTable("ID>", "TABLE", "SHAPE", "OPTIMIZER", "RATE>", "ROWS>", "MEMORY>");
    for (TableStats table : status.tables()) {
      String optimizer = table.spec().optimizer().name();
      tables.add(
          table.id(),
          table.spec().name(),
          table.spec() instanceof SparseSpec sparse ? "sparse, dim " + sparse.dim() : "dense",
          optimizer,
          optimizer.equals("sum") ? "" : table.learningRate(),
          "%,d".formatted(table.rows()),
          size(table.bytes()));
    }
    out.println();
    out.println(status.tables().isEmpty() ? "no tables" : tables);
    status.warnings().forEach(warning -> out.println("warning: " + warning));
  }

  private static ObjectNode toJson(ClusterStatus status) {
    ObjectNode root = JsonNodeFactory.instance.objectNode();
    root.put("epoch", status.epoch()).put("shardCount", status.shardCount());
    ArrayNode servers = root.putArray("servers");
    for (ServerStatus server : status.servers()) {
      ObjectNode node = servers.addObject();
      node.put("rank", server.rank())
          .put("address", server.address())
          .put("shards", server.shards());
      node.put("up", server.problem().isEmpty());
      server
          .problem()
          .ifPresentOrElse(
              problem -> node.put("problem", problem),
              () ->
                  node.put("rows", server.rows())
                      .put("tableBytes", server.tableBytes())
                      .put("heapUsedBytes", server.heapUsedBytes())
                      .put("heapMaxBytes", server.heapMaxBytes())
                      .put("uptimeSeconds", server.uptime().toSeconds())
                      .put("kernels", server.kernels()));
    }
    ArrayNode tables = root.putArray("tables");
    for (TableStats table : status.tables()) {
      ObjectNode node = tables.addObject().put("id", table.id()).put("name", table.spec().name());
      if (table.spec() instanceof SparseSpec sparse) {
        node.put("kind", "sparse").put("dim", sparse.dim());
      } else {
        node.put("kind", "dense").put("length", ((DenseSpec) table.spec()).length());
      }
      node.put("optimizer", table.spec().optimizer().name())
          .put("learningRate", table.learningRate());
      node.put("rows", table.rows()).put("bytes", table.bytes());
      table.rowsByServer().forEach(node.putArray("rowsByServer")::add);
    }
    status.warnings().forEach(root.putArray("warnings")::add);
    return root;
  }

  private static String size(long bytes) {
    int unit = Math.min(4, (63 - Long.numberOfLeadingZeros(Math.max(1, bytes))) / 10);
    return unit == 0
        ? bytes + " B"
        : "%.1f %ciB".formatted(bytes / Math.pow(1024, unit), "KMGT".charAt(unit - 1));
  }

  private static String clock(Duration time) {
    return "%d:%02d:%02d".formatted(time.toHours(), time.toMinutesPart(), time.toSecondsPart());
  }
}
