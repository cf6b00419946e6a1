package io.ps4j.cli;

import io.ps4j.client.Mode;
import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.table.SparseSpec;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;

/**
 * A user's synchronous worker, as a process of its own. It returns from main, with no exit call.
 */
final class WorkerProgram {
  static final int WORKERS = 3;
  static final long[] KEYS = {0, 1};

  /** What the program does after its rounds. Before all but the first it logs that it is ready. */
  enum Ending {
    CLOSE,
    /** Pushes a gradient that must never count, and does nothing more. */
    STALL,
    /** Pushes such a gradient, and steps. */
    STEP,
    BARRIER
  }

  private WorkerProgram() {}

  static Ps4jProcess start(String servers, String job, int rank, int rounds, Ending ending) {
    return Ps4jProcess.startJava(
        Map.of(),
        WorkerProgram.class.getName(),
        servers,
        job,
        String.valueOf(rank),
        String.valueOf(rounds),
        ending.name());
  }

  static PsClient.Builder worker(String servers, String job, int rank) {
    return PsClient.builder(servers).job(job).worker(rank, WORKERS).mode(Mode.sync());
  }

  /** The job's table, which sums what is pushed. */
  static SparseTable sums(PsClient ps) {
    return ps.sparseTable(SparseSpec.builder(ps.job(), 1).build());
  }

  /** Each round adds 1, 100 or 10,000, so that a sum shows how often each rank has counted. */
  static void push(PsClient ps) {
    float gradient = (float) Math.pow(100, ps.rank());
    sums(ps).push(KEYS, new float[] {gradient, gradient});
  }

  static void trainUntil(PsClient ps, int round) {
    while (ps.round() < round) {
      push(ps);
      ps.step();
    }
  }

  public static void main(String[] arguments) throws IOException {
    Ending ending = Ending.valueOf(arguments[4]);
    var builder = worker(arguments[0], arguments[1], Integer.parseInt(arguments[2]));
    if (ending == Ending.STALL || ending == Ending.BARRIER) {
      builder.heartbeatTimeout(Duration.ofSeconds(2));
    }
    try (PsClient ps = builder.build()) {
      System.out.println("from round " + ps.round());
      trainUntil(ps, Integer.parseInt(arguments[3]));
      if (ending != Ending.CLOSE) {
        end(ps, ending);
      }
    }
  }

  private static void end(PsClient ps, Ending ending) throws IOException {
    if (ending != Ending.BARRIER) {
      sums(ps).push(KEYS, new float[] {0.5f, 0.5f});
    }
    System.err.println("ready on round " + ps.round());
    switch (ending) {
      case STEP -> ps.step();
      case BARRIER -> ps.barrier("end");
      default -> System.out.println(System.in.read());
    }
  }
}
