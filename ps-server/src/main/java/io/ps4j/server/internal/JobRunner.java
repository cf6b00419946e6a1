package io.ps4j.server.internal;

import io.ps4j.client.internal.security.Credentials;
import io.ps4j.proto.v1.JobReport;
import io.ps4j.proto.v1.JobRequest;
import io.ps4j.proto.v1.SaveRequest;
import io.ps4j.server.internal.council.Council;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One server's saves, loads and shrinks: those that it is asked for, and its own. */
final class JobRunner {
  final Jobs jobs;

  private final Host host;
  private final Upkeep upkeep;
  private final @Nullable Replication replication;
  private final Peers peers;
  private final Lead lead;
  private final @Nullable OwnCheckpoints checkpoints;

  /** Like the next, only in an elastic cluster that has a checkpoint directory. */
  private final @Nullable Restorer restorer;

  private final @Nullable LastSave lastSave;

  JobRunner(
      Host host,
      Upkeep upkeep,
      @Nullable Replication replication,
      @Nullable CheckpointPolicy policy,
      Credentials credentials) {
    this.host = host;
    this.upkeep = upkeep;
    this.replication = replication;
    Council council = replication == null ? null : replication.council;
    jobs = new Jobs(this::workOf, council);
    peers = new Peers(host.shards(), jobs, replication, credentials);
    lead = new Lead(host.shards(), peers, council);
    if (policy == null || replication == null) {
      checkpoints = policy == null ? null : new OwnCheckpoints(host, peers, policy, () -> true);
      restorer = null;
      lastSave = null;
    } else {
      var own = new Restorer(host, replication, jobs, policy);
      restorer = own;
      checkpoints =
          new OwnCheckpoints(
              host, peers, policy, () -> replication.council.holdsLease() && !own.isDue());
      lastSave =
          new LastSave(
              host, replication, peers, checkpoints, host.files().resolve(policy.directory()));
    }
  }

  /** A server of a fixed cluster has restored its part on return. An elastic one does so later. */
  void start(Runnable takeCalls) {
    if (restorer != null) {
      restorer.start();
    }
    if (checkpoints != null && restorer == null) {
      checkpoints.restore(takeCalls);
    } else {
      takeCalls.run();
    }
    if (checkpoints != null) {
      checkpoints.startTimer();
    }
  }

  /** Makes the last save if there is to be one, and returns false if that has failed. */
  boolean saveForStop() {
    stopTimers();
    if (lastSave != null) {
      return lastSave.run();
    }
    return checkpoints == null || checkpoints.stop();
  }

  void close() {
    stopTimers();
    jobs.close();
    peers.close();
  }

  private void stopTimers() {
    if (checkpoints != null) {
      checkpoints.stopTimer();
    }
    if (restorer != null) {
      restorer.close();
    }
  }

  private Function<Job, JobReport> workOf(JobRequest request, List<Integer> shards) {
    if (request.hasSave() || request.hasLoad()) {
      lead.check();
    }
    return switch (request.getWorkCase()) {
      case SAVE -> job -> ClusterSave.run(host, lead, adjusted(request.getSave()), job);
      case LOAD -> job -> ClusterLoad.run(host, lead, request.getLoad(), job);
      case SHRINK -> job -> upkeep.shrink(request.getShrink(), shards, job);
      case SAVE_PART ->
          job -> part(request, job, tenure -> SavePart.run(tenure, request.getSavePart(), job));
      case LOAD_PART ->
          job -> part(request, job, tenure -> LoadPart.run(tenure, request.getLoadPart(), job));
      case ROLL_CALL ->
          job ->
              lastSave != null
                  ? lastSave.answerRollCall()
                  : JobReport.newBuilder().setStopping(false).build();
      case WORK_NOT_SET -> throw Refusal.invalid("the job has no work");
    };
  }

  private SaveRequest adjusted(SaveRequest request) {
    return checkpoints == null ? request : checkpoints.adjust(request);
  }

  private JobReport part(JobRequest request, Job job, Function<Tenure, JobReport> steps) {
    return replication == null
        ? steps.apply(new Tenure(host))
        : ElasticTenure.run(host, replication, request.getTopology(), job, steps);
  }
}
