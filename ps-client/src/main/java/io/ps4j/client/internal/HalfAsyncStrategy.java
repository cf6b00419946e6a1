package io.ps4j.client.internal;

import io.ps4j.client.PsTimeoutException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * This process's threads sum their pushes and step together. Other processes are not waited for.
 */
final class HalfAsyncStrategy extends HoldingStrategy {
  /** Nothing tells of a thread's end, so those who wait for one look this often. */
  private static final long LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  private static final class Round {
    final Set<Thread> pushed = new HashSet<>();
    final Set<Thread> stepped = new HashSet<>();

    /** Once it is closed to further threads, this completes with its pushes. */
    @Nullable CompletableFuture<Void> sent;
  }

  private final int threads;
  private final boolean mean;
  private final Object rounds = new Object();

  /** With a fixed number of threads: those that have taken part and not finished, and the rest. */
  private final Set<Thread> known = new HashSet<>();

  private int finished;
  private Round open = new Round();

  /** With 0 threads, a round waits for those that have pushed in it. */
  HalfAsyncStrategy(Cluster cluster, Membership membership, int threads, boolean mean) {
    super(cluster, membership);
    this.threads = threads;
    this.mean = mean;
  }

  @Override
  public void push(TableRef table, long[] keys, int count, float[] gradients) {
    synchronized (rounds) {
      super.push(table, keys, count, gradients);
      enter(open.pushed);
    }
  }

  @Override
  public void push(DenseTransfers table, Regions gradients) {
    synchronized (rounds) {
      super.push(table, gradients);
      enter(open.pushed);
    }
  }

  @Override
  public void beforeChange(@Nullable TableRef table) {
    send(takePushes());
  }

  @Override
  public void sendHeldPushes() {
    for (Operation<Void> push : takePushes().operations().values()) {
      CompletableFuture<?> unused = calls.start(push); // a flush reports its failure
    }
  }

  @Override
  public void finishThread() {
    synchronized (rounds) {
      known.remove(Thread.currentThread());
      open.pushed.remove(Thread.currentThread());
      finished++;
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
      enter(round.stepped);
    }
    return Optional.of(() -> await(round, caller, deadline));
  }

  private void enter(Set<Thread> some) {
    some.add(Thread.currentThread());
    if (threads > 0) {
      known.add(Thread.currentThread());
    }
  }

  /** Whoever finds the round complete sends it. */
  private void await(Round round, Thread caller, long deadlineNanos) {
    HeldPushes pushes = null;
    CompletableFuture<Void> sent;
    synchronized (rounds) {
      while (round.sent == null && !isComplete(round)) {
        pause(round, caller, deadlineNanos);
      }
      sent = round.sent;
      if (sent == null) {
        sent = new CompletableFuture<>();
        round.sent = sent;
        pushes = takePushes();
        open = new Round();
        rounds.notifyAll();
      }
    }
    if (pushes != null) {
      try {
        countStep();
        send(pushes);
        sent.complete(Operation.nothing());
      } catch (RuntimeException | Error failure) {
        sent.completeExceptionally(failure);
        throw failure;
      }
    }
    try {
      sent.join();
    } catch (CompletionException wrapped) {
      throw wrapped.getCause() instanceof RuntimeException failure ? failure : wrapped;
    }
  }

  private boolean isComplete(Round round) {
    int before = known.size();
    known.removeIf(thread -> !thread.isAlive() && !round.stepped.contains(thread));
    finished += before - known.size();
    return late(round).findAny().isEmpty() && round.stepped.size() + finished >= threads;
  }

  private Stream<Thread> late(Round round) {
    return Stream.concat(round.pushed.stream(), known.stream())
        .distinct()
        .filter(thread -> thread.isAlive() && !round.stepped.contains(thread));
  }

  private void pause(Round round, Thread caller, long deadlineNanos) {
    try {
      membership.checkOpen();
      if (System.nanoTime() - deadlineNanos >= 0) {
        List<String> late = late(round).map(Thread::getName).sorted().toList();
        throw new PsTimeoutException(
            "the step timed out after %s: it is waiting for %s"
                .formatted(
                    ClientSettings.describe(cluster.settings().timeout()),
                    late.isEmpty()
                        ? (threads - finished - round.stepped.size())
                            + " of "
                            + threads
                            + " threads to begin"
                        : "the threads " + late));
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

  private HeldPushes takePushes() {
    synchronized (rounds) {
      HeldPushes pushes = takeHeld();
      pushes.divideBy(mean ? Math.max(1, open.pushed.size()) : 1);
      open.pushed.clear();
      return pushes;
    }
  }

  private void send(HeldPushes pushes) {
    calls.runAll(pushes.operations().values());
  }
}
