package io.ps4j.cli;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsInvalidCallException;
import io.ps4j.table.TableSpec;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "drop",
    description = "Remove tables from a cluster, and free their memory. Checkpoints stay.",
    footer = "%nExample:%n  ps4j drop --servers 127.0.0.1:7070 items users")
final class DropCommand implements Runnable {
  @Spec private CommandSpec spec;
  @Mixin private ClusterOptions options;

  @Parameters(
      paramLabel = "TABLE",
      arity = "1..*",
      description = "The tables, as status names them.")
  private List<String> names = List.of();

  @Override
  public void run() {
    try (PsClient ps = options.connectPatiently()) {
      List<String> known = ps.tables().stream().map(TableSpec::name).toList();
      for (String name : names) {
        if (!known.contains(name)) {
          throw new PsInvalidCallException(
              "no table is named '%s', so nothing was dropped; the cluster has %s"
                  .formatted(name, known.isEmpty() ? "none" : known));
        }
      }
      List<String> dropped = names.stream().filter(ps::dropTable).toList();
      ObjectNode result = JsonNodeFactory.instance.objectNode();
      dropped.forEach(result.putArray("dropped")::add);
      spec.commandLine()
          .getOut()
          .println(options.json ? result : "dropped " + String.join(", ", dropped));
    }
  }
}
