package io.ps4j.server.internal;

import io.ps4j.client.internal.config.DurationText;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.JobPlan;
import io.ps4j.proto.v1.JobReport;
import io.ps4j.proto.v1.JobRequest;
import io.ps4j.proto.v1.JobStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Work on a thread of its own, which callers ask after. A server's part in a save or a load also
 * goes in stages, and waits after each until the lead lets it go on. Thread-safe.
 */
final class Job {
  /**
   * A part gives up when the lead, which asks several times a second, has been silent this long.
   */
  private static final Duration LEASE = Duration.ofSeconds(30);

  private static final long LONGEST_POLL_MILLIS = 1000;
  private static final long LONGEST_TIMEOUT_MILLIS = 1L << 40;
  private static final long LOCK_POLL_MILLIS = 50;

  private record Poll(int stage, CompletableFuture<Boolean> over) {}

  /** Never fails: a failure is part of the status. */
  final CompletableFuture<JobStatus> ended = new CompletableFuture<>();

  /** The caller's, which its repeats have too. */
  final long id;

  private final boolean isPart;
  private final Duration timeout;
  private final long startNanos = System.nanoTime();
  private final JobStatus.Builder status = JobStatus.newBuilder();
  private final List<Poll> polls = new ArrayList<>();
  private JobPlan plan = JobPlan.getDefaultInstance();
  private int allowedStage;
  private volatile long lastAskedNanos = System.nanoTime();
  private volatile @Nullable Refusal cancellation;
  private volatile float progress;

  /** A job with no timeout of its own. */
  Job(long id, boolean isPart) {
    this(id, isPart, Long.MAX_VALUE);
  }

  Job(long id, boolean isPart, long unsignedTimeoutMillis) {
    this.id = id;
    this.isPart = isPart;
    this.timeout =
        Duration.ofMillis(Math.min(unsignedTimeoutMillis & Long.MAX_VALUE, LONGEST_TIMEOUT_MILLIS));
  }

  /** Runs the work on this thread, and never throws. */
  void run(Function<Job, JobReport> work) {
    JobStatus.Builder outcome = JobStatus.newBuilder().setDone(true);
    try {
      outcome.setReport(work.apply(this));
      progress = 1;
    } catch (RuntimeException | Error failure) {
      Refusal refusal = Refusal.of(failure);
      outcome.setError(refusal.getMessage()).setErrorKind(refusal.kind);
    }
    publish(now -> now.clearReport().mergeFrom(outcome.build()));
    ended.complete(status());
  }

  /** Takes in what the request allows, and answers when there is news or its wait is over. */
  CompletableFuture<JobStatus> ask(JobRequest request) {
    var poll = new Poll(request.getStage(), new CompletableFuture<>());
    lastAskedNanos = System.nanoTime();
    if (request.getCancel()) {
      cancel(ErrorKind.EXPIRED, "it was cancelled");
    }
    synchronized (this) {
      if (poll.stage > allowedStage) {
        allowedStage = poll.stage;
        plan = request.getPlan();
        notifyAll();
      }
      if (hasNews(poll)) {
        return CompletableFuture.completedFuture(status());
      }
      polls.removeIf(old -> old.over.isDone());
      polls.add(poll);
    }
    long waitMillis =
        Math.min(Integer.toUnsignedLong(request.getWaitMillis()), LONGEST_POLL_MILLIS);
    return poll.over
        .completeOnTimeout(false, waitMillis, TimeUnit.MILLISECONDS)
        .thenApply(any -> status());
  }

  /** Reports a stage as done, and returns the plan once the next may begin. */
  JobPlan finishStage(int stage, JobReport report) {
    publish(now -> now.setStage(stage).setReport(report));
    synchronized (this) {
      while (allowedStage <= stage) {
        pause(LONGEST_POLL_MILLIS);
      }
      return plan;
    }
  }

  /** Waits at most this long. Throws if the job has been given up. */
  @SuppressWarnings("WaitNotInLoop") // its callers loop
  synchronized void pause(long millis) {
    checkWanted();
    try {
      wait(millis);
    } catch (InterruptedException interrupt) {
      cancel(ErrorKind.EXPIRED, "it was interrupted");
    }
  }

  /** Runs the work with the lock, unless the job is given up while it waits. */
  <T> T holding(Lock lock, Supplier<T> work) {
    try {
      checkWanted();
      while (!lock.tryLock(LOCK_POLL_MILLIS, TimeUnit.MILLISECONDS)) {
        checkWanted();
        checkInTime("an earlier save or load");
      }
    } catch (InterruptedException interrupt) {
      throw new Refusal(ErrorKind.EXPIRED, "it was interrupted");
    }
    try {
      return work.get();
    } finally {
      lock.unlock();
    }
  }

  /** Throws if the job has been given up. Long work calls this often. */
  void checkWanted() {
    Refusal reason = cancellation;
    if (reason != null) {
      throw new Refusal(reason.kind, String.valueOf(reason.getMessage()));
    }
    if (isPart && System.nanoTime() - lastAskedNanos > LEASE.toNanos()) {
      throw new Refusal(
          ErrorKind.UNREACHABLE,
          "the leading server has been silent for " + LEASE.toSeconds() + " s");
    }
  }

  /** Throws if the job's time is up, and blames what it is waiting for. */
  void checkInTime(String awaited) {
    if (System.nanoTime() - startNanos >= timeout.toNanos()) {
      throw new Refusal(
          ErrorKind.EXPIRED,
          "%s had not finished after %s".formatted(awaited, DurationText.describe(timeout)));
    }
  }

  synchronized void cancel(ErrorKind kind, String reason) {
    cancellation = new Refusal(kind, reason);
    notifyAll();
  }

  boolean isPart() {
    return isPart;
  }

  void setProgress(double fraction) {
    progress = Math.max(progress, (float) Math.min(1, fraction));
  }

  long idleNanos() {
    return System.nanoTime() - lastAskedNanos;
  }

  private synchronized JobStatus status() {
    return status.setProgress(progress).build();
  }

  private boolean hasNews(Poll poll) {
    return status.getDone() || (poll.stage > 0 && status.getStage() >= poll.stage);
  }

  /** Answers outside the lock, since an answer takes the lock of its stream. */
  private void publish(Consumer<JobStatus.Builder> change) {
    List<Poll> due;
    synchronized (this) {
      change.accept(status);
      due = polls.stream().filter(this::hasNews).toList();
    }
    due.forEach(poll -> poll.over.complete(true));
  }
}
