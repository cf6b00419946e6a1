package io.ps4j.cli.bench;

import static java.util.Objects.requireNonNullElse;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that become {@link Settings}. */
final class SettingsOptions {
  @Option(names = "--rounds", paramLabel = "N", description = "Rounds a workload. Default: 5.")
  private int rounds = 5;

  @Option(
      names = "--seconds",
      paramLabel = "SECONDS",
      description = "How long each route and baseline runs in a round. Default: 0.5.")
  private double seconds = 0.5;

  @Option(
      names = "--warmup",
      paramLabel = "SECONDS",
      description =
          "How long a workload runs before its rounds. Default: until its rate stops rising, at most 3.")
  private @Nullable Double warmupSeconds;

  @Option(
      names = "--first-warmup",
      paramLabel = "SECONDS",
      description =
          "The same for the first workload of each kind, whose code is not compiled yet. Default: --warmup if that is given, else at most 15. For replicas, tls and metrics, both are multiplied by the number of servers.")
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
      names = "--zipf",
      paramLabel = "EXPONENT",
      description =
          "Draw keys from a Zipf distribution, with repeats; try 1. Default: 0, for uniform and distinct keys.")
  private double zipf;

  @Option(
      names = "--clients",
      paramLabel = "N",
      description =
          "Clients that call at once, each with a thread of its own, up to 16. Default: 1.")
  private int clients = 1;

  @Option(
      names = "--server-count",
      paramLabel = "N",
      description =
          "Server processes to start, up to 4. The memory and checkpoint workloads use one. Default: 1.")
  private int serverCount = 1;

  @Option(
      names = "--idle-seconds",
      paramLabel = "SECONDS",
      description = "How long the idle workload waits. Default: 5.")
  private double idleSeconds = 5;

  @Option(
      names = "--growth-rows",
      paramLabel = "N",
      description = "Rows for the growth workload. Default: 20000000.")
  private int growthRows = 20_000_000;

  @Option(
      names = "--memory-rows",
      paramLabel = "N",
      description = "Rows for the memory and join workloads. Default: 5000000.")
  private int memoryRows = 5_000_000;

  @Option(
      names = "--checkpoint-rows",
      paramLabel = "N",
      description = "Rows for the checkpoint workload. Default: 5000000.")
  private int checkpointRows = 5_000_000;

  Settings settings() {
    return new Settings(
        rounds,
        seconds,
        requireNonNullElse(warmupSeconds, 3.0),
        requireNonNullElse(firstWarmupSeconds, requireNonNullElse(warmupSeconds, 15.0)),
        warmupSeconds == null && firstWarmupSeconds == null,
        rows,
        dim,
        keys,
        zipf,
        clients,
        serverCount,
        idleSeconds,
        growthRows,
        memoryRows,
        checkpointRows);
  }
}
