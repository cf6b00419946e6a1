package io.ps4j.server.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.ps4j.proto.v1.Attendee;
import io.ps4j.proto.v1.Meeting;
import io.ps4j.proto.v1.Resume;
import io.ps4j.proto.v1.Worker;
import io.ps4j.proto.v1.WorkerReply;
import io.ps4j.proto.v1.WorkerRequest;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** Deaths, late requests and restarts, on a clock that the test moves. */
class GroupsTest {
  private static final int LEASE_MILLIS = 1000;

  private final AtomicLong nanos = new AtomicLong();
  private final AtomicLong incarnations = new AtomicLong();
  private Groups groups = new Groups(nanos::get);

  @Test
  void waitOfDeadWorkerLetsNobodyThroughUntilItIsHeardAgain() {
    Worker paused = join(0, 2);
    Worker other = join(1, 2);
    meet(paused, 1);
    passTimeWith(other);

    WorkerReply reply = meet(other, 1);

    assertThat(missing(reply)).containsExactly("0 DEAD");
    assertThat(reply.getMissing(0).hasDeath()).isTrue();
    ask(request(paused));
    assertThat(meet(other, 1).getDone()).isTrue();
  }

  @Test
  void serverThatStoodStillTakesNobodyForDead() {
    Worker first = join(0, 2);
    join(1, 2);

    nanos.addAndGet(TimeUnit.MINUTES.toNanos(1));

    assertThat(missing(meet(first, 1))).containsExactly("1 ALIVE");
  }

  @Test
  void runThatFollowsCrashAtOnceMeetsNoneOfTheOldWorkersAndExpectsAllRanks() {
    Worker waiter = join(0, 3);
    join(1, 3);
    leave(join(2, 3));
    meet(waiter, 1);

    Worker second = join(1, 3);
    assertThat(meet(second, 1).getDone()).isFalse();
    Worker first = join(0, 3);
    meet(first, 1);

    assertThat(missing(meet(second, 1))).containsExactly("2 NOT_BACK");
  }

  @Test
  void replacementsInRunningJobDoNotWaitForThoseWhoHaveLeft() {
    join(0, 3);
    Worker survivor = join(1, 3);
    leave(join(2, 3));
    Worker first = join(0, 3);
    ask(request(survivor));
    Worker second = join(1, 3);

    meet(first, 1);

    assertThat(meet(second, 1).getDone()).isTrue();
  }

  @Test
  void rankThatHasFinishedTheNewRunIsNotExpectedAgain() {
    join(0, 2);
    join(1, 2);
    nanos.addAndGet(TimeUnit.MINUTES.toNanos(1));
    leave(join(0, 2));

    assertThat(meet(join(1, 2), 1).getDone()).isTrue();
  }

  @Test
  void replacementOfTheLastWorkerWaitsForThoseWhoHadLeftUntilTheyLeaveAgain() {
    join(0, 2);
    leave(join(1, 2));
    Worker successor = join(0, 2);
    assertThat(missing(meet(successor, 1))).containsExactly("1 NOT_BACK");

    leave(join(1, 2));

    assertThat(meet(successor, 1).getDone()).isTrue();
  }

  @Test
  void withdrawalThatOvertakesItsWaitOpensNothing() {
    Worker late = join(0, 2);
    Worker other = join(1, 2);
    meet(other, 1);

    ask(request(late).setMeeting(meeting(1).setWithdraw(true)));
    meet(late, 1);

    assertThat(missing(meet(other, 1))).containsExactly("0 ALIVE");
  }

  @Test
  void lateCopiesDoNotEndTheWaitThatFollowedThem() {
    Worker first = join(0, 2);
    Worker other = join(1, 2);
    ask(request(first).setMeeting(meeting(2).setAttempt(5)));

    ask(request(first).setMeeting(meeting(2).setAttempt(4).setWithdraw(true)));
    meet(first, 1);

    assertThat(meet(other, 1).getGathering().getAttendeesList())
        .extracting(Attendee::getTicket)
        .containsExactly(2L, 1L);
  }

  @Test
  void workerThatMissedTheOpeningBeforeRestartLearnsOfItFromAnother() {
    Worker unaware = join(0, 2);
    Worker aware = join(1, 2);
    meet(unaware, 1);
    WorkerReply opened = meet(aware, 1);
    groups = new Groups(nanos::get);

    assertThat(meet(unaware, 1).getUnknown()).isTrue();
    ask(request(unaware).setResume(Resume.getDefaultInstance()));
    assertThat(meet(unaware, 1).getDone()).isFalse();
    ask(request(aware).setResume(Resume.newBuilder().setLast(opened.getGathering())));

    assertThat(meet(unaware, 1).getGathering()).isEqualTo(opened.getGathering());
    assertThat(missing(meet(aware, 2))).containsExactly("0 ALIVE");
  }

  @Test
  void waitingRequestReturnsAtOnceAndIsAnsweredByTheLastArrival() {
    Worker first = join(0, 2);
    Worker other = join(1, 2);
    var waiting = groups.ask(request(first).setMeeting(meeting(1)).setWaitMillis(1000).build());

    meet(other, 1);

    assertThat(waiting.join().getDone()).isTrue();
  }

  private void passTimeWith(Worker alive) {
    for (int beat = 0; beat < 6; beat++) {
      nanos.addAndGet(TimeUnit.MILLISECONDS.toNanos(LEASE_MILLIS / 5));
      ask(request(alive));
    }
  }

  private Worker join(int rank, int count) {
    Worker worker =
        Worker.newBuilder()
            .setRank(rank)
            .setCount(count)
            .setIncarnation(incarnations.incrementAndGet())
            .setLeaseMillis(LEASE_MILLIS)
            .build();
    ask(request(worker).setJoin(true));
    return worker;
  }

  private void leave(Worker worker) {
    ask(request(worker).setLeave(true));
  }

  private WorkerReply meet(Worker worker, long ticket) {
    return ask(request(worker).setMeeting(meeting(ticket)));
  }

  private WorkerReply ask(WorkerRequest.Builder request) {
    nanos.incrementAndGet();
    return groups.ask(request.build()).join();
  }

  private static Meeting.Builder meeting(long ticket) {
    return Meeting.newBuilder().setName("b").setTicket(ticket);
  }

  private static WorkerRequest.Builder request(Worker worker) {
    return WorkerRequest.newBuilder().setWorker(worker);
  }

  private static List<String> missing(WorkerReply reply) {
    return reply.getMissingList().stream()
        .map(one -> one.getRank() + " " + one.getState())
        .toList();
  }
}
