package io.ps4j.cli.bench;

import io.ps4j.cli.bench.Workload.Call;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/** The timed loops. One thread drives ps4j and the bare socket through the same code. */
final class Stopwatch {
  private Stopwatch() {}

  /**
   * Keeps {@code inFlight} operations going for about this long, and returns operations a second.
   * The time runs until the last call is done.
   */
  static double rate(Target target, List<Call> operation, int inFlight, double seconds)
      throws IOException {
    long nanos = (long) (seconds * 1e9);
    long start = System.nanoTime();
    long operations = 0;
    boolean busy = false;
    do {
      for (Call call : operation) {
        for (int slot = 0; slot < inFlight; slot++) {
          if (busy) {
            target.await(slot);
          }
          target.start(slot, call);
        }
        busy = true;
      }
      operations += inFlight;
    } while (System.nanoTime() - start < nanos);
    for (int slot = 0; slot < inFlight; slot++) {
      target.await(slot);
    }
    return operations * 1e9 / (System.nanoTime() - start);
  }

  /** Pulls back to back for about this long, and returns each round trip's nanoseconds, sorted. */
  static long[] roundTrips(Target target, double seconds) throws IOException {
    long nanos = (long) (seconds * 1e9);
    long[] trips = new long[1 << 16];
    int count = 0;
    long start = System.nanoTime();
    long after;
    do {
      if (count == trips.length) {
        trips = Arrays.copyOf(trips, 2 * count);
      }
      long before = System.nanoTime();
      target.start(0, Call.PULL);
      target.await(0);
      after = System.nanoTime();
      trips[count++] = after - before;
    } while (after - start < nanos);
    Arrays.sort(trips, 0, count);
    return Arrays.copyOf(trips, count);
  }

  static double secondsSince(long startNanos) {
    return (System.nanoTime() - startNanos) / 1e9;
  }

  /** The least value that this percentage of the sorted values does not exceed. */
  static long percentile(long[] sorted, int percent) {
    return sorted[(int) (((long) sorted.length * percent + 99) / 100) - 1];
  }
}
