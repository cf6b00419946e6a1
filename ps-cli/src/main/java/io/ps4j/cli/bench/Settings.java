package io.ps4j.cli.bench;

import static io.ps4j.client.internal.Arguments.require;

import io.ps4j.table.SparseSpec;

/** The sizes and durations of a run. A value out of range is refused by its option's name. */
record Settings(
    int rounds,
    double seconds,
    double warmupSeconds,
    double firstWarmupSeconds,
    int rows,
    int dim,
    int keys,
    int memoryRows,
    int checkpointRows) {
  private static final int MAX_ROWS = 1_000_000_000;
  private static final int MAX_SECONDS = 600;

  Settings {
    require(rounds >= 1 && rounds <= 1000, "--rounds must be from 1 to 1000", rounds);
    require(
        seconds > 0 && seconds <= MAX_SECONDS,
        "--seconds must be above 0 and at most " + MAX_SECONDS,
        seconds);
    require(
        warmupSeconds >= 0 && warmupSeconds <= MAX_SECONDS,
        "--warmup must be from 0 to " + MAX_SECONDS,
        warmupSeconds);
    require(
        firstWarmupSeconds >= 0 && firstWarmupSeconds <= MAX_SECONDS,
        "--first-warmup must be from 0 to " + MAX_SECONDS,
        firstWarmupSeconds);
    require(
        checkpointRows >= 1 && checkpointRows <= MAX_ROWS,
        "--checkpoint-rows must be from 1 to " + MAX_ROWS,
        checkpointRows);
    require(rows >= 1 && rows <= MAX_ROWS, "--rows must be from 1 to " + MAX_ROWS, rows);
    require(
        memoryRows >= 1 && memoryRows <= MAX_ROWS,
        "--memory-rows must be from 1 to " + MAX_ROWS,
        memoryRows);
    require(
        keys >= 1 && keys <= rows,
        "the keys of a call are distinct, so --keys must be from 1 to --rows (" + rows + ")",
        keys);
    try {
      SparseSpec.builder("bench", dim).build();
    } catch (IllegalArgumentException wrong) {
      throw new IllegalArgumentException("--dim: " + wrong.getMessage(), wrong);
    }
    long callBytes = keys * (Long.BYTES + (long) dim * Float.BYTES);
    require(
        callBytes <= EchoPeer.MAX_MESSAGE_BYTES,
        "--keys and --dim must give a call of at most " + EchoPeer.MAX_MESSAGE_BYTES + " bytes",
        callBytes);
    long heapBytes = Batches.bytes(keys) + (long) rows * Integer.BYTES + 10 * callBytes;
    if (heapBytes > Runtime.getRuntime().maxMemory() * 3 / 4) {
      throw new IllegalArgumentException(
          "so many rows and keys need a heap of %d MiB; lower them, or set -Xmx in JAVA_OPTS"
              .formatted(heapBytes * 4 / 3 / (1 << 20) + 1));
    }
  }

  /** The same, with the checkpoint workload's table as the one that is called. */
  Settings forCheckpoints() {
    require(
        keys <= checkpointRows,
        "--keys must be at most --checkpoint-rows (" + checkpointRows + ")",
        keys);
    return new Settings(
        rounds,
        seconds,
        warmupSeconds,
        firstWarmupSeconds,
        checkpointRows,
        dim,
        keys,
        memoryRows,
        checkpointRows);
  }
}
