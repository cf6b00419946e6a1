package io.ps4j.server.internal;

import io.ps4j.server.internal.Member.State;
import io.ps4j.server.internal.watch.Labels;
import io.ps4j.server.internal.watch.Survey;
import io.ps4j.server.internal.watch.Survey.Holdup;
import io.ps4j.server.internal.watch.Survey.Worker;
import io.ps4j.server.internal.watch.Survey.WorkerState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Works out who lags and who is waited for in a job. It runs under the lock of {@link Groups}. */
final class GroupSurvey {
  private static final int MAX_JOBS = 32;

  /** Of all jobs together. */
  private static final int MAX_WORKERS = 1024;

  private static final int MAX_HOLDUPS = 8;
  private static final int MAX_NAMED_RANKS = 16;

  /** A job whose workers have all died is shown for this long, so that an alert can fire. */
  private static final Duration MOURNING = Duration.ofMinutes(10);

  private static final Comparator<Worker> MOST_IN_THE_WAY_FIRST =
      Comparator.comparingDouble(Worker::holdupSeconds)
          .thenComparing(worker -> worker.state() == WorkerState.DEAD)
          .thenComparingLong(Worker::lag)
          .reversed();

  /** Where some workers wait, and for whom. */
  private record Queue(String place, long sinceNanos, int waiting, Predicate<Member> lacks) {}

  private final Group group;
  private final long nowNanos;

  /** By rank. */
  private final double[] holdupSeconds;

  private GroupSurvey(Group group, long nowNanos) {
    this.group = group;
    this.nowNanos = nowNanos;
    holdupSeconds = new double[group.roster.size()];
  }

  /** Of too many jobs it takes those that are running, and then goes by name. */
  static List<Survey.Job> of(Map<String, Group> groups, long nowNanos) {
    List<Map.Entry<String, Group>> shown =
        groups.entrySet().stream()
            .filter(job -> isShown(job.getValue().roster, nowNanos))
            .sorted(Map.Entry.comparingByKey())
            .sorted(Comparator.comparing(job -> !job.getValue().roster.anyAlive(nowNanos)))
            .limit(MAX_JOBS)
            .toList();
    return shown.stream()
        .map(
            job ->
                new GroupSurvey(job.getValue(), nowNanos)
                    .survey(job.getKey(), MAX_WORKERS / shown.size()))
        .toList();
  }

  /** {@code sinceNanos} is on this server's own clock. */
  static Holdup holdup(String place, long sinceNanos, int waiting, List<Integer> missing) {
    return new Holdup(
        Labels.plain(place),
        (System.nanoTime() - sinceNanos) / 1e9,
        waiting,
        missing.stream().limit(MAX_NAMED_RANKS).toList(),
        missing.size());
  }

  private static boolean isShown(Roster roster, long nowNanos) {
    return roster.idleNanos(nowNanos) < MOURNING.toNanos()
        && roster.expected().anyMatch(member -> member.state == State.JOINED);
  }

  private Survey.Job survey(String name, int maxWorkers) {
    List<Holdup> holdups = holdups();
    long foremost = group.roster.expected().mapToLong(GroupSurvey::stepsOf).max().orElse(0);
    List<Worker> workers =
        group
            .roster
            .expected()
            .map(member -> workerOf(member, foremost))
            .sorted(MOST_IN_THE_WAY_FIRST)
            .limit(maxWorkers)
            .sorted(Comparator.comparingInt(Worker::rank))
            .toList();
    return new Survey.Job(
        Labels.plain(name), Labels.plain(group.mode), group.roster.size(), workers, holdups);
  }

  private List<Holdup> holdups() {
    List<Queue> longest =
        Stream.concat(group.barriers().flatMap(this::queueAt), queueAtStalenessBound())
            .sorted((one, other) -> Long.signum(one.sinceNanos - other.sinceNanos))
            .limit(MAX_HOLDUPS)
            .toList();
    List<Holdup> holdups = new ArrayList<>();
    for (Queue queue : longest) {
      List<Integer> missing =
          group.roster.expected().filter(queue.lacks).map(member -> member.rank).toList();
      if (!missing.isEmpty()) {
        Holdup holdup = holdup(queue.place, queue.sinceNanos, queue.waiting, missing);
        missing.forEach(
            rank -> holdupSeconds[rank] = Math.max(holdupSeconds[rank], holdup.seconds()));
        holdups.add(holdup);
      }
    }
    return holdups;
  }

  private Stream<Queue> queueAt(Barrier barrier) {
    List<Wait> waits = barrier.waits().filter(wait -> isAlive(wait.attendee.getRank())).toList();
    Predicate<Member> lacks = member -> !barrier.counts(member.rank) || !isAlive(member.rank);
    return waits.stream()
        .min((one, other) -> Long.signum(one.sinceNanos - other.sinceNanos))
        .map(first -> new Queue(first.purpose, first.sinceNanos, waits.size(), lacks))
        .stream();
  }

  private Stream<Queue> queueAtStalenessBound() {
    long slowest = group.roster.expected().mapToLong(member -> member.round).min().orElse(0);
    List<Member> ahead =
        group
            .roster
            .expected()
            .filter(member -> member.neededRound > slowest && isAlive(member.rank))
            .toList();
    return ahead.stream()
        .min((one, other) -> Long.signum(one.neededSinceNanos - other.neededSinceNanos))
        .map(
            first ->
                new Queue(
                    "the staleness bound",
                    first.neededSinceNanos,
                    ahead.size(),
                    member -> member.round < first.neededRound))
        .stream();
  }

  private Worker workerOf(Member member, long foremost) {
    boolean joined = member.state == State.JOINED;
    WorkerState ifJoined = isAlive(member.rank) ? WorkerState.ALIVE : WorkerState.DEAD;
    return new Worker(
        member.rank,
        joined ? ifJoined : WorkerState.NOT_JOINED,
        stepsOf(member),
        foremost - stepsOf(member),
        joined ? Math.max(0, nowNanos - member.heardNanos) / 1e9 : 0,
        holdupSeconds[member.rank]);
  }

  private boolean isAlive(int rank) {
    return group.roster.get(rank).isAlive(nowNanos);
  }

  /** Only bounded staleness tells of each step. In other modes the heartbeats do. */
  private static long stepsOf(Member member) {
    return member.state == State.JOINED ? Math.max(member.round, member.toldRound) : member.round;
  }
}
