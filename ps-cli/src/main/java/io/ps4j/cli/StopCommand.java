package io.ps4j.cli;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ps4j.client.PsClient;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
    name = "stop",
    description = "Stop every server of a cluster. Its tables are lost.",
    footer = "%nExample:%n  ps4j stop --servers 127.0.0.1:7070")
final class StopCommand implements Runnable {
  @Spec private CommandSpec spec;
  @Mixin private ClusterOptions options;

  @Override
  public void run() {
    try (PsClient ps = options.connect()) {
      ps.stopServers();
      ObjectNode result = JsonNodeFactory.instance.objectNode();
      ps.servers().forEach(result.putArray("stopped")::add);
      spec.commandLine()
          .getOut()
          .println(options.json ? result : "stopped " + String.join(", ", ps.servers()));
    }
  }
}
