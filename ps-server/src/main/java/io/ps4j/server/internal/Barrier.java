package io.ps4j.server.internal;

import io.ps4j.proto.v1.Gathering;
import java.util.SortedMap;
import java.util.TreeMap;

/** One barrier of a job, which opens again and again. Its group's lock guards it. */
final class Barrier {
  private final SortedMap<Integer, Member.Wait> waiting = new TreeMap<>();
  private String purpose = "";

  /** How often it has opened. */
  long round;

  Gathering last = Gathering.getDefaultInstance();

  void arrive(Member.Wait wait, String given) {
    if (!waiting.isEmpty() && !purpose.equals(given)) {
      throw Refusal.invalid(
          "worker %d has called %s, but worker %d has called %s"
              .formatted(wait.attendee.getRank(), given, waiting.firstKey(), purpose));
    }
    Member.Wait earlier = waiting.put(wait.attendee.getRank(), wait);
    if (earlier != null) {
      earlier.withdrawn = true; // given up by a client that could not say so
    }
    purpose = given;
  }

  void withdraw(int rank) {
    Member.Wait wait = waiting.remove(rank);
    if (wait != null) {
      wait.withdrawn = true;
    }
  }

  boolean has(int rank) {
    return waiting.containsKey(rank);
  }

  boolean isEmpty() {
    return waiting.isEmpty();
  }

  /** Only those who have not left ever wait here, so counting them is enough. */
  void openIfComplete(int quorum) {
    if (!waiting.isEmpty() && waiting.size() >= quorum) {
      var gathering = Gathering.newBuilder().setRound(round++);
      waiting.values().forEach(wait -> gathering.addAttendees(wait.attendee));
      last = gathering.build();
      waiting.values().forEach(wait -> wait.gathering = last);
      waiting.clear();
    }
  }
}
