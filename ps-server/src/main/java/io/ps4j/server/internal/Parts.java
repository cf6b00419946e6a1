package io.ps4j.server.internal;

import io.ps4j.client.internal.ClientSettings;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.JobPlan;
import io.ps4j.proto.v1.JobReport;
import io.ps4j.proto.v1.JobRequest;
import io.ps4j.proto.v1.JobStatus;
import io.ps4j.proto.v1.TableState;
import io.ps4j.proto.v1.TableUsage;
import io.ps4j.table.internal.checkpoint.Manifest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Rank 0's hold on every server's part in one save or load. It takes them through the stages. */
final class Parts implements AutoCloseable {
  private static final int POLL_MILLIS = 200;
  private static final Duration CANCEL_WAIT = Duration.ofSeconds(5);

  private final Peers peers;
  private final Job leader;
  private final JobRequest start;
  private final Duration timeout;
  private final long deadlineNanos;
  private final JobStatus[] statuses;

  /** The last request to each server, or null if it has had none. */
  private final List<@Nullable CompletableFuture<JobStatus>> asked = new ArrayList<>();

  Parts(Peers peers, Job leader, JobRequest.Builder work, long timeoutMillis) {
    this.peers = peers;
    this.leader = leader;
    this.start = work.setId(ThreadLocalRandom.current().nextLong()).build();
    this.timeout = Duration.ofMillis(Math.min(timeoutMillis & Long.MAX_VALUE, 1L << 40));
    this.deadlineNanos = System.nanoTime() + timeout.toNanos();
    this.statuses = new JobStatus[peers.count()];
    Arrays.fill(statuses, JobStatus.getDefaultInstance());
    asked.addAll(Collections.nCopies(statuses.length, null));
  }

  /** Returns every part's report, by rank, once all have finished the stage. */
  List<JobReport> advance(int stage, JobPlan plan) {
    JobRequest.Builder request = next().setStage(stage).setPlan(plan);
    while (true) {
      // Those that are done are asked too, which renews their lease.
      askAll(rank -> asked.get(rank) == null ? request.clone().mergeFrom(start) : request);
      leader.setProgress(
          Stream.of(statuses).mapToDouble(JobStatus::getProgress).average().orElse(0));
      throwFirstFailure();
      List<String> late =
          ranks()
              .filter(rank -> !statuses[rank].getDone() && statuses[rank].getStage() < stage)
              .mapToObj(peers::nameOf)
              .toList();
      if (late.isEmpty()) {
        return Stream.of(statuses).map(JobStatus::getReport).toList();
      }
      leader.checkWanted();
      if (System.nanoTime() - deadlineNanos >= 0) {
        throw new Refusal(
            ErrorKind.EXPIRED,
            "%s had not finished after %s"
                .formatted(String.join(" and ", late), ClientSettings.describe(timeout)));
      }
    }
  }

  /** The tables that all servers have, by name. Throws if one that is wanted is not on them all. */
  Map<String, List<TableState>> wholeTables(List<JobReport> surveys, Predicate<String> wanted) {
    Map<String, List<TableState>> whole = new LinkedHashMap<>();
    statesByName(surveys)
        .forEach(
            (name, states) -> {
              boolean established = states.stream().anyMatch(Parts::isEstablished);
              if (established && wanted.test(name)) {
                checkWhole(name, states.get(0), surveys);
                whole.put(name, states);
              }
            });
    return whole;
  }

  /** Every server's copy of each table, in the order of the ids. */
  static Map<String, List<TableState>> statesByName(List<JobReport> surveys) {
    return surveys.stream()
        .flatMap(survey -> survey.getStatesList().stream())
        .collect(Collectors.groupingBy(Parts::nameOf, LinkedHashMap::new, Collectors.toList()));
  }

  /** Whether every server holds exactly what the checkpoint has for the table. */
  boolean allHold(Manifest.Table saved, List<TableState> states) {
    return states.size() == statuses.length && states.stream().allMatch(one -> holds(saved, one));
  }

  static boolean holds(Manifest.Table saved, TableState state) {
    return state.getUnchanged()
        && state.getBaseId() == saved.storedIn().id()
        && state.getUsage().getLearningRate() == saved.learningRate();
  }

  /** Cancels the parts that have not ended, and waits a while for them to tidy up. */
  @Override
  public void close() {
    long until = System.nanoTime() + CANCEL_WAIT.toNanos();
    IntPredicate running =
        rank -> asked.get(rank) != null && !statuses[rank].getDone() && !statuses[rank].hasError();
    while (ranks().anyMatch(running) && System.nanoTime() - until < 0) {
      askAll(rank -> running.test(rank) ? next().setCancel(true) : null);
    }
  }

  private void checkWhole(String name, TableState any, List<JobReport> surveys) {
    long uid = any.getUsage().getTable().getUid();
    for (int rank = 0; rank < surveys.size(); rank++) {
      Optional<TableUsage> copy =
          surveys.get(rank).getStatesList().stream()
              .map(TableState::getUsage)
              .filter(usage -> usage.getTable().getUid() == uid)
              .findAny();
      if (copy.isEmpty() || copy.get().getUnavailable()) {
        throw new Refusal(
            ErrorKind.TABLE_GONE,
            "table %s is %s on %s; load it or drop it first"
                .formatted(name, copy.isEmpty() ? "missing" : "unavailable", peers.nameOf(rank)));
      }
    }
  }

  private static boolean isEstablished(TableState state) {
    return state.getUsage().getTable().getEstablished();
  }

  private static String nameOf(TableState state) {
    return state.getUsage().getTable().getDefinition().getName();
  }

  private JobRequest.Builder next() {
    return JobRequest.newBuilder().setId(start.getId()).setWaitMillis(POLL_MILLIS);
  }

  private void askAll(IntFunction<JobRequest.@Nullable Builder> requestFor) {
    for (int rank = 0; rank < statuses.length; rank++) {
      JobRequest.Builder request = requestFor.apply(rank);
      if (request != null) {
        asked.set(rank, peers.ask(rank, request.build()));
      }
    }
    for (int rank = 0; rank < statuses.length; rank++) {
      CompletableFuture<JobStatus> answer = asked.get(rank);
      statuses[rank] = answer == null ? statuses[rank] : answer.join();
    }
  }

  private void throwFirstFailure() {
    for (int rank = 0; rank < statuses.length; rank++) {
      String error = statuses[rank].getError();
      if (statuses[rank].hasError()) {
        boolean named = statuses.length == 1 || error.contains(peers.nameOf(rank));
        throw new Refusal(
            statuses[rank].getErrorKind(),
            named ? error : "on " + peers.nameOf(rank) + ", " + error);
      }
    }
  }

  private IntStream ranks() {
    return IntStream.range(0, statuses.length);
  }
}
