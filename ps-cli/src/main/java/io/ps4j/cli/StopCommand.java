package io.ps4j.cli;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ps4j.client.PsClient;
import java.io.PrintWriter;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
    name = "stop",
    description = {
      "Stop every server of a cluster, and wait until they have gone. Exits with 1 if one may still be running.",
      "Servers with a --checkpoint-dir first save there, and exit with 1 if that fails. The tables of any others are lost."
    },
    footer = "%nExample:%n  ps4j stop --servers 127.0.0.1:7070")
final class StopCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;
  @Mixin private ClusterOptions options;

  @Override
  public Integer call() throws InterruptedException {
    List<String> told;
    Map<String, String> doubts;
    try (PsClient ps = options.connect()) {
      ps.stopServers();
      told = ps.presentServers();
      if (LoggerFactory.getLogger(PsClient.class.getPackageName()) instanceof Logger clientLog) {
        clientLog.setLevel(Level.ERROR); // losing the connections is what we are waiting for
      }
      doubts = new Departures(ps, told, options.patience()).await();
    }
    List<String> stopped = told.stream().filter(server -> !doubts.containsKey(server)).toList();
    if (options.json) {
      ObjectNode result = JsonNodeFactory.instance.objectNode();
      stopped.forEach(result.putArray("stopped")::add);
      spec.commandLine().getOut().println(result);
    } else if (!stopped.isEmpty()) {
      spec.commandLine().getOut().println("stopped " + String.join(", ", stopped));
    }
    PrintWriter err = spec.commandLine().getErr();
    doubts.forEach((server, why) -> err.println("ps4j stop: server " + server + " " + why));
    return doubts.isEmpty() ? ExitCode.OK : ExitCode.SOFTWARE;
  }
}
