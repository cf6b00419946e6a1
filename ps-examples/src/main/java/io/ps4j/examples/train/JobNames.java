package io.ps4j.examples.train;

import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.examples.data.Keys;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import java.util.UUID;
import java.util.stream.LongStream;

/** Names a job so that it does not meet the weights of an earlier one. */
final class JobNames {
  private JobNames() {}

  /** Returns a new name, on which all workers with the same data and options agree. */
  static String next(PsClient ps, TrainOptions options, long dataFingerprint) {
    if (ps.workerCount() == 1) {
      return "run-" + UUID.randomUUID().toString().substring(0, 8);
    }
    long team = Keys.of(Keys.of(options + " " + ps.workerCount()), dataFingerprint);
    return "team-%08x-%d".formatted((int) team, countLaunch(ps, team));
  }

  /**
   * Each rank records on the servers the last launch that it took part in. One that is behind joins
   * the latest launch, and one that is not begins the next.
   */
  private static int countLaunch(PsClient ps, long team) {
    SparseTable launches =
        ps.sparseTable(SparseSpec.builder("train.launches", 1).optimizer(Optimizer.sum()).build());
    long[] ranks = LongStream.range(0, ps.workerCount()).map(rank -> Keys.of(team, rank)).toArray();
    float[] last = launches.lookup(ranks);
    float launch = last[ps.rank()] + 1;
    for (float other : last) {
      launch = Math.max(launch, other);
    }
    launches.set(new long[] {ranks[ps.rank()]}, new float[] {launch});
    return (int) launch;
  }
}
