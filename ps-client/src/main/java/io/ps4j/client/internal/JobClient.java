package io.ps4j.client.internal;

import io.ps4j.client.PsTimeoutException;
import io.ps4j.proto.v1.JobReport;
import io.ps4j.proto.v1.JobRequest;
import io.ps4j.proto.v1.JobStatus;
import io.ps4j.proto.v1.PsCmdID;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Starts jobs on servers, and asks after them. No request waits long, so a dead server shows. */
public final class JobClient {
  private static final long POLL_MILLIS = 200;

  /** The server ends a job at its timeout with a better message, if it can. */
  private static final Duration GRACE = Duration.ofSeconds(10);

  private final Cluster cluster;

  public JobClient(Cluster cluster) {
    this.cluster = cluster;
  }

  /** One request, whose answer may be that the job has failed. */
  public CompletableFuture<JobStatus> ask(int rank, JobRequest request) {
    var command = command("a request", request);
    return cluster
        .calls()
        .start(command.operation(cluster, UnaryOperator.identity(), rank))
        .thenApply(answers -> answers.get(0));
  }

  /** Runs the job on each of the ranks, and returns their reports once all are done. */
  List<JobReport> run(
      String name,
      JobRequest.Builder work,
      Duration timeout,
      DoubleConsumer progress,
      int... ranks) {
    long deadlineNanos = System.nanoTime() + timeout.plus(GRACE).toNanos();
    long patienceMillis = TimeUnit.NANOSECONDS.toMillis(cluster.settings().patienceNanos());
    work.setId(ThreadLocalRandom.current().nextLong())
        .setWaitMillis((int) Math.min(POLL_MILLIS, patienceMillis / 4));
    while (true) {
      List<JobStatus> statuses = command(name, work.build()).ask(cluster, ranks);
      work.clearWork();
      for (JobStatus status : statuses) {
        if (status.hasError()) {
          throw Failures.of(status.getErrorKind(), name + " failed: " + status.getError());
        }
      }
      progress.accept(statuses.stream().mapToDouble(JobStatus::getProgress).average().orElse(1));
      List<String> late =
          IntStream.range(0, ranks.length)
              .filter(i -> !statuses.get(i).getDone())
              .mapToObj(i -> cluster.server(ranks[i]).peer().toString())
              .toList();
      if (late.isEmpty()) {
        return statuses.stream().map(JobStatus::getReport).toList();
      }
      if (System.nanoTime() - deadlineNanos >= 0) {
        command(name, work.setCancel(true).build()).ask(cluster, ranks);
        throw new PsTimeoutException(
            "%s timed out: %s had not finished after %s; its outcome is unknown"
                .formatted(name, String.join(" and ", late), ClientSettings.describe(timeout)));
      }
    }
  }

  private static AdminCommand<JobStatus> command(String name, JobRequest request) {
    return new AdminCommand<>(name, PsCmdID.PS_RUN_JOB, request, JobStatus.parser());
  }
}
