package io.ps4j.client.internal;

import io.ps4j.client.PsException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.internal.config.DurationText;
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
   * callers wait. A push that is still in the queue at its deadline fails there, so that a dead
   * server costs a flush two timeouts, however long the queue.
   */

  private record Entry(
      Consumer<HeldPushes> addition, Calls.Promise promise, boolean watched, long queuedNanos) {}

  private final Cluster cluster;
  private final String name;
  private final Merging settings;
  private final int limit;
  private final long intervalNanos;
  private final Duration timeout;
  private final Executor mergers;
  private final BooleanSupplier closing;
  private final Queue<Entry> queue = new ArrayDeque<>();

  /** Pushes so far: those queued, those wanted at once, and those answered or failed. */
  private long queued;

  private long urgent;
  private long ended;
  private long acknowledged;
  private boolean working;
  private @Nullable Future<?> timer;

  /** The merge thread's own. */
  private final List<Entry> batch = new ArrayList<>();

  private HeldPushes sums;

  MergeQueue(
      Cluster cluster,
      TableRef table,
      Merging settings,
      Executor mergers,
      BooleanSupplier closing) {
    this.cluster = cluster;
    this.name = "push to " + table.spec().name();
    this.settings = settings;
    this.mergers = mergers;
    this.closing = closing;
    var batches = table.spec() instanceof SparseSpec ? settings.sparse() : settings.dense();
    limit = batches.limit();
    timeout = cluster.settings().timeout();
    // A flush can come to wait for a push that another thread made just after it began.
    intervalNanos = Math.min(batches.interval().toNanos(), timeout.toNanos());
    sums = new HeldPushes(cluster);
  }

  /** Waits for room. The future completes when the merged push has been applied. */
  synchronized CompletableFuture<Void> add(Consumer<HeldPushes> addition, boolean watched) {
    await(() -> queue.size() < settings.maxQueuedCalls());
    Calls.Promise promise = cluster.calls().promise(watched);
    queue.add(new Entry(addition, promise, watched, System.nanoTime()));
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

  /** How many pushes had ended when a caller's future was last completed. */
  synchronized long acknowledged() {
    return acknowledged;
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
    long deadline = System.nanoTime() + timeout.toNanos();
    while (!condition.getAsBoolean()) {
      long left = deadline - System.nanoTime();
      if (left <= 0) {
        throw notSent();
      }
      try {
        TimeUnit.NANOSECONDS.timedWait(this, left);
      } catch (InterruptedException interrupt) {
        throw Call.interrupted(name);
      }
    }
  }

  private PsException notSent() {
    return new PsTimeoutException(
        "a call timed out after %s behind a merged %s that %s had not answered; it was not sent"
            .formatted(DurationText.describe(timeout), name, cluster.busyServers()));
  }

  private synchronized void wake() {
    if (!working) {
      working = true;
      mergers.execute(this::work);
    }
  }

  /** Sends at most one batch, so that the tables take turns on the merge threads. */
  private void work() {
    while (batch.size() < limit) {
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
      if (System.nanoTime() - next.queuedNanos > timeout.toNanos()) {
        expire(next);
        continue;
      }
      batch.add(next);
      try {
        next.addition.accept(sums);
      } catch (RuntimeException | Error failure) {
        end(new PsException("a merged " + name + " was not sent: " + failure));
        return;
      }
    }
    end(send());
  }

  /** Pushes end in order, so the batch before this one goes first. */
  private void expire(Entry late) {
    if (!batch.isEmpty()) {
      settleBatch(send());
    }
    batch.add(late);
    settleBatch(notSent());
  }

  /** If it is not, the timer will look again. */
  private boolean isDue() {
    if (batch.isEmpty()) {
      return false;
    }
    long left = batch.get(0).queuedNanos + intervalNanos - System.nanoTime();
    if (ended < urgent || left <= 0 || closing.getAsBoolean()) {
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
    } catch (Error failure) {
      return new PsException("a merged " + name + " was only partly sent: " + failure);
    }
  }

  private void end(@Nullable RuntimeException failure) {
    settleBatch(failure);
    synchronized (this) {
      working = false;
      if (!queue.isEmpty()) {
        wake();
      }
    }
  }

  private void settleBatch(@Nullable RuntimeException failure) {
    sums = new HeldPushes(cluster);
    synchronized (this) {
      ended += batch.size();
      acknowledged = batch.stream().anyMatch(Entry::watched) ? ended : acknowledged;
      // No user's code runs here, and whoever is woken must find the failure.
      batch.forEach(entry -> entry.promise.settle(failure));
      notifyAll();
      if (timer != null) {
        timer.cancel(false);
        timer = null;
      }
    }
    batch.clear();
  }
}
