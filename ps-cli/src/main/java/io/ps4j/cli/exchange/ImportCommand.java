package io.ps4j.cli.exchange;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ps4j.cli.ClusterOptions;
import io.ps4j.client.PsClient;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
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

/** {@code ps4j import}: sets a table's rows from files on this machine. */
@Command(
    name = "import",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = {
      "Set a table's rows from safetensors, TSV or Paddle's text files on this machine.",
      "All files are checked first. A missing table is created, and rows that the files lack stay."
    },
    footer = {
      "%nExamples:",
      "  ps4j import --servers 127.0.0.1:7070 items.safetensors",
      "  ps4j import --table items --optimizer adagrad:rate=0.05 items.tsv.gz",
      "  ps4j import --table clicks --dim 9 --ctr-rule adagrad paddle-model/000"
    })
public final class ImportCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;

  @Parameters(paramLabel = "PATH", arity = "1..*", description = "Files, or directories of them.")
  private List<Path> paths = new ArrayList<>();

  @Option(
      names = "--table",
      paramLabel = "NAME",
      description = "The table. Default: the name in an export's metadata or in a .meta file.")
  private @Nullable String table;

  @Mixin private ClusterOptions cluster;
  @Mixin private FileOptions files;
  @Mixin private TableOptions newTable;

  /** Creates the command, whose options picocli then sets. */
  public ImportCommand() {}

  @Override
  public Integer call() throws IOException {
    if (files.keys != null && files.rowNumbers) {
      throw wrongUsage("give either --keys or --row-numbers");
    } else if (files.skipLines < 0) {
      throw wrongUsage("--skip-lines must be at least 0, got " + files.skipLines);
    }
    Omissions omissions = new Omissions();
    Inputs inputs = new Inputs(paths, files, omissions);
    String name =
        Optional.ofNullable(table)
            .or(inputs::tableName)
            .orElseThrow(() -> wrongUsage("the files name no table; give --table NAME"));
    Importer.Result result;
    try (PsClient ps = cluster.connectPatiently();
        Feedback feedback = new Feedback(spec.commandLine().getErr())) {
      result = new Importer(ps, inputs.sources(), omissions, feedback).importInto(name, newTable);
    }
    report(result, inputs, omissions.sentences());
    return ExitCode.OK;
  }

  private void report(Importer.Result result, Inputs inputs, List<String> notes) {
    PrintWriter out = spec.commandLine().getOut();
    if (cluster.json) {
      ObjectNode json =
          JsonNodeFactory.instance
              .objectNode()
              .put("table", result.spec().name())
              .put("created", result.created())
              .put("format", inputs.format().toString())
              .put("files", inputs.sources().size())
              .put("rows", result.rows());
      notes.forEach(json.putArray("notes")::add);
      out.println(json);
      return;
    }
    if (result.created()) {
      out.println("created " + result.spec());
    }
    out.printf(
        "imported %s into %s from %s%n",
        Shapes.countRows(result.rows(), result.spec()),
        result.spec().name(),
        Shapes.count(inputs.sources().size(), "file"));
    notes.forEach(out::println);
  }

  private ParameterException wrongUsage(String message) {
    return new ParameterException(spec.commandLine(), message);
  }
}
