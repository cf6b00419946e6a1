package io.ps4j.server.internal;

import io.ps4j.proto.v1.Absence;
import io.ps4j.proto.v1.Attendee;
import io.ps4j.proto.v1.Gathering;
import io.ps4j.proto.v1.Worker;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One rank of a job, and the process that has it. Its group's lock guards it. */
final class Member {
  enum State {
    NOT_JOINED,
    JOINED,
    LEFT
  }

  /** One wait at a barrier. It is over once it has a gathering or has been withdrawn. */
  static final class Wait {
    final Attendee attendee;
    @Nullable Gathering gathering;
    boolean withdrawn;

    Wait(Attendee attendee) {
      this.attendee = attendee;
    }
  }

  final int rank;
  State state = State.NOT_JOINED;
  Worker worker = Worker.getDefaultInstance();
  long joinedNanos;
  long heardNanos;

  /** The steps that the rank has ended, which a replacement inherits. */
  long round;

  /** What the process replaced, kept so that a repeated join gets the same answer. */
  OptionalLong replaced = OptionalLong.empty();

  /** By ticket, from the watermark on. */
  final NavigableMap<Long, Wait> waits = new TreeMap<>();

  long watermark;

  /** For each rank whose death it has been told of, when that one was last heard. */
  final Map<Integer, Long> mourned = new HashMap<>();

  Member(int rank) {
    this.rank = rank;
  }

  boolean is(Worker other) {
    return state != State.NOT_JOINED && worker.getIncarnation() == other.getIncarnation();
  }

  boolean isAlive(long nowNanos) {
    return state == State.JOINED && nowNanos - heardNanos <= leaseNanos();
  }

  long leaseNanos() {
    return TimeUnit.MILLISECONDS.toNanos(Integer.toUnsignedLong(worker.getLeaseMillis()));
  }

  void takeOver(Worker next, long nowNanos) {
    replaced =
        state == State.JOINED ? OptionalLong.of(worker.getIncarnation()) : OptionalLong.empty();
    state = State.JOINED;
    worker = next;
    joinedNanos = nowNanos;
    waits.clear();
    watermark = 0;
    mourned.clear();
  }

  /** How the asker sees this member, for whom it waits. */
  Absence absenceFor(Member asker, long nowNanos) {
    var absence = Absence.newBuilder().setRank(rank);
    if (state == State.NOT_JOINED) {
      return absence.setState(Absence.State.NOT_JOINED).build();
    }
    if (isAlive(nowNanos)) {
      return absence.setState(Absence.State.ALIVE).build();
    }
    // One that died before the asker came belongs to an earlier run, and is about to be replaced.
    boolean news =
        heardNanos - asker.joinedNanos > 0
            && !Long.valueOf(heardNanos).equals(asker.mourned.put(rank, heardNanos));
    return absence
        .setState(Absence.State.DEAD)
        .setSilentMillis(TimeUnit.NANOSECONDS.toMillis(nowNanos - heardNanos))
        .setNews(news)
        .build();
  }
}
