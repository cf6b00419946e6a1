package io.ps4j.server.internal;

import io.ps4j.proto.v1.ErrorKind;
import java.util.Collection;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Whether calls may read and change a {@link HostedTable} now, and the refusal if they may not. */
final class Availability {
  /** Read under a shard's lock, so a change holds once each lock has been taken and released. */
  enum Access {
    OPEN,

    /** Deltas are being applied, and changes wait. */
    READ_ONLY,

    /** It is being replaced, and all calls wait. */
    LOADING,

    /** A load has failed midway. */
    BROKEN,
    DROPPED
  }

  /** Calls wait this long for a load that was cut short to start again, as after a failover. */
  private static final long LOAD_RETRY_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final String name;
  private final Shards shards;
  private volatile Access access = Access.OPEN;

  /** The topology says that a load has begun to replace the table, and has not ended. */
  private volatile boolean marked;

  private volatile long awaitsLoadSinceNanos;
  private volatile Set<Integer> lostShards = Set.of();
  private volatile String lastCheckpoint = "";

  Availability(String name, Shards shards) {
    this.name = name;
    this.shards = shards;
  }

  void setLost(Collection<Integer> lost, String checkpoint) {
    lastCheckpoint = checkpoint;
    lostShards = Set.copyOf(lost);
  }

  void setMarked(boolean isMarked) {
    awaitsLoadSinceNanos = System.nanoTime();
    marked = isMarked;
  }

  /** Calls that are at work may not have seen it: {@link HostedTable#setAccess} waits for them. */
  synchronized void set(Access next) {
    awaitsLoadSinceNanos = System.nanoTime();
    access = isDropped() ? access : next;
  }

  /** Refuses a shard that has moved away, or whose rows were lost. */
  void checkServed(Shard shard) {
    shard.checkServed();
    if (!lostShards.isEmpty() && lostShards.contains(shard.number)) {
      throw new Refusal(
          ErrorKind.TABLE_GONE,
          "table %s has lost every copy of shard %d; %s"
              .formatted(
                  name,
                  shard.number,
                  lastCheckpoint.isEmpty()
                      ? "the cluster has saved no checkpoint, so load one or drop the table"
                      : "load the last checkpoint, " + lastCheckpoint + ", or drop the table"));
    }
  }

  void checkReadable() {
    switch (access()) {
      case OPEN, READ_ONLY -> {}
      case LOADING -> throw beingLoaded();
      case BROKEN ->
          throw new Refusal(
              ErrorKind.TABLE_GONE,
              "table " + name + " is unavailable, since a load failed midway; load it again");
      case DROPPED -> throw new Refusal(ErrorKind.TABLE_GONE, "table " + name + " was dropped");
    }
  }

  void checkChangeable() {
    checkReadable();
    if (access == Access.READ_ONLY) {
      throw beingLoaded();
    }
    shards.seal.check();
  }

  /** A server without shards has no part in a load, so it cannot tell that one has failed. */
  Access access() {
    Access own = access;
    if (!marked || own != Access.OPEN) {
      return own;
    }
    boolean mayGoOn = System.nanoTime() - awaitsLoadSinceNanos < LOAD_RETRY_NANOS;
    return mayGoOn || shards.owned.isEmpty() ? Access.LOADING : Access.BROKEN;
  }

  boolean isOpen() {
    return access() == Access.OPEN;
  }

  boolean isDropped() {
    return access == Access.DROPPED;
  }

  boolean isMarked() {
    return marked;
  }

  /** Whether only a load or a drop can help it. */
  boolean isUnavailable() {
    return access() == Access.BROKEN || !lostShards.isEmpty();
  }

  private Refusal beingLoaded() {
    return new Refusal(ErrorKind.BUSY, "table " + name + " is being loaded");
  }
}
