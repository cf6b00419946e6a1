package io.ps4j.client.internal;

import io.ps4j.client.PsException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.table.SparseSpec;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One table's pushes on their way to being merged and sent, a batch at a time. Thread-safe. */
final class MergeQueue {
  /*
   * Callers only queue a copy. One merge thread at a time sums the queue into the batch, and sends
   * that and waits for it. So batches arrive in order, and a slow server fills the queue, at which
   * callers wait.
   */

  private record Entry(Consumer<HeldPushes> addition, Calls.Promise promise, long queuedNanos) {}

  private final Cluster cluster;
  private final String name;
  private final Merging settings;
  private final Merging.Batches batches;
  private final Executor mergers;
  private final Queue<Entry> queue = new ArrayDeque<>();

  /** Pushes so far: those queued, those wanted at once, and those answered or failed. */
  private long queued;

  private long urgent;
  private long ended;
  private boolean working;
  private @Nullable Future<?> timer;

  /** The merge thread's own. */
  private final List<Entry> batch = new ArrayList<>();

  private HeldPushes sums;

  MergeQueue(Cluster cluster, TableRef table, Merging settings, Executor mergers) {
    this.cluster = cluster;
    this.name = "push to " + table.spec().name();
    this.settings = settings;
    this.batches = table.spec() instanceof SparseSpec ? settings.sparse() : settings.dense();
    this.mergers = mergers;
    sums = new HeldPushes(cluster);
  }

  /** Waits for room. The future completes when the merged push has been applied. */
  synchronized CompletableFuture<Void> add(Consumer<HeldPushes> addition, boolean watched) {
    await(() -> queue.size() < settings.maxQueuedCalls());
    Calls.Promise promise = cluster.calls().promise(watched);
    queue.add(new Entry(addition, promise, System.nanoTime()));
    queued++;
    wake();
    return promise.future();
  }

  synchronized long queued() {
    return queued;
  }

  synchronized long ended() {
    return ended;
  }

  /** Has what is queued now leave without waiting for more, and returns how many pushes that is. */
  synchronized long hurry() {
    urgent = queued;
    if (ended < urgent) {
      wake();
    }
    return urgent;
  }

  synchronized void drain() {
    long target = hurry();
    await(() -> ended >= target);
  }

  private void await(BooleanSupplier condition) {
    Duration timeout = cluster.settings().timeout();
    long deadline = System.nanoTime() + timeout.toNanos();
    while (!condition.getAsBoolean()) {
      long left = deadline - System.nanoTime();
      if (left <= 0) {
        throw new PsTimeoutException(
            "a call timed out after %s behind a merged %s that %s had not answered; it was not sent"
                .formatted(ClientSettings.describe(timeout), name, cluster.busyServers()));
      }
      try {
        TimeUnit.NANOSECONDS.timedWait(this, left);
      } catch (InterruptedException interrupt) {
        throw Call.interrupted(name);
      }
    }
  }

  private synchronized void wake() {
    if (!working) {
      working = true;
      mergers.execute(this::work);
    }
  }

  /** Sends at most one batch, so that the tables take turns on the merge threads. */
  private void work() {
    while (batch.size() < batches.limit()) {
      Entry next;
      synchronized (this) {
        next = queue.poll();
        notifyAll();
        if (next == null && !isDue()) {
          working = false;
          return;
        }
      }
      if (next == null) {
        break;
      }
      batch.add(next);
      try {
        next.addition.accept(sums);
      } catch (RuntimeException | OutOfMemoryError failure) {
        end(new PsException("a merged " + name + " was not sent: " + failure));
        return;
      }
    }
    end(send());
  }

  /** If it is not, the timer will look again. */
  private boolean isDue() {
    if (batch.isEmpty()) {
      return false;
    }
    long left = batch.get(0).queuedNanos + batches.interval().toNanos() - System.nanoTime();
    if (ended < urgent || left <= 0) {
      return true;
    }
    if (timer == null) {
      timer = Threads.schedule(this::onTimer, left);
    }
    return false;
  }

  private synchronized void onTimer() {
    timer = null;
    wake();
  }

  private @Nullable RuntimeException send() {
    try {
      sums.divideBy(settings.mean() ? batch.size() : 1);
      sums.operations().values().forEach(cluster.calls()::run);
      return null;
    } catch (RuntimeException failure) {
      return failure;
    } catch (OutOfMemoryError failure) {
      return new PsException("a merged " + name + " was only partly sent: " + failure);
    }
  }

  private void end(@Nullable RuntimeException failure) {
    List<Entry> done = List.copyOf(batch);
    batch.clear();
    sums = new HeldPushes(cluster);
    synchronized (this) {
      ended += done.size();
      notifyAll();
      if (timer != null) {
        timer.cancel(false);
        timer = null;
      }
      working = false;
      if (!queue.isEmpty()) {
        wake();
      }
    }
    done.forEach(entry -> entry.promise.settle(failure));
  }
}
