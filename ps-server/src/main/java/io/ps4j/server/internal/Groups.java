package io.ps4j.server.internal;

import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.Worker;
import io.ps4j.proto.v1.WorkerReply;
import io.ps4j.proto.v1.WorkerRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** The jobs that have workers here, and the requests that wait in them. Thread-safe. */
final class Groups {
  static final int MAX_WORKERS = 1 << 16;
  private static final long LONGEST_POLL_MILLIS = 1000;

  /** A job that comes back within this time goes on at its round. */
  private static final Duration MEMORY = Duration.ofDays(1);

  private record Poll(WorkerRequest request, CompletableFuture<Boolean> over) {}

  private record Entry(Group group, List<Poll> polls) {}

  private final LongSupplier nanoClock;
  private final Map<String, Entry> byJob = new HashMap<>();

  Groups(LongSupplier nanoClock) {
    this.nanoClock = nanoClock;
  }

  /** Holds no thread while it waits. The future fails with a {@link Refusal}. */
  CompletableFuture<WorkerReply> ask(WorkerRequest request) {
    var poll = new Poll(request, new CompletableFuture<>());
    List<Poll> due = new ArrayList<>();
    Group group;
    synchronized (this) {
      Entry entry = entryFor(request);
      group = entry.group;
      group.accept(request, nanoClock.getAsLong());
      entry.polls.add(poll);
      entry.polls.removeIf(
          one -> one.over.isDone() || (entry.group.isSettled(one.request) && due.add(one)));
    }
    due.forEach(one -> one.over.complete(true)); // outside the lock: an answer takes its stream's
    long waitMillis =
        Math.min(Integer.toUnsignedLong(request.getWaitMillis()), LONGEST_POLL_MILLIS);
    return poll.over
        .completeOnTimeout(false, waitMillis, TimeUnit.MILLISECONDS)
        .thenApply(any -> answer(group, request));
  }

  private synchronized WorkerReply answer(Group group, WorkerRequest request) {
    return group.answer(request, nanoClock.getAsLong());
  }

  private Entry entryFor(WorkerRequest request) {
    Worker worker = request.getWorker();
    if (worker.getRank() < 0
        || worker.getRank() >= worker.getCount()
        || worker.getCount() > MAX_WORKERS) {
      throw Refusal.invalid(
          "a worker needs a rank below a count of at most %d, got %d of %d"
              .formatted(MAX_WORKERS, worker.getRank(), worker.getCount()));
    }
    long now = nanoClock.getAsLong();
    Entry entry = byJob.get(worker.getJob());
    if (entry != null && entry.group.fits(worker)) {
      return entry;
    }
    if (entry != null && !request.getJoin()) {
      throw new Refusal(ErrorKind.REPLACED, "job " + worker.getJob() + " has been started anew");
    }
    if (entry != null && entry.group.anyAlive(now)) {
      throw entry.group.misfit(worker);
    }
    byJob.values().removeIf(old -> old.group.idleNanos(now) > MEMORY.toNanos());
    entry = new Entry(new Group(worker, now), new ArrayList<>());
    byJob.put(worker.getJob(), entry);
    return entry;
  }
}
