package io.ps4j.client.internal;

import io.ps4j.client.PsException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.PsUnreachableException;
import io.ps4j.client.internal.config.DurationText;
import io.ps4j.proto.internal.ShardMap;
import java.util.Arrays;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** In an elastic cluster, takes the requests that a lane cannot deliver to another. Thread-safe. */
final class Rerouter {
  /*
   * A request is never split again, since the shards know it by its identity. It goes as it is to
   * the primary of one of its shards, which relays the parts of any others. While that primary
   * cannot be reached any other server does, and so finds its successor as soon as there is one.
   *
   * Only the deadline ends the tries. Between two of them a request belongs to a timer task.
   */

  enum Cause {
    /** The same server may take it in a moment. */
    BUSY,
    /** The server lacks one of its shards, or could not pass it on. */
    MISROUTED,
    /** The connection has broken, or the server is absent. */
    UNREACHED
  }

  private static final long FIRST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
  private static final long LONGEST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  /** What lasts longer is no failover, but a load or an outage. */
  private static final long HURRY_NANOS = TimeUnit.SECONDS.toNanos(5);

  private static final long UNHURRIED_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  /** A direct call can run on the thread that sends it, which the timer's must not. */
  private static final Executor SENDERS = Threads.pool("ps4j-resend", 4);

  final MapFollower follower;
  private final Cluster cluster;
  private final Function<Cluster.Server, Lane> laneTo;

  /** {@code laneTo} keeps a request on its kind of lane. */
  Rerouter(Cluster cluster, MapFollower follower, Function<Cluster.Server, Lane> laneTo) {
    this.cluster = cluster;
    this.follower = follower;
    this.laneTo = laneTo;
  }

  /** Takes over an exchange that a lane has let go of. {@code trouble} is for its error. */
  void take(Exchange exchange, Peer from, Cause cause, String trouble) {
    long ageNanos = System.nanoTime() - exchange.submittedNanos;
    boolean hurry = ageNanos < HURRY_NANOS;
    boolean urgent = hurry && cause != Cause.BUSY;
    if (urgent || ageNanos >= Exchange.SLOW_NANOS) {
      follower.poll(from, urgent ? MapFollower.URGENT_NANOS : MapFollower.CALM_NANOS);
    }
    int tries = exchange.reroutes++;
    Runnable resend = () -> resend(exchange, from, cause, trouble);
    boolean hasJustMoved = cause == Cause.MISROUTED && exchange.wasPutOff;
    exchange.wasPutOff = cause == Cause.BUSY;
    if (hasJustMoved || (tries == 0 && cause != Cause.BUSY)) {
      SENDERS.execute(resend);
      return;
    }
    long pauseNanos =
        hurry
            ? Math.min(LONGEST_PAUSE_NANOS, FIRST_PAUSE_NANOS << Math.min(tries, 8))
            : UNHURRIED_PAUSE_NANOS;
    long leftNanos = exchange.call.deadlineNanos - System.nanoTime();
    Future<?> unused =
        Threads.schedule(() -> SENDERS.execute(resend), Math.min(pauseNanos, leftNanos));
  }

  /** What an error should add about shards that nobody serves. */
  String outage() {
    return Outage.describe(cluster);
  }

  private void resend(Exchange exchange, Peer from, Cause cause, String trouble) {
    long now = System.nanoTime();
    if (cluster.isAborted()) {
      exchange.fail(new IllegalStateException("the client is closed"));
    } else if (now - exchange.call.deadlineNanos >= 0 || exchange.isTooOldToResend(now)) {
      exchange.fail(givenUp(exchange, cause, trouble));
    } else {
      Cluster.Server server = cluster.server(choose(exchange, from));
      if (server.peer().isAbsent()) {
        take(exchange, server.peer(), Cause.UNREACHED, server.peer() + " is down");
        return;
      }
      if (cause != Cause.BUSY || !server.peer().equals(from)) {
        exchange.relay();
      }
      laneTo.apply(server).submit(exchange);
    }
  }

  /** An absent one if the request has to wait for it. */
  private int choose(Exchange exchange, Peer from) {
    ShardMap map = follower.map();
    Request request = exchange.request;
    int owner = map.ownerOf(request.shard);
    boolean toOwner =
        switch (request.aim) {
          case SHARDS -> !map.isPresent(owner) || !cluster.server(owner).peer().isSuspect();
          case ANY -> false;
          default -> true;
        };
    if (toOwner) {
      return owner;
    }
    int[] reachable =
        Arrays.stream(map.presentRanks())
            .filter(rank -> !cluster.server(rank).peer().isSuspect())
            .toArray();
    int[] ranks = reachable.length > 0 ? reachable : map.presentRanks();
    for (int i = 0; i < ranks.length; i++) {
      if (cluster.server(ranks[i]).peer().equals(from)) {
        return ranks[(i + 1) % ranks.length];
      }
    }
    return ranks.length > 0 ? ranks[exchange.reroutes % ranks.length] : owner;
  }

  private PsException givenUp(Exchange exchange, Cause cause, String trouble) {
    String outage = outage();
    boolean late = System.nanoTime() - exchange.call.deadlineNanos >= 0;
    String waited =
        DurationText.describe(late ? cluster.settings().timeout() : Exchange.LONGEST_RESEND);
    String why = trouble + outage + exchange.outcome();
    return cause == Cause.UNREACHED || !outage.isEmpty()
        ? new PsUnreachableException(
            "%s failed after %s: %s".formatted(exchange.call.name, waited, why))
        : new PsTimeoutException(
            "%s timed out after %s: %s".formatted(exchange.call.name, waited, why));
  }
}
