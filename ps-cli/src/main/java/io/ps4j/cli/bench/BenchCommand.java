package io.ps4j.cli.bench;

import io.ps4j.client.PsClient;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** {@code ps4j bench}. */
@Command(
    name = "bench",
    description =
        "Measure a server in another JVM over TCP, by turns with a bare socket that moves the same bytes. The defaults take about three minutes.",
    footer = {
      "%nWorkloads:",
      "  pull, push, step                 sparse calls with Adagrad; a step is a pull, then a push",
      "  pull-x4, push-x4, step-x4        the same with four in flight",
      "  dense-pull-1m, dense-push-1m     1 MiB of floats, with SGD",
      "  dense-pull-64m, dense-push-64m   64 MiB",
      "  latency                          p50 and p99 of a one-key pull",
      "  memory                           bytes a row on a fresh server; not with --servers",
      "%nExample:%n  ps4j bench --workloads pull,push --dim 64 --json"
    })
public final class BenchCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;

  @Option(
      names = "--servers",
      paramLabel = "LIST",
      description =
          "Measure this running cluster, in scratch tables that are dropped afterwards. Default: start a server.")
  private @Nullable String servers;

  @Option(
      names = "--workloads",
      paramLabel = "NAME",
      split = ",",
      description = "What to measure. Default: all.")
  private @Nullable List<String> workloads;

  @Option(names = "--rounds", paramLabel = "N", description = "Rounds a workload. Default: 5.")
  private int rounds = 5;

  @Option(
      names = "--seconds",
      paramLabel = "SECONDS",
      description = "How long ps4j runs in a round, and then the bare socket. Default: 1.")
  private double seconds = 1;

  @Option(
      names = "--warmup",
      paramLabel = "SECONDS",
      description = "How long a workload runs before its rounds. Default: 3.")
  private double warmupSeconds = 3;

  @Option(
      names = "--rows",
      paramLabel = "N",
      description = "Rows in the sparse table. Default: 1000000.")
  private int rows = 1_000_000;

  @Option(names = "--dim", paramLabel = "N", description = "Floats in a row. Default: 16.")
  private int dim = 16;

  @Option(names = "--keys", paramLabel = "N", description = "Keys in a call. Default: 4096.")
  private int keys = 4096;

  @Option(
      names = "--memory-rows",
      paramLabel = "N",
      description = "Rows for the memory workload. Default: 5000000.")
  private int memoryRows = 5_000_000;

  @Option(names = "--json", description = "Print one JSON object, with every round's figures.")
  private boolean json;

  @Override
  public Integer call() throws IOException, InterruptedException {
    Bench bench = configure();
    Results results;
    try {
      results = bench.run(servers);
    } catch (IOException | RuntimeException failure) {
      if (Cleanup.jvmIsEnding()) {
        return ExitCode.SOFTWARE; // the calls failed only because their server or table was removed
      }
      throw failure;
    }
    PrintWriter out = spec.commandLine().getOut();
    if (json) {
      out.println(JsonReport.of(results));
    } else {
      TextReport.print(results, out);
    }
    return ExitCode.OK;
  }

  private Bench configure() {
    try {
      if (servers != null) {
        PsClient.builder(servers); // checks the list
      }
      var settings = new Settings(rounds, seconds, warmupSeconds, rows, dim, keys, memoryRows);
      return new Bench(settings, chosenWorkloads(), spec.commandLine().getErr()::println);
    } catch (IllegalArgumentException wrong) {
      throw new ParameterException(spec.commandLine(), wrong.getMessage(), wrong);
    }
  }

  private Set<Workload> chosenWorkloads() {
    Set<Workload> chosen = EnumSet.allOf(Workload.class);
    if (workloads != null) {
      chosen.retainAll(workloads.stream().map(Workload::named).toList());
    }
    if (servers != null && chosen.remove(Workload.MEMORY) && workloads != null) {
      throw new IllegalArgumentException(
          "the memory workload needs a fresh server of its own, so it cannot run with --servers");
    }
    if (chosen.isEmpty()) {
      throw new IllegalArgumentException("--workloads names no workload");
    }
    return chosen;
  }
}
