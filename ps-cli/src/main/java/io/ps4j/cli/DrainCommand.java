package io.ps4j.cli;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ps4j.client.DrainOptions;
import io.ps4j.client.PsClient;
import io.ps4j.proto.internal.Address;
import io.ps4j.table.internal.PlainText;
import java.io.PrintWriter;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "drain",
    description = {
      "Move a server's shards to the others, and wait until it has left the cluster.",
      "Training goes on meanwhile, and the server then stops by itself. The cluster must be elastic."
    },
    footer = "%nExample:%n  ps4j drain --servers 127.0.0.1:7070 127.0.0.1:7072")
final class DrainCommand implements Runnable {
  @Spec private CommandSpec spec;
  @Mixin private ClusterOptions options;

  @Option(
      names = "--force",
      description = "Give up a server that is down, even if it has the only copy of some shards.")
  private boolean force;

  @Parameters(paramLabel = "SERVER", description = "HOST:PORT, as status names it.")
  private String server = "";

  @Override
  public void run() {
    String address;
    try {
      address = Address.parse(server).toString();
    } catch (IllegalArgumentException wrong) {
      throw new ParameterException(spec.commandLine(), wrong.getMessage(), wrong);
    }
    PrintWriter err = spec.commandLine().getErr();
    List<String> remaining;
    List<String> warnings;
    try (PsClient ps = options.connectPatiently();
        var bar = new TerminalBar(err, TerminalBar.standardErrorIsTerminal(), "draining")) {
      ps.drain(address, DrainOptions.defaults().withForce(force).withProgress(bar::show));
      remaining = ps.presentServers();
      warnings = force ? ps.status().warnings() : List.of(); // these name what was lost
    }
    warnings.forEach(warning -> err.println("warning: " + PlainText.of(warning)));
    ObjectNode result = JsonNodeFactory.instance.objectNode().put("drained", address);
    remaining.forEach(result.putArray("servers")::add);
    String text =
        "drained %s; the cluster goes on with %s".formatted(address, String.join(", ", remaining));
    spec.commandLine().getOut().println(options.json ? result : text);
  }
}
