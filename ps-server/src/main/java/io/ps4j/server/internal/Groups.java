package io.ps4j.server.internal;

import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.JobImage;
import io.ps4j.proto.v1.Worker;
import io.ps4j.proto.v1.WorkerReply;
import io.ps4j.proto.v1.WorkerRequest;
import io.ps4j.server.internal.watch.Survey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The jobs that have workers here, and the requests that wait in them. Thread-safe. */
final class Groups {
  static final int MAX_WORKERS = 1 << 16;
  private static final long LONGEST_POLL_MILLIS = 1000;

  /** A job that comes back within this time goes on at its round. */
  private static final Duration MEMORY = Duration.ofDays(1);

  /** Beyond this many jobs, those that all workers have left are forgotten sooner. */
  private static final int MAX_JOBS = 1024;

  private static final WorkerReply UNKNOWN = WorkerReply.newBuilder().setUnknown(true).build();

  private record Poll(WorkerRequest request, CompletableFuture<Boolean> over) {}

  private record Entry(Group group, List<Poll> polls) {}

  private final LongSupplier nanoClock;
  private final Map<String, Entry> byJob = new HashMap<>();

  Groups(LongSupplier nanoClock) {
    this.nanoClock = nanoClock;
  }

  /** Holds no thread while it waits. It throws a {@link Refusal}, or the future fails with one. */
  CompletableFuture<WorkerReply> ask(WorkerRequest request) {
    return hold(request).thenApply(Supplier::get);
  }

  /** The same, but after a wait the caller chooses when the reply is worked out. */
  synchronized CompletableFuture<Supplier<WorkerReply>> hold(WorkerRequest request) {
    Entry entry = enter(request);
    if (entry == null) {
      return CompletableFuture.completedFuture(() -> UNKNOWN);
    }
    Group group = entry.group;
    long waitMillis =
        Math.min(Integer.toUnsignedLong(request.getWaitMillis()), LONGEST_POLL_MILLIS);
    if (waitMillis == 0 || group.isSettled(request)) {
      WorkerReply reply = group.answer(request);
      return CompletableFuture.completedFuture(() -> reply);
    }
    var poll = new Poll(request, new CompletableFuture<>());
    entry.polls.add(poll);
    return poll.over
        .completeOnTimeout(false, waitMillis, TimeUnit.MILLISECONDS)
        .thenApply(any -> () -> answer(group, request));
  }

  /**
   * Refuses a new or returning job whose ranks, with those of the running ones, would be too many.
   */
  synchronized void checkRoom(WorkerRequest request, Bounds bounds, long nowNanos) {
    Worker worker = request.getWorker();
    Entry known = byJob.get(worker.getJob());
    if ((request.getJoin() || request.hasResume())
        && (known == null || !known.group.fits(worker) || !known.group.roster.anyAlive(nowNanos))) {
      checkRank(worker);
      bounds.checkNewJob(
          worker.getCount(),
          ranksOf(entry -> !entry.equals(known) && entry.group.roster.anyAlive(nowNanos)));
    }
  }

  /** Changes what {@link #ask} would, and answers nothing. */
  synchronized void follow(WorkerRequest request) {
    try {
      Entry unused = enter(request);
    } catch (RuntimeException asAtTheLead) {
      // It has come as far as it did there.
    }
  }

  synchronized void endPolls() {
    for (Entry entry : byJob.values()) {
      Waiters.wake(entry.polls.stream().map(Poll::over).toList());
      entry.polls.clear();
    }
  }

  synchronized List<JobImage> images() {
    return byJob.entrySet().stream().map(one -> one.getValue().group.image(one.getKey())).toList();
  }

  /** Changes nothing. {@code nowNanos} is on the jobs' clock. */
  synchronized List<Survey.Job> survey(long nowNanos) {
    Map<String, Group> groups = new HashMap<>();
    byJob.forEach((job, entry) -> groups.put(job, entry.group));
    return GroupSurvey.of(groups, nowNanos);
  }

  synchronized void restore(JobImage image) {
    byJob.put(image.getJob(), new Entry(new Group(image), new ArrayList<>()));
  }

  /** Null if the worker is unknown. */
  private @Nullable Entry enter(WorkerRequest request) {
    Worker worker = request.getWorker();
    checkRank(worker);
    long now = nanoClock.getAsLong();
    if (!request.getJoin() && !request.hasResume() && !knows(worker)) {
      return null;
    }
    Entry entry = entryFor(request, now);
    entry.group.accept(request, now);
    wakeSettled(entry);
    return entry;
  }

  private synchronized WorkerReply answer(Group group, WorkerRequest request) {
    return group.answer(request);
  }

  private static void wakeSettled(Entry entry) {
    List<CompletableFuture<Boolean>> due = new ArrayList<>();
    entry.polls.removeIf(
        poll -> poll.over.isDone() || (entry.group.isSettled(poll.request) && due.add(poll.over)));
    Waiters.wake(due);
  }

  private static void checkRank(Worker worker) {
    if (worker.getRank() < 0
        || worker.getRank() >= worker.getCount()
        || worker.getCount() > MAX_WORKERS) {
      throw Refusal.invalid(
          "a worker needs a rank below a count of at most %d, got %d of %d"
              .formatted(MAX_WORKERS, worker.getRank(), worker.getCount()));
    }
  }

  private long ranksOf(Predicate<Entry> counted) {
    return byJob.values().stream()
        .filter(counted)
        .mapToLong(entry -> entry.group.roster.size())
        .sum();
  }

  private boolean knows(Worker worker) {
    Entry entry = byJob.get(worker.getJob());
    return entry != null && (!entry.group.fits(worker) || entry.group.hasHeardOf(worker.getRank()));
  }

  private Entry entryFor(WorkerRequest request, long now) {
    Worker worker = request.getWorker();
    Entry entry = byJob.get(worker.getJob());
    if (entry != null && entry.group.fits(worker)) {
      return entry;
    }
    if (entry != null && !request.getJoin()) {
      throw new Refusal(
          ErrorKind.REPLACED,
          "job %s has been started anew, with another mode or number of workers"
              .formatted(worker.getJob()));
    }
    if (entry != null && entry.group.roster.anyAlive(now)) {
      throw entry.group.misfit(worker);
    }
    boolean crowded = byJob.size() >= MAX_JOBS;
    boolean full = ranksOf(any -> true) > MAX_WORKERS;
    byJob
        .values()
        .removeIf(
            old ->
                old.group.roster.idleNanos(now) > MEMORY.toNanos()
                    || (crowded && old.group.roster.quorum() == 0)
                    || (full && !old.group.roster.anyAlive(now)));
    entry = new Entry(new Group(worker, now), new ArrayList<>());
    byJob.put(worker.getJob(), entry);
    return entry;
  }
}
