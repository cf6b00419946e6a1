package io.ps4j.client.internal;

/** Bounded staleness: pushes go out at once, and a step waits for workers too far behind. */
final class StaleStrategy extends Strategy {
  private final int staleness;
  private final Object stepping = new Object();

  StaleStrategy(Cluster cluster, Membership membership, int staleness) {
    super(cluster, membership);
    this.staleness = staleness;
  }

  @Override
  void step() {
    synchronized (stepping) {
      long deadline = membership.deadline();
      calls.flush(); // whoever counts on this step must find its pushes
      long round = membership.round();
      membership.advance("the step of round " + round, round + 1, staleness, deadline);
      countStep();
    }
  }
}
