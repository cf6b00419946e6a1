package io.ps4j.client.internal;

import io.ps4j.proto.v1.Absence;
import java.util.List;
import java.util.stream.Collectors;

/** Words for the workers that a wait has missed. */
final class Absences {
  private static final int MAX_EXPLAINED = 8;

  private Absences() {}

  static String describe(List<Absence> missing) {
    String some =
        missing.stream()
            .limit(MAX_EXPLAINED)
            .map(absence -> "worker " + absence.getRank() + " (" + stateOf(absence) + ")")
            .collect(Collectors.joining(", "));
    List<Integer> rest = missing.stream().skip(MAX_EXPLAINED).map(Absence::getRank).toList();
    return rest.isEmpty() ? some : some + " and the workers " + rest;
  }

  private static String stateOf(Absence absence) {
    return switch (absence.getState()) {
      case NOT_JOINED -> "not joined";
      case NOT_BACK -> "not joined since the job was started again";
      case DEAD -> "no heartbeat for " + absence.getSilentMillis() + " ms";
      default ->
          absence.getWaitingAt().isEmpty() ? "alive" : "waiting at " + absence.getWaitingAt();
    };
  }
}
