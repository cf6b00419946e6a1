package io.ps4j.server.internal;

import io.ps4j.proto.v1.Chain;
import io.ps4j.proto.v1.ServerEntry;
import io.ps4j.proto.v1.Topology;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * Says when a server should hand its shards over: after all copying, and after the lower ranks.
 * Calls wait for a handover, which takes far longer beside other moves. One thread uses it.
 */
final class HandoverTurn {
  /** A move elsewhere may be slow, or stuck. */
  static final long LONGEST_WAIT_NANOS = TimeUnit.SECONDS.toNanos(10);

  /** The calls that waited for the last change get through before the next begins. */
  static final long CALM_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  private final int rank;
  private final LongSupplier nanoClock;
  private OptionalLong waitingSinceNanos = OptionalLong.empty();
  private long lastVersion = -1;
  private long changedNanos;

  HandoverTurn(int rank, LongSupplier nanoClock) {
    this.rank = rank;
    this.nanoClock = nanoClock;
  }

  /** The first question begins the wait. */
  boolean isDue(Topology topology) {
    long now = nanoClock.getAsLong();
    long since = waitingSinceNanos.orElse(now);
    waitingSinceNanos = OptionalLong.of(since);
    if (topology.getVersion() != lastVersion) {
      lastVersion = topology.getVersion();
      changedNanos = now;
    }
    boolean isNext = topology.getChainsList().stream().noneMatch(one -> goesFirst(one, topology));
    return (isNext && now - changedNanos >= CALM_NANOS) || now - since >= LONGEST_WAIT_NANOS;
  }

  /** For when it has nothing to hand over, or has copying of its own to do first. */
  void reset() {
    waitingSinceNanos = OptionalLong.empty();
  }

  private boolean goesFirst(Chain chain, Topology topology) {
    int primary = chain.getCopies(0);
    return topology.getServers(primary).getState() == ServerEntry.State.UP
        && (chain.getLearnersCount() > 0 || (chain.hasNextPrimary() && primary < rank));
  }
}
