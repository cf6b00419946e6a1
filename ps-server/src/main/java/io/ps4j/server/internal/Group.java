package io.ps4j.server.internal;

import io.ps4j.proto.v1.Advance;
import io.ps4j.proto.v1.Attendee;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.Meeting;
import io.ps4j.proto.v1.Worker;
import io.ps4j.proto.v1.WorkerReply;
import io.ps4j.proto.v1.WorkerRequest;
import io.ps4j.server.internal.Member.State;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The workers of one job: who has which rank, who is alive, and who waits for whom. */
final class Group {
  /*
   * A rank is waited for unless it has left. One that has died is waited for too, since it may be
   * replaced, but the others are told at once. Nothing here has a timer: workers keep asking, and
   * each answer is worked out afresh. The lock of Groups guards it.
   */

  /** Beyond this many names, those at which nobody waits start again from round 0. */
  private static final int MAX_BARRIERS = 4096;

  private final List<Member> members;
  private final Barrier steps = new Barrier();
  private final Barrier collectives = new Barrier();
  private final Map<String, Barrier> named = new HashMap<>();
  private final String mode;
  private long lastRequestNanos;

  Group(Worker first, long nowNanos) {
    members = IntStream.range(0, first.getCount()).mapToObj(Member::new).toList();
    mode = first.getMode();
    lastRequestNanos = nowNanos;
    steps.round = first.getRound();
  }

  boolean fits(Worker worker) {
    return worker.getCount() == members.size() && worker.getMode().equals(mode);
  }

  boolean anyAlive(long nowNanos) {
    return members.stream().anyMatch(member -> member.isAlive(nowNanos));
  }

  long idleNanos(long nowNanos) {
    return nowNanos - lastRequestNanos;
  }

  Refusal misfit(Worker worker) {
    return Refusal.invalid(
        "job %s is running with %d workers (%s), but this one is of %d (%s); give another job another name"
            .formatted(worker.getJob(), members.size(), mode, worker.getCount(), worker.getMode()));
  }

  /** Takes in what the request says. {@link #answer} gives the reply, now or later. */
  void accept(WorkerRequest request, long nowNanos) {
    Worker worker = request.getWorker();
    Member member = members.get(worker.getRank());
    if (request.getJoin() && !member.is(worker)) {
      join(member, worker, nowNanos);
    } else if (member.state == State.NOT_JOINED && member.worker.getIncarnation() == 0) {
      member.takeOver(worker, nowNanos); // this server has restarted under a running job
      member.round = worker.getRound();
    } else {
      checkCurrent(member, request);
      excuseOwnPause(member, nowNanos);
    }
    lastRequestNanos = nowNanos;
    member.heardNanos = nowNanos;
    if (!worker.getAddress().isEmpty()) {
      member.worker = worker;
    }
    switch (request.getActionCase()) {
      case LEAVE -> leave(member);
      case MEETING -> meet(member, request.getMeeting());
      case ADVANCE -> member.round = Math.max(member.round, request.getAdvance().getRound());
      case FIND -> request.getFind().getRanksList().forEach(this::checkRank);
      case JOIN, ACTION_NOT_SET -> {}
    }
  }

  /** Whether waiting longer is of no use to the request. */
  boolean isSettled(WorkerRequest request) {
    Member member = members.get(request.getWorker().getRank());
    if (!member.is(request.getWorker()) || member.state == State.LEFT) {
      return true;
    }
    if (request.hasMeeting()) {
      Member.Wait wait = member.waits.get(request.getMeeting().getTicket());
      return wait == null || wait.withdrawn || wait.gathering != null;
    }
    return awaited(request).findAny().isEmpty();
  }

  WorkerReply answer(WorkerRequest request, long nowNanos) {
    Member member = members.get(request.getWorker().getRank());
    checkCurrent(member, request);
    var reply = WorkerReply.newBuilder();
    Member.Wait wait =
        request.hasMeeting() ? member.waits.get(request.getMeeting().getTicket()) : null;
    if (wait != null && wait.gathering != null) {
      return reply.setDone(true).setGathering(wait.gathering).build();
    }
    awaited(request)
        .filter(other -> other.rank != member.rank)
        .forEach(other -> reply.addMissing(other.absenceFor(member, nowNanos)));
    if (request.getJoin() || request.getLeave()) {
      reply.setGathering(steps.last).setRound(Math.max(steps.round, member.round));
      member.replaced.ifPresent(reply::setReplaced);
    }
    for (int rank : request.getFind().getRanksList()) {
      if (members.get(rank).state == State.JOINED) {
        reply.putAddresses(rank, members.get(rank).worker.getAddress());
      }
    }
    return reply.setDone(!request.hasMeeting() && reply.getMissingCount() == 0).build();
  }

