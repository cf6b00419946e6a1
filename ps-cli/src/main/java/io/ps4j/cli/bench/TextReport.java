package io.ps4j.cli.bench;

import io.ps4j.cli.TextTable;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.Stream;

/** Results for a person to read. */
final class TextReport {
  private TextReport() {}

  static void print(Results results, PrintWriter out) {
    printSetting(results, out);
    if (!results.comparisons().isEmpty()) {
      printComparisons(results, out);
    }
    Footprint footprint = results.footprint();
    if (footprint != null) {
      printFootprint(footprint, results.settings(), out);
    }
    CheckpointFigures checkpoint = results.checkpoint();
    if (checkpoint != null) {
      printCheckpoint(checkpoint, results.settings(), out);
    }
    out.flush();
  }

  private static void printSetting(Results results, PrintWriter out) {
    Machine machine = results.machine();
    Results.Servers servers = results.servers();
    Settings settings = results.settings();
    out.printf(
        "machine   %s, %d cores, %s%n", machine.processor(), machine.cores(), machine.system());
    out.printf("jdk       %s%n", machine.jdk());
    out.printf("client    over TCP%s%n", flags(machine.flags()));
    out.printf(
        "servers   %d, %s, with %s kernels%s%n",
        servers.count(),
        servers.startedHere() ? "started for this run" : "already running",
        servers.kernels(),
        flags(servers.flags()));
    out.printf(
        "settings  %,d rows of dim %d, %,d keys a call; %d rounds of %s s after %s s of warm-up (%s s at first)%n",
        settings.rows(),
        settings.dim(),
        settings.keys(),
        settings.rounds(),
        settings.seconds(),
        settings.warmupSeconds(),
        settings.firstWarmupSeconds());
  }

  private static void printComparisons(Results results, PrintWriter out) {
    var table =
        new TextTable(
            "WORKLOAD", "UNIT", "PS4J>", "MIN-MAX", "BARE SOCKET>", "MIN-MAX", "RATIO>", "MIN-MAX");
    results.comparisons().forEach(row -> table.add(cells(row).toArray()));
    out.printf("%n%s%n%n", table);
    out.println("Medians of the rounds. A ratio is ps4j over the bare socket in the same round;");
    out.println("higher is better, except for latency.");
    if (!results.servers().startedHere()) {
      out.println("The bare socket is on this machine's loopback, wherever the servers are.");
    }
  }

  private static void printFootprint(Footprint footprint, Settings settings, PrintWriter out) {
    var table = new TextTable("MEMORY", "BYTES A ROW>", "WHAT IT COUNTS");
    table.add(
        "resident",
        bytes(footprint.resident(), "needs /proc"),
        "growth of the server's process, with no forced collection");
    table.add(
        "live heap",
        bytes(footprint.liveHeap(), "needs jcmd"),
        "growth of its heap alone, after a full collection");
    table.add("payload", footprint.payload(), "the key, the weights and Adagrad's state");
    out.printf(
        "%n%s%n%nOne fresh server, from empty to %,d rows of dim %d.%n",
        table, settings.memoryRows(), settings.dim());
  }

  private static void printCheckpoint(
      CheckpointFigures checkpoint, Settings settings, PrintWriter out) {
    var table =
        new TextTable(
            "CHECKPOINT",
            "UNIT",
            "PS4J>",
            "MIN-MAX",
            "BASELINE>",
            "MIN-MAX",
            "RATIO>",
            "MIN-MAX",
            "THE BASELINE IS");
    for (CheckpointFigures.Line line : checkpoint.lines()) {
      table.add(
          Stream.concat(cells(line.comparison()).stream(), Stream.of(line.against())).toArray());
    }
    out.printf("%n%s%n%n", table);
    out.printf(
        "checkpoint     %,d rows of dim %d in %,d bytes, on %s%n",
        settings.checkpointRows(), settings.dim(), checkpoint.bytes(), checkpoint.fileSystem());
    out.printf(
        "time           %s s a save, %s s a load%n",
        number(checkpoint.saveSeconds().median()), number(checkpoint.loadSeconds().median()));
    out.printf(
        "longest wait   %s ms, of all calls during saves, warm-up included%n",
        number(checkpoint.longestWaitMillis()));
    CheckpointFigures.Peaks peaks = checkpoint.peakResidentBytes();
    out.printf(
        "peak resident  %s before any save, %s after all, %s in a load%n%n",
        mebibytes(peaks.beforeSaves()), mebibytes(peaks.afterSaves()), mebibytes(peaks.loading()));
    out.println(
        "Each load is into a server that has just started. It and both plain reads take the");
    out.println(
        "same files, just saved and so in the page cache. One read reuses a buffer of 1 MiB;");
    out.println("the other also copies each block into the untouched heap of a new JVM.");
  }

  private static List<String> cells(Comparison row) {
    return List.of(
        row.name(),
        row.unit(),
        number(row.ps4j().median()),
        range(row.ps4j()),
        number(row.floor().median()),
        range(row.floor()),
        number(row.ratio().median()),
        range(row.ratio()));
  }

  private static String mebibytes(OptionalDouble bytes) {
    return bytes.isPresent() ? number(bytes.getAsDouble() / (1 << 20)) + " MiB" : "unknown";
  }

  private static String flags(List<String> flags) {
    return flags.isEmpty() ? "" : "; " + String.join(" ", flags);
  }

  private static String bytes(OptionalDouble bytes, String ifUnknown) {
    return bytes.isPresent() ? "%.1f".formatted(bytes.getAsDouble()) : ifUnknown;
  }

  private static String range(Series series) {
    return number(series.min()) + "-" + number(series.max());
  }

  /** Three significant digits, or the whole number if it has more. */
  private static String number(double value) {
    return value >= 100
        ? "%,.0f".formatted(value)
        : new BigDecimal(value).round(new MathContext(3)).toPlainString();
  }
}
