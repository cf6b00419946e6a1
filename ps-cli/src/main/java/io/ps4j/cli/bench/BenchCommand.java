package io.ps4j.cli.bench;

import static java.util.Objects.requireNonNullElse;

import io.ps4j.client.PsClient;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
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
        "Measure a server in another JVM over TCP, by turns with a bare socket that moves the same bytes. The defaults take about six minutes.",
    footer = {
      "%nWorkloads:",
      "  pull, push, step                 sparse calls with Adagrad; a step is a pull, then a push",
      "  pull-x4, push-x4, step-x4        the same with four in flight",
      "  dense-pull-1m, dense-push-1m     1 MiB of floats, with SGD",
      "  dense-pull-64m, dense-push-64m   64 MiB",
      "  latency                          p50 and p99 of a one-key pull",
      "  memory                           bytes a row on a fresh server; not with --servers",
      "  checkpoint                       save, load, and calls during saves; not with --servers",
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
  private @Nullable Double warmupSeconds;

  @Option(
      names = "--first-warmup",
      paramLabel = "SECONDS",
      description =
          "The same for the first workload of each kind, whose code is not compiled yet. Default: 15, or --warmup if that is given.")
  private @Nullable Double firstWarmupSeconds;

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

  @Option(
      names = "--checkpoint-rows",
      paramLabel = "N",
      description = "Rows for the checkpoint workload. Default: 5000000.")
  private int checkpointRows = 5_000_000;

  @Option(
      names = "--checkpoint-dir",
      paramLabel = "DIR",
      description =
          "Where that workload makes its temporary directory, which needs room for two checkpoints. Default: the system's place for temporary files.")
  private Path checkpointDirectory = Path.of(System.getProperty("java.io.tmpdir"));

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
      double warmup = requireNonNullElse(warmupSeconds, 3.0);
      double firstWarmup =
          requireNonNullElse(firstWarmupSeconds, requireNonNullElse(warmupSeconds, 15.0));
      var settings =
          new Settings(
              rounds, seconds, warmup, firstWarmup, rows, dim, keys, memoryRows, checkpointRows);
      Set<Workload> chosen = chosenWorkloads();
      if (chosen.contains(Workload.CHECKPOINT)) {
        checkCheckpointOptions(settings);
      }
      return new Bench(settings, chosen, checkpointDirectory, spec.commandLine().getErr()::println);
    } catch (IllegalArgumentException wrong) {
      throw new ParameterException(spec.commandLine(), wrong.getMessage(), wrong);
    }
  }

  /** Now, rather than after minutes of other workloads. */
  private void checkCheckpointOptions(Settings settings) {
    settings.forCheckpoints();
    if (!Files.isDirectory(checkpointDirectory) || !Files.isWritable(checkpointDirectory)) {
      throw new IllegalArgumentException(
          "--checkpoint-dir must be a directory that can be written, got " + checkpointDirectory);
    }
  }

  private Set<Workload> chosenWorkloads() {
    Set<Workload> chosen = EnumSet.allOf(Workload.class);
    if (workloads != null) {
      chosen.retainAll(workloads.stream().map(Workload::named).toList());
    }
    for (Workload workload : Workload.values()) {
      if (servers != null
          && workload.needsFreshServers()
          && chosen.remove(workload)
          && workloads != null) {
        throw new IllegalArgumentException(
            "the %s workload needs a fresh server of its own, so it cannot run with --servers"
                .formatted(workload));
      }
    }
    if (chosen.isEmpty()) {
      throw new IllegalArgumentException("--workloads names no workload");
    }
    return chosen;
  }
}
