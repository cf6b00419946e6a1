package io.ps4j.cli.bench;

import io.ps4j.cli.TextTable;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.OptionalDouble;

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
        "settings  %,d rows of dim %d, %,d keys a call; %d rounds of %s s after %s s of warm-up%n",
        settings.rows(),
        settings.dim(),
        settings.keys(),
        settings.rounds(),
        settings.seconds(),
        settings.warmupSeconds());
  }

  private static void printComparisons(Results results, PrintWriter out) {
    var table =
        new TextTable(
            "WORKLOAD", "UNIT", "PS4J>", "MIN-MAX", "BARE SOCKET>", "MIN-MAX", "RATIO>", "MIN-MAX");
    for (Comparison row : results.comparisons()) {
      table.add(
          row.name(),
          row.unit(),
          number(row.ps4j().median()),
          range(row.ps4j()),
          number(row.floor().median()),
          range(row.floor()),
          number(row.ratio().median()),
          range(row.ratio()));
    }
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
