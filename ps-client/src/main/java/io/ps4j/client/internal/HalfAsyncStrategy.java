package io.ps4j.client.internal;

import io.ps4j.client.PsException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.internal.config.DurationText;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * This process's threads sum their pushes and step together. Other processes are not waited for.
 */
final class HalfAsyncStrategy extends HoldingStrategy {
  /** Nothing tells of a thread's end, so those who wait for one look this often. */
  private static final long LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  private static final class Round {
    final Set<Thread> stepped = new HashSet<>();

    /** Its pushes, once it is closed to further threads. */
    @Nullable Shipment shipment;
  }

  /** Pushes on their way. A flush, a change and close wait for them from when they are taken. */
  private final class Shipment {
    private final Calls.Promise promise = calls.promise(false);
    private final HeldPushes pushes = takeHeld();
    private final CompletableFuture<Void> earlier = allShipped;
    private final CompletableFuture<Optional<RuntimeException>> outcome = new CompletableFuture<>();

    /** Under the lock. */
    Shipment() {
      int pushers = roster.takePushers();
      pushes.divideBy(mean ? Math.max(1, pushers) : 1);
      allShipped = CompletableFuture.allOf(earlier, outcome);
    }

    /** Once. A flush reports the failures that are {@code kept}, and {@link #await} the rest. */
    void send(Predicate<RuntimeException> kept) {
      List<RuntimeException> failures;
      try {
        failures = pushes.send(HalfAsyncStrategy.this).values().stream().distinct().toList();
      } catch (RuntimeException | Error unsent) {
        failures = List.of(new PsException("the threads' pushes were not all sent: " + unsent));
      }
      promise.settle(failures.stream().filter(kept).reduce(Failures::attach).orElse(null));
      outcome.complete(failures.stream().filter(kept.negate()).reduce(Failures::attach));
    }

    /** Every call in it has a deadline. */
    Optional<RuntimeException> await() {
      earlier.join();
      return outcome.join();
    }
  }

  private final boolean mean;

  /** Guards the fields below. */
  private final Object rounds = new Object();

  private final HalfAsyncRoster roster;
  private Round open = new Round();
  private CompletableFuture<Void> allShipped = CompletableFuture.allOf();
  private boolean closing;

  HalfAsyncStrategy(Cluster cluster, Membership membership, int threads, boolean mean) {
    super(cluster, membership);
    this.mean = mean;
    roster = new HalfAsyncRoster(threads);
  }

  @Override
  public void push(TableRef table, long[] keys, int count, float[] gradients) {
    hold(() -> super.push(table, keys, count, gradients));
  }

  @Override
  public void push(DenseTransfers table, Regions gradients) {
    hold(() -> super.push(table, gradients));
  }

  @Override
  public void beforeChange(@Nullable TableRef table) {
    Shipment shipment;
    synchronized (rounds) {
      shipment = new Shipment();
    }
    shipment.send(Strategy::outlastsChange);
    Optional<?> unused = shipment.await();
  }

  @Override
  public void sendHeldPushes() {
    synchronized (rounds) {
      if (holdsPushes()) {
        Shipment shipment = new Shipment();
        Threads.CALLBACKS.execute(() -> shipment.send(failure -> true));
      }
    }
  }

  @Override
  public void finishThread() {
    synchronized (rounds) {
      roster.finish(Thread.currentThread());
      rounds.notifyAll();
    }
  }

  @Override
  void step() {
    stepOfThisThread().orElseThrow().run();
  }

  @Override
  public Optional<Runnable> stepOfThisThread() {
    Thread caller = Thread.currentThread();
    long deadline = membership.deadline();
    Round round;
    synchronized (rounds) {
      round = open;
      round.stepped.add(caller);
      roster.enter(caller);
    }
    return Optional.of(() -> await(round, caller, deadline));
  }

  @Override
  boolean stepsByThread() {
    return true;
  }

  @Override
  void finish() {
    synchronized (rounds) {
      closing = true;
      rounds.notifyAll();
      sendHeldPushes();
    }
  }

  private void hold(Runnable addition) {
    synchronized (rounds) {
      checkOpen();
      addition.run();
      roster.push(Thread.currentThread());
    }
  }

  private void checkOpen() {
    membership.checkOpen();
    if (closing) {
      throw new IllegalStateException("the client is closed");
    }
  }

  /** Whoever finds the round complete sends it. */
  private void await(Round round, Thread caller, long deadlineNanos) {
    Shipment shipment;
    boolean sends = false;
    synchronized (rounds) {
      while (round.shipment == null && !roster.isComplete(round.stepped)) {
        pause(round, caller, deadlineNanos);
      }
      shipment = round.shipment;
      if (shipment == null) {
        shipment = new Shipment();
        sends = true;
        round.shipment = shipment;
        open = new Round();
        countStep();
        rounds.notifyAll();
      }
    }
    if (sends) {
      shipment.send(failure -> false);
    }
    Failures.throwIfAny(shipment.await());
    calls.reportFailures();
  }

  private void pause(Round round, Thread caller, long deadlineNanos) {
    try {
      checkOpen();
      if (System.nanoTime() - deadlineNanos >= 0) {
        throw new PsTimeoutException(
            "the step timed out after %s: it is waiting for %s"
                .formatted(
                    DurationText.describe(cluster.settings().timeout()),
                    roster.describeMissing(round.stepped)));
      }
      TimeUnit.NANOSECONDS.timedWait(rounds, LOOK_NANOS);
    } catch (InterruptedException interrupt) {
      round.stepped.remove(caller);
      throw Call.interrupted("the step");
    } catch (RuntimeException failure) {
      round.stepped.remove(caller);
      throw failure;
    }
  }
}
