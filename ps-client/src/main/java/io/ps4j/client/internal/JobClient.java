package io.ps4j.client.internal;

import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.internal.config.DurationText;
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
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Starts jobs on servers, and asks after them. No request waits long, so a dead server shows. */
public final class JobClient {
  /** Paddle's, for its control commands. */
  public static final Duration DEFAULT_TIMEOUT = Duration.ofHours(3);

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

  /** Has the lead run the job for the whole cluster. */
  public JobReport runAtLead(
      String name, JobRequest.Builder work, Duration timeout, DoubleConsumer progress) {
    Function<JobRequest, List<JobStatus>> ask =
        request ->
            cluster.calls().run(command(name, request).atLead(cluster, request.getWaitMillis()));
    return run(name, work, timeout, progress, ask, any -> cluster.lead()).get(0);
  }

  /** Has every shard's server run the job, and returns their reports. */
  List<JobReport> runOnAllShards(String name, JobRequest.Builder work, Duration timeout) {
    List<Share> shares = Share.all(cluster.map());
    int[] ranks = shares.stream().mapToInt(Share::rank).toArray();
    Function<JobRequest, List<JobStatus>> ask =
        request ->
            cluster
                .calls()
                .run(
                    command(name, request)
                        .operation(
                            cluster,
                            ranks,
                            (slot, sent) -> forShare(sent, request, shares.get(slot))));
    return run(name, work, timeout, any -> {}, ask, slot -> cluster.server(ranks[slot]));
  }

  /** Two shares can meet on one server, so each has an id of its own. */
  private static Request forShare(Request sent, JobRequest job, Share share) {
    if (share.map().isElastic()) {
      sent.message.setData(
          job.toBuilder().setId(job.getId() + share.rank()).build().toByteString());
    }
    return share.aim(sent).waitingUpTo(job.getWaitMillis());
  }

  private List<JobReport> run(
      String name,
      JobRequest.Builder work,
      Duration timeout,
      DoubleConsumer progress,
      Function<JobRequest, List<JobStatus>> ask,
      IntFunction<Cluster.Server> serverOfStatus) {
    long deadlineNanos = System.nanoTime() + timeout.plus(GRACE).toNanos();
    long patienceMillis = TimeUnit.NANOSECONDS.toMillis(cluster.settings().patienceNanos());
    work.setId(ThreadLocalRandom.current().nextLong())
        .setWaitMillis((int) Math.min(POLL_MILLIS, patienceMillis / 4));
    while (true) {
      List<JobStatus> statuses = ask.apply(work.build());
      // In an elastic cluster, the next server to be asked may never have heard of the job.
      if (!cluster.map().isElastic()) {
        work.clearWork();
      }
      for (JobStatus status : statuses) {
        if (status.hasError()) {
          throw Failures.of(status.getErrorKind(), name + " failed: " + status.getError());
        }
      }
      progress.accept(statuses.stream().mapToDouble(JobStatus::getProgress).average().orElse(1));
      List<String> late =
          IntStream.range(0, statuses.size())
              .filter(i -> !statuses.get(i).getDone())
              .mapToObj(i -> serverOfStatus.apply(i).peer().toString())
              .toList();
      if (late.isEmpty()) {
        return statuses.stream().map(JobStatus::getReport).toList();
      }
      if (System.nanoTime() - deadlineNanos >= 0) {
        List<JobStatus> unused = ask.apply(work.setCancel(true).build());
        throw new PsTimeoutException(
            "%s timed out: %s had not finished after %s; its outcome is unknown"
                .formatted(name, String.join(" and ", late), DurationText.describe(timeout)));
      }
    }
  }

  private static AdminCommand<JobStatus> command(String name, JobRequest request) {
    return new AdminCommand<>(name, PsCmdID.PS_RUN_JOB, request, JobStatus.parser());
  }
}
