package io.ps4j.cli.exchange;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ps4j.cli.ClusterOptions;
import io.ps4j.cli.Sizes;
import io.ps4j.client.PsClient;
import io.ps4j.table.TableSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code ps4j export}: writes a table's keys and weights to a file on this machine. */
@Command(
    name = "export",
    sortOptions = false,
    description = "Write a table's keys and weights to a safetensors or TSV file on this machine.",
    footer = "%nExample:%n  ps4j export --servers 127.0.0.1:7070 --table items items.safetensors")
public final class ExportCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;

  @Parameters(paramLabel = "FILE", description = "NAME.safetensors, NAME.tsv or NAME.tsv.gz.")
  private Path file = Path.of("");

  @Option(
      names = "--table",
      paramLabel = "NAME",
      description = "The table. Default: the cluster's only one.")
  private @Nullable String table;

  @Option(
      names = "--format",
      paramLabel = "NAME",
      description = "safetensors or tsv. Default: by the file's extension.")
  private @Nullable Format format;

  @Mixin private ClusterOptions cluster;

  /** Creates the command, whose options picocli then sets. */
  public ExportCommand() {}

  @Override
  public Integer call() throws IOException {
    Format chosen = chooseFormat();
    TableSpec exported;
    Exporter.Result result;
    try (PsClient ps = cluster.connectPatiently();
        Feedback feedback = new Feedback(spec.commandLine().getErr())) {
      exported = chooseTable(ps.tables());
      result = new Exporter(ps, feedback).export(exported, file, chosen);
    }
    ObjectNode json =
        JsonNodeFactory.instance
            .objectNode()
            .put("table", exported.name())
            .put("file", file.toString())
            .put("format", chosen.toString())
            .put("rows", result.rows())
            .put("bytes", result.bytes());
    String text =
        "exported %s of %s to %s (%s)"
            .formatted(
                Shapes.countRows(result.rows(), exported),
                exported.name(),
                file,
                Sizes.describe(result.bytes()));
    spec.commandLine().getOut().println(cluster.json ? json : text);
    return ExitCode.OK;
  }

  private Format chooseFormat() {
    boolean csv = file.toString().matches("(?i).*\\.csv(\\.gz)?"); // would promise commas
    Format chosen =
        Optional.ofNullable(format).or(() -> Format.byName(file).filter(any -> !csv)).orElse(null);
    if (chosen != Format.SAFETENSORS && chosen != Format.TSV) {
      throw new ParameterException(
          spec.commandLine(),
          "name a file that ends in .safetensors, .tsv or .tsv.gz, or give --format safetensors or tsv");
    } else if (chosen == Format.SAFETENSORS && Format.isGzip(file)) {
      throw new ParameterException(spec.commandLine(), "only TSV can be gzipped; leave out .gz");
    }
    return chosen;
  }

  private TableSpec chooseTable(List<TableSpec> tables) {
    List<String> names = tables.stream().map(TableSpec::name).toList();
    int index = table == null && names.size() == 1 ? 0 : names.indexOf(table == null ? "" : table);
    if (index < 0) {
      throw new IllegalArgumentException(
          "%s; the cluster has %s"
              .formatted(
                  table == null
                      ? "choose a table with --table"
                      : "no table is named '" + table + "'",
                  names.isEmpty() ? "none" : names));
    }
    return tables.get(index);
  }
}
