package io.ps4j.server.internal;

import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.JobReport;
import io.ps4j.proto.v1.JobRequest;
import io.ps4j.proto.v1.JobStatus;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** The jobs of one server, by id. Thread-safe. */
final class Jobs {
  /** A job that has ended is remembered for this long, so that a retry does not run it again. */
  private static final Duration MEMORY = Duration.ofMinutes(10);

  private static final Duration LAST_WAIT = Duration.ofSeconds(2);

  /** Each has a thread, and all but one or two are only waiting for their turn. */
  private static final int MAX_RUNNING = 256;

  private final Function<JobRequest, Function<Job, JobReport>> workOf;
  private final Map<Long, Job> byId = new HashMap<>();
  private boolean closed;

  Jobs(Function<JobRequest, Function<Job, JobReport>> workOf) {
    this.workOf = workOf;
  }

  CompletableFuture<JobStatus> ask(JobRequest request) {
    return find(request).ask(request);
  }

  /** Starts a job for a caller that only waits for its end. */
  Job start(JobRequest.Builder work) {
    return find(work.setId(ThreadLocalRandom.current().nextLong()).build());
  }

  /** Cancels them all, and gives them a moment to tidy up. */
  void close() {
    List<Job> all;
    synchronized (this) {
      closed = true;
      all = List.copyOf(byId.values());
    }
    all.forEach(job -> job.cancel(ErrorKind.UNREACHABLE, "the server is stopping"));
    CompletableFuture.allOf(all.stream().map(job -> job.ended).toArray(CompletableFuture<?>[]::new))
        .thenApply(any -> true)
        .completeOnTimeout(false, LAST_WAIT.toMillis(), TimeUnit.MILLISECONDS)
        .join();
  }

  private synchronized Job find(JobRequest request) {
    Job known = byId.get(request.getId());
    if (known != null) {
      return known;
    }
    if (closed || request.getWorkCase() == JobRequest.WorkCase.WORK_NOT_SET) {
      throw new Refusal(
          ErrorKind.UNREACHABLE,
          closed ? "the server is stopping" : "it knows no such job, so it must have restarted");
    }
    byId.values().removeIf(job -> job.ended.isDone() && job.idleNanos() > MEMORY.toNanos());
    List<Job> running = byId.values().stream().filter(job -> !job.ended.isDone()).toList();
    if (running.size() >= MAX_RUNNING) {
      throw new Refusal(ErrorKind.BUSY, MAX_RUNNING + " saves, loads and shrinks are waiting");
    }
    Function<Job, JobReport> work = workOf.apply(request);
    Job job =
        switch (request.getWorkCase()) {
          case SAVE -> new Job(false, request.getSave().getTimeoutMillis());
          case LOAD -> new Job(false, request.getLoad().getTimeoutMillis());
          default -> new Job(request.hasSavePart() || request.hasLoadPart());
        };
    if (job.isPart()) {
      // Rank 0 leads one at a time, so it has given up the earlier ones.
      running.stream()
          .filter(Job::isPart)
          .forEach(old -> old.cancel(ErrorKind.EXPIRED, "a later job has replaced it"));
    }
    Daemons.start("ps4j-job", () -> job.run(work));
    byId.put(request.getId(), job);
    return job;
  }
}
