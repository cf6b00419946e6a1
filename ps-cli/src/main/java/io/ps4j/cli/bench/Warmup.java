package io.ps4j.cli.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Runs a workload's routes by turns, since they share code, until that code is compiled. */
final class Warmup {
  private static final double PASS_SECONDS = 0.5;
  private static final double RISE = 1.03;

  /** A tenth of a pass. A rate also stands still while a compiler works on a large method. */
  private static final double BUSY_COMPILER_MILLIS = 50;

  private static final int CALM_PASSES_AT_FIRST = 4;

  private final Settings settings;
  private final int servers;
  private final List<Workload> warmed = new ArrayList<>();

  Warmup(Settings settings) {
    this(settings, 1);
  }

  /** Servers that share the cores take that much longer, since each compiles for itself. */
  Warmup(Settings settings, int servers) {
    this.servers = servers;
    this.settings = settings;
  }

  /** Returns the seconds that it took. */
  double run(Workload workload, List<? extends Runner> routes) throws IOException {
    boolean isFirst = warmed.stream().noneMatch(workload::isLike);
    warmed.add(workload);
    double mostSeconds =
        servers * (isFirst ? settings.firstWarmupSeconds() : settings.warmupSeconds());
    int calmPassesNeeded = isFirst ? CALM_PASSES_AT_FIRST : 1;
    double[] best = new double[routes.size()];
    int calmPasses = 0;
    long start = System.nanoTime();
    do {
      long compiledBefore = Compilers.millis();
      boolean rose = false;
      for (int route = 0; route < best.length; route++) {
        double rate =
            routes
                .get(route)
                .run(Math.min(servers * PASS_SECONDS, mostSeconds) / best.length)
                .perSecond();
        rose |= rate > best[route] * RISE;
        best[route] = Math.max(best[route], rate);
      }
      boolean calm = !rose && Compilers.millis() - compiledBefore < servers * BUSY_COMPILER_MILLIS;
      calmPasses = calm && settings.warmupEndsEarly() ? calmPasses + 1 : 0;
    } while (calmPasses < calmPassesNeeded && Stopwatch.secondsSince(start) < mostSeconds);
    return Stopwatch.secondsSince(start);
  }
}
