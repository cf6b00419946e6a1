package io.ps4j.client.internal;

import io.ps4j.proto.v1.Meeting;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * All that a client does as a worker: its rank, its mode, barriers and collectives. Thread-safe.
 */
public final class Teamwork {
  private final Cluster cluster;
  private final Calls calls;
  private final Membership membership;
  private final Strategy strategy;
  private final Collective collective;
  private final AtomicBoolean closed = new AtomicBoolean();

  /** The barriers that a thread is waiting at. A rank counts once, so a second would be lost. */
  private final Set<String> waitingAt = ConcurrentHashMap.newKeySet();

  /** Async steps and collectives run in the order of their calls, which all workers must share. */
  private CompletableFuture<?> lastInOrder = CompletableFuture.allOf();

  /** Joins the job, if the client has one to share. */
  public Teamwork(Cluster cluster, ModeSettings mode, boolean shared, Duration lease) {
    this.cluster = cluster;
    this.calls = cluster.calls();
    membership = new Membership(cluster, shared, mode.agreed(), lease);
    strategy = mode.strategy(cluster, membership);
    collective = new Collective(cluster, membership);
    try {
      strategy.catchUp(membership.join(), false);
    } catch (RuntimeException unjoined) {
      membership.stopBeating();
      cluster.abort();
      throw unjoined;
    }
  }

  public Strategy strategy() {
    return strategy;
  }

  public Membership membership() {
    return membership;
  }

  public void flush() {
    strategy.sendHeldPushes();
    calls.flush();
  }

  public void step() {
    membership.checkOpen();
    strategy.step();
  }

  /** The steps of a barrier, which fail at once for a wrong name. */
  public Runnable barrier(String name) {
    if (name.isBlank() || name.length() > 256) {
      throw new IllegalArgumentException("a barrier needs a name of 1 to 256 characters");
    }
    return () -> {
      long deadline = membership.deadline();
      if (!waitingAt.add(name)) {
        throw new IllegalStateException("this worker is already waiting at barrier " + name);
      }
      long ticket = membership.openTicket();
      try {
        flush();
        membership.meet(
            "barrier " + name, Meeting.newBuilder().setName(name).setTicket(ticket), deadline);
      } finally {
        membership.closeTicket(ticket);
        waitingAt.remove(name);
      }
    };
  }

  /** The steps of a collective on a copy of the values, which they leave as they are on failure. */
  public Runnable collective(float[] values, int root) {
    int count = cluster.settings().workerCount();
    membership.checkOpen();
    float[] copy = values.clone();
    return () -> {
      if (count > 1) {
        collective.run(copy, root, copy);
        System.arraycopy(copy, 0, values, 0, copy.length);
      }
    };
  }

  public CompletableFuture<Void> start(Runnable steps) {
    membership.checkOpen();
    return CompletableFuture.runAsync(steps, Threads.CALLBACKS);
  }

  public synchronized CompletableFuture<Void> startInOrder(Runnable steps) {
    membership.checkOpen();
    CompletableFuture<Void> next =
        lastInOrder.handle((any, failure) -> true).thenRunAsync(steps, Threads.CALLBACKS);
    lastInOrder = next;
    return next.copy();
  }

  /** Runs the steps on this thread, after the async ones that came before. */
  public void runInOrder(Runnable steps) {
    CompletableFuture<?> earlier;
    synchronized (this) {
      earlier = lastInOrder;
    }
    earlier.handle((any, failure) -> true).join();
    steps.run();
  }

  /** Paddle's finalize_worker: all pushes land before the others stop waiting for this rank. */
  public void close() {
    if (closed.getAndSet(true)) {
      return;
    }
    try {
      runInOrder(strategy::finish);
    } finally {
      try {
        calls.awaitOpen();
        membership.leave().ifPresent(lastStep -> strategy.catchUp(lastStep, true));
      } finally {
        cluster.close();
      }
    }
  }
}
