package io.ps4j.client.internal;

import io.ps4j.client.PsUnreachableException;

/** What has become of another worker's process. */
enum Fate {
  PRESENT("has not answered"),
  LEFT("has left the job"),
  DEAD("has stopped sending heartbeats"),
  REPLACED("was replaced");

  private final String predicate;

  Fate(String predicate) {
    this.predicate = predicate;
  }

  /** The failure of a call that needed that worker. */
  PsUnreachableException failure(String name, int rank, boolean mayHaveRun) {
    return new PsUnreachableException(
        "%s failed: worker %d %s%s"
            .formatted(name, rank, predicate, mayHaveRun ? "; its outcome is unknown" : ""));
  }
}
