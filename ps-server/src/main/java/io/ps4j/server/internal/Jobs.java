package io.ps4j.server.internal;

import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.JobReport;
import io.ps4j.proto.v1.JobRequest;
import io.ps4j.proto.v1.JobStatus;
import io.ps4j.server.internal.council.Council;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The jobs of one server, by id. Thread-safe. */
final class Jobs {
  /** A job that has ended is remembered for this long, so that a retry does not run it again. */
  private static final Duration MEMORY = Duration.ofMinutes(10);

  private static final Duration LAST_WAIT = Duration.ofSeconds(2);

  /** Each has a thread, and all but one or two are only waiting for their turn. */
  private static final int MAX_RUNNING = 256;

  /** What a job's kind of request calls for. */
  interface Work {
    /** {@code shards} is empty unless the job is for some shards of an elastic cluster. */
    Function<Job, JobReport> of(JobRequest request, List<Integer> shards);
  }

  /** A relay splits a job by its shards, and two of the pieces may come to one server. */
  private record Name(long id, List<Integer> shards) {}

  private final Work work;
  private final @Nullable Council council;
  private final Map<Name, Job> byName = new HashMap<>();
  private final Set<Job> shrinks = Collections.newSetFromMap(new WeakHashMap<>());
  private boolean closed;

  /** {@code council} is null in a fixed cluster. */
  Jobs(Work work, @Nullable Council council) {
    this.work = work;
    this.council = council;
  }

  CompletableFuture<JobStatus> ask(JobRequest request) {
    return ask(request, List.of());
  }

  /** In an elastic cluster, a job that its caller is to start again ends in a refusal. */
  CompletableFuture<JobStatus> ask(JobRequest request, List<Integer> shards) {
    if (council == null) {
      return find(request, List.of()).ask(request);
    }
    if ((request.hasSave() || request.hasLoad()) && !council.holdsLease()) {
      throw new Refusal(ErrorKind.BUSY, "it is not in touch with a majority of the servers");
    }
    Job job = find(request, shards);
    return job.ask(request)
        .thenApply(
            status -> {
              ErrorKind kind = status.getErrorKind();
              if (!job.isPart() && (kind == ErrorKind.WRONG_ROUTE || kind == ErrorKind.BUSY)) {
                forget(new Name(request.getId(), shards), job);
                throw new Refusal(kind, status.getError());
              }
              return status;
            });
  }

  /** Only an admin may follow or cancel such a job. */
  synchronized boolean hasOtherThanShrink(long id) {
    return byName.entrySet().stream()
        .anyMatch(one -> one.getKey().id == id && !shrinks.contains(one.getValue()));
  }

  /** Starts a job for a caller that only waits for its end. */
  Job start(JobRequest.Builder request) {
    return find(request.setId(ThreadLocalRandom.current().nextLong()).build(), List.of());
  }

  /** Cancels them all, and gives them a moment to tidy up. */
  void close() {
    List<Job> all;
    synchronized (this) {
      closed = true;
      all = List.copyOf(byName.values());
    }
    all.forEach(job -> job.cancel(kindForStop(), "the server is stopping"));
    CompletableFuture.allOf(all.stream().map(job -> job.ended).toArray(CompletableFuture<?>[]::new))
        .thenApply(any -> true)
        .completeOnTimeout(false, LAST_WAIT.toMillis(), TimeUnit.MILLISECONDS)
        .join();
  }

  /** Another server of an elastic cluster may take over. */
  private ErrorKind kindForStop() {
    return council == null ? ErrorKind.UNREACHABLE : ErrorKind.BUSY;
  }

  private synchronized void forget(Name name, Job job) {
    byName.remove(name, job);
  }

  private synchronized Job find(JobRequest request, List<Integer> shards) {
    long id = request.getId();
    Job known = byName.get(new Name(id, shards));
    if (known != null && request.hasShrink() && !shrinks.contains(known)) {
      throw Refusal.invalid("a job of another kind has this id; draw a new one");
    }
    if (known != null) {
      return known;
    }
    if (closed) {
      throw new Refusal(kindForStop(), "the server is stopping");
    }
    if (request.getWorkCase() == JobRequest.WorkCase.WORK_NOT_SET) {
      throw new Refusal(ErrorKind.UNREACHABLE, "it knows no such job, so it must have restarted");
    }
    byName.values().removeIf(job -> job.ended.isDone() && job.idleNanos() > MEMORY.toNanos());
    List<Job> running = byName.values().stream().filter(job -> !job.ended.isDone()).toList();
    if (running.size() >= MAX_RUNNING) {
      throw new Refusal(ErrorKind.BUSY, MAX_RUNNING + " saves, loads and shrinks are waiting");
    }
    Function<Job, JobReport> steps = work.of(request, shards);
    Job job =
        switch (request.getWorkCase()) {
          case SAVE -> new Job(id, false, request.getSave().getTimeoutMillis());
          case LOAD -> new Job(id, false, request.getLoad().getTimeoutMillis());
          default -> new Job(id, request.hasSavePart() || request.hasLoadPart());
        };
    if (job.isPart()) {
      // A lead runs one at a time, so it has given up the earlier ones. If two leads are at work,
      // both try again.
      ErrorKind kind = council == null ? ErrorKind.EXPIRED : ErrorKind.BUSY;
      running.stream()
          .filter(Job::isPart)
          .forEach(old -> old.cancel(kind, "a later job has replaced it"));
    }
    Daemons.start("ps4j-job", () -> job.run(steps));
    byName.put(new Name(id, List.copyOf(shards)), job);
    if (request.hasShrink()) {
      shrinks.add(job);
    }
    return job;
  }
}
