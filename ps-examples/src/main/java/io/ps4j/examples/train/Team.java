package io.ps4j.examples.train;

import io.ps4j.client.PsClient;
import io.ps4j.client.PsTimeoutException;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * Exact numbers over all workers, built on {@code allReduce} and {@code broadcast}. Every worker
 * makes the same calls in the same order. For a single worker they send nothing.
 */
final class Team {
  /*
   * The collectives carry floats, which count exactly only to 2^24, so a long travels in pieces.
   *
   * They also go on without a worker that has closed its client, as one does that fails. So each
   * sum has a slot for each rank, in which that rank writes the number of the meeting.
   */

  private static final int FLOAT_BITS = 24;
  private static final int PIECES_OF_A_LONG = 3;
  private static final Duration LONGEST_WORK = Duration.ofHours(1);

  private final PsClient ps;
  private int meetings;

  Team(PsClient ps) {
    this.ps = ps;
  }

  int rank() {
    return ps.rank();
  }

  int size() {
    return ps.workerCount();
  }

  /** Rank 0 does what must happen once, such as a save. */
  boolean leads() {
    return rank() == 0;
  }

  /** Waits for all workers. Like every other call, it throws if one has left or died. */
  void meet() {
    allReduce(new float[0]);
  }

  /**
   * Meets after work that may outlast the client's timeout, such as a save. All workers have met
   * before, so their heartbeats would tell of a death.
   */
  void meetAfterSlowWork() {
    long start = System.nanoTime();
    while (true) {
      try {
        meet();
        return;
      } catch (PsTimeoutException late) {
        if (System.nanoTime() - start > LONGEST_WORK.toNanos()
            || Thread.currentThread().isInterrupted()) {
          throw late;
        }
        ps.tables(); // throws if it is the servers that do not answer
      }
    }
  }

  /** Returns the value that rank 0 has given. */
  long fromLeader(long value) {
    meet();
    float[] pieces = new float[PIECES_OF_A_LONG];
    split(value, FLOAT_BITS, pieces, 0, PIECES_OF_A_LONG);
    ps.broadcast(0, pieces);
    return join(pieces, 0, PIECES_OF_A_LONG, FLOAT_BITS);
  }

  /** Returns every worker's value, by rank. */
  long[] gather(long value) {
    float[] own = new float[size() * PIECES_OF_A_LONG];
    split(value, FLOAT_BITS, own, rank() * PIECES_OF_A_LONG, PIECES_OF_A_LONG);
    float[] all = allReduce(own);
    return IntStream.range(0, size())
        .mapToLong(rank -> join(all, rank * PIECES_OF_A_LONG, PIECES_OF_A_LONG, FLOAT_BITS))
        .toArray();
  }

  /** Returns the sum in double precision, with the same bits for all. */
  double sum(double value) {
    return Arrays.stream(gather(Double.doubleToRawLongBits(value)))
        .mapToDouble(Double::longBitsToDouble)
        .reduce(0, Double::sum);
  }

  /** Replaces counts by their sums. All workers give the same bound, which no count exceeds. */
  void sum(long[] counts, long bound) {
    int bits = FLOAT_BITS - bitsOf(size() - 1); // leaves room for the carries
    int pieces = (bitsOf(bound) + bits - 1) / bits;
    float[] own = new float[counts.length * pieces];
    for (int i = 0; i < counts.length; i++) {
      split(counts[i], bits, own, i * pieces, pieces);
    }
    float[] sums = allReduce(own);
    Arrays.setAll(counts, i -> join(sums, i * pieces, pieces, bits));
  }

  private float[] allReduce(float[] values) {
    float meeting = meetings % (1 << FLOAT_BITS) + 1;
    int slots = values.length;
    float[] sums = Arrays.copyOf(values, slots + size());
    sums[slots + rank()] = meeting;
    ps.allReduce(sums);
    meetings++;
    refuseIf(
        rank -> sums[slots + rank] == 0, "left the job before the end; its own output says why");
    float latest =
        (float) IntStream.range(slots, sums.length).mapToDouble(i -> sums[i]).max().orElseThrow();
    refuseIf(
        rank -> sums[slots + rank] < latest,
        "started again while the others ran; restart them all");
    return sums;
  }

  private void refuseIf(IntPredicate atFault, String fault) {
    int[] ranks = IntStream.range(0, size()).filter(atFault).toArray();
    if (ranks.length > 0) {
      throw TrainingException.refused(
          (ranks.length == 1
                  ? "worker " + ranks[0]
                  : "each of the workers " + Arrays.toString(ranks))
              + " "
              + fault);
    }
  }

  private static int bitsOf(long value) {
    return Long.SIZE - Long.numberOfLeadingZeros(value);
  }

  private static void split(long value, int bits, float[] into, int at, int pieces) {
    for (int i = 0; i < pieces; i++) {
      into[at + i] = (float) ((value >>> (i * bits)) & ((1L << bits) - 1));
    }
  }

  private static long join(float[] from, int at, int pieces, int bits) {
    long value = 0;
    for (int i = 0; i < pieces; i++) {
      value += (long) from[at + i] << (i * bits);
    }
    return value;
  }
}