  private Stream<Member> awaited(WorkerRequest request) {
    Advance advance = request.getAdvance();
    long slowest = advance.getRound() - Integer.toUnsignedLong(advance.getStaleness());
    Stream<Member> wanted =
        switch (request.getActionCase()) {
          case MEETING -> {
            Barrier barrier = barrierOf(request.getMeeting());
            yield members.stream().filter(other -> !barrier.has(other.rank));
          }
          case ADVANCE -> members.stream().filter(other -> other.round < slowest);
          case FIND ->
              request.getFind().getRanksList().stream()
                  .map(members::get)
                  .filter(
                      other -> other.state != State.JOINED || other.worker.getAddress().isEmpty());
          default -> Stream.empty();
        };
    return wanted.filter(other -> other.state != State.LEFT);
  }

  private void join(Member member, Worker worker, long nowNanos) {
    if (member.state != State.NOT_JOINED && !anyAlive(nowNanos)) {
      // The job is being run again, so those who left the last run are expected too.
      long round = members.stream().mapToLong(other -> other.round).max().orElseThrow();
      for (Member other : members) {
        barriers().forEach(barrier -> barrier.withdraw(other.rank));
        other.state = other.state == State.LEFT ? State.NOT_JOINED : other.state;
        other.round = round;
      }
    }
    barriers().forEach(barrier -> barrier.withdraw(member.rank));
    member.takeOver(worker, nowNanos);
  }

  private void leave(Member member) {
    member.state = State.LEFT;
    int quorum = quorum();
    barriers()
        .forEach(
            barrier -> {
              barrier.withdraw(member.rank);
              barrier.openIfComplete(quorum);
            });
  }

  private void meet(Member member, Meeting meeting) {
    member.watermark = Math.max(member.watermark, meeting.getWatermark());
    member.waits.headMap(member.watermark).clear();
    if (meeting.getTicket() < member.watermark) {
      return; // a late copy of a request that has been answered
    }
    Barrier barrier = barrierOf(meeting);
    Member.Wait wait = member.waits.get(meeting.getTicket());
    if (wait == null) {
      wait =
          new Member.Wait(
              Attendee.newBuilder()
                  .setRank(member.rank)
                  .setIncarnation(member.worker.getIncarnation())
                  .setTicket(meeting.getTicket())
                  .build());
      barrier.arrive(wait, meeting.getPurpose());
      member.waits.put(meeting.getTicket(), wait);
      barrier.openIfComplete(quorum());
    }
    if (meeting.getWithdraw() && wait.gathering == null && !wait.withdrawn) {
      barrier.withdraw(member.rank);
    }
  }

  /** If nobody at all was heard for a while, it was this server that stood still. */
  private void excuseOwnPause(Member asker, long nowNanos) {
    long pause = nowNanos - lastRequestNanos;
    if (pause > asker.leaseNanos() / 2) {
      members.stream()
          .filter(other -> other.isAlive(lastRequestNanos))
          .forEach(other -> other.heardNanos += pause);
    }
  }

  private static void checkCurrent(Member member, WorkerRequest request) {
    Worker worker = request.getWorker();
    if (!member.is(worker)) {
      throw new Refusal(
          ErrorKind.REPLACED,
          "another process has become worker %d of job %s".formatted(member.rank, worker.getJob()));
    }
    if (member.state == State.LEFT && !request.getLeave()) {
      throw Refusal.invalid("worker %d has left job %s".formatted(member.rank, worker.getJob()));
    }
  }

  private void checkRank(int rank) {
    if (rank < 0 || rank >= members.size()) {
      throw Refusal.invalid(
          "the workers have ranks 0 to %d, got %d".formatted(members.size() - 1, rank));
    }
  }

  private int quorum() {
    return (int) members.stream().filter(member -> member.state != State.LEFT).count();
  }

  private Stream<Barrier> barriers() {
    return Stream.concat(Stream.of(steps, collectives), named.values().stream());
  }

  private Barrier barrierOf(Meeting meeting) {
    if (named.size() > MAX_BARRIERS) {
      named.values().removeIf(Barrier::isEmpty);
    }
    return switch (meeting.getKind()) {
      case STEP -> steps;
      case COLLECTIVE -> collectives;
      default -> named.computeIfAbsent(meeting.getName(), any -> new Barrier());
    };
  }
}
