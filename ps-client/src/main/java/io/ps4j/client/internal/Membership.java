package io.ps4j.client.internal;

import io.ps4j.client.PsException;
import io.ps4j.client.PsReplacedException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.PsUnreachableException;
import io.ps4j.client.internal.config.DurationText;
import io.ps4j.proto.v1.Absence;
import io.ps4j.proto.v1.Advance;
import io.ps4j.proto.v1.Attendee;
import io.ps4j.proto.v1.Gathering;
import io.ps4j.proto.v1.Holder;
import io.ps4j.proto.v1.Meeting;
import io.ps4j.proto.v1.Ranks;
import io.ps4j.proto.v1.Worker;
import io.ps4j.proto.v1.WorkerReply;
import io.ps4j.proto.v1.WorkerRequest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This client as a worker of its job: it holds the rank, sends heartbeats, and waits for the
 * others. A wait is a series of short requests to the lead. Thread-safe.
 */
public final class Membership {
  private static final Logger LOG = LoggerFactory.getLogger(Membership.class);
  private static final int BEATS_PER_LEASE = 5;
  private static final long LONGEST_POLL_MILLIS = 500;

  /** A lost reply must not silence the heart, and a silent server must not get a pile of beats. */
  private static final int MAX_OPEN_BEATS = 16;

  /** The others cope with a rank that vanishes, so closing does not wait long to tell them. */
  private static final Duration LEAVE_WAIT = Duration.ofSeconds(3);

  private final Cluster cluster;
  private final ClientSettings settings;
  private final JobLink link;
  private final boolean shared;
  private final Worker.Builder self;
  private final AtomicLong tickets = new AtomicLong();
  private final AtomicInteger openBeats = new AtomicInteger();

  /** For each rank, the last death that a call has reported. */
  private final Map<Integer, Long> mourned = new ConcurrentHashMap<>();

  private @Nullable Future<?> nextBeat;
  private boolean left;
  private volatile boolean replaced;

  /** A client that has no job to share waits for nobody, and takes no one's rank. */
  Membership(Cluster cluster, boolean shared, String agreedMode, Duration lease) {
    this.cluster = cluster;
    this.settings = cluster.settings();
    this.link = new JobLink(cluster);
    this.shared = shared;
    self =
        Worker.newBuilder()
            .setJob(settings.job())
            .setRank(settings.rank())
            .setCount(settings.workerCount())
            .setIncarnation(cluster.incarnation().id())
            .setMode(agreedMode)
            .setLeaseMillis((int) Math.min(Integer.MAX_VALUE, lease.toMillis()));
  }

  /**
   * Takes the rank, and returns the job's last step, which may not have been applied everywhere.
   */
  Gathering join() {
    if (!shared) {
      return Gathering.getDefaultInstance();
    }
    String name = "joining job " + settings.job();
    WorkerReply reply = ask(name, request().setJoin(true), deadline());
    setRound(reply.getRound());
    scheduleBeat();
    if (reply.hasReplaced()) {
      LOG.info("took over as worker {} of job {}", settings.rank(), settings.job());
      cluster.calls().run(ControlOperation.shutOut(cluster, name, reply.getReplaced()));
    }
    return reply.getGathering();
  }

  /** Never throws. Returns the job's last step, if the lead answers soon. */
  Optional<Gathering> leave() {
    stopBeating();
    if (!shared) {
      return Optional.empty();
    }
    long deadline = System.nanoTime() + (link.isInTrouble() ? 0 : LEAVE_WAIT.toNanos());
    try {
      String name = "leaving job " + settings.job();
      return Optional.of(link.ask(name, request().setLeave(true).build(), deadline).getGathering());
    } catch (PsException unheard) {
      LOG.debug("closing without leave", unheard);
      return Optional.empty();
    }
  }

  synchronized void stopBeating() {
    left = true;
    if (nextBeat != null) {
      nextBeat.cancel(false);
    }
  }

  public synchronized long round() {
    return self.getRound();
  }

  synchronized void setRound(long round) {
    self.setRound(round);
  }

  /** Numbers a wait, and what is staged for it. */
  long nextTicket() {
    return tickets.incrementAndGet();
  }

  /**
   * Waits until every rank that has not left has come too. After a failure a step keeps its place,
   * and any other wait is withdrawn. That may come too late, so a call that follows a failed one
   * should bring the same ticket: it then passes if the barrier has opened.
   */
  Gathering meet(String name, Meeting.Builder meeting, long deadlineNanos) {
    if (!shared) {
      checkOpen();
      var alone = Attendee.newBuilder().setIncarnation(cluster.incarnation().id());
      return Gathering.newBuilder()
          .setRound(round())
          .addAttendees(alone.setTicket(meeting.getTicket()))
          .build();
    }
    WorkerRequest.Builder waiting = request().setMeeting(meeting.setAttempt(nextTicket()));
    if (meeting.getKind() == Meeting.Kind.STEP) {
      return checked(name, poll(name, waiting, deadlineNanos)).getGathering();
    }
    WorkerRequest.Builder withdrawal = request().setMeeting(meeting.clone().setWithdraw(true));
    WorkerReply reply;
    try {
      reply = poll(name, waiting, deadlineNanos);
    } catch (PsException unanswered) {
      CompletableFuture<?> unused = link.start(name, withdrawal.build());
      throw unanswered;
    }
    if (!reply.getDone()) {
      WorkerReply last = withdraw(name, withdrawal);
      reply = last.getDone() ? last : reply;
    }
    boolean named = meeting.getKind() == Meeting.Kind.NAMED;
    return checked(named ? name + " (round " + reply.getRound() + ")" : name, reply).getGathering();
  }

  /** Says that this worker has ended {@code round} steps, and waits for those too far behind. */
  void advance(String name, long round, int staleness, long deadlineNanos) {
    if (shared) {
      var advance = Advance.newBuilder().setRound(round).setStaleness(staleness);
      checked(name, poll(name, request().setAdvance(advance), deadlineNanos));
    }
  }

  /** Tells the job where this worker takes messages. */
  public void register(String address) {
    synchronized (this) {
      self.setAddress(address);
    }
    if (shared) {
      ask("registering " + address, request(), deadline());
    }
  }

  /**
   * Waits until these ranks have registered, and returns the addresses of those that have not left.
   */
  public Map<Integer, String> find(String name, List<Integer> ranks, long deadlineNanos) {
    if (!shared) {
      return Map.of(0, request().getWorker().getAddress());
    }
    var find = request().setFind(Ranks.newBuilder().addAllRanks(ranks));
    return checked(name, poll(name, find, deadlineNanos)).getAddressesMap();
  }

  /** Who has each rank now. It waits for no worker. */
  CompletableFuture<List<Holder>> rollCall() {
    if (!shared) {
      Worker own = request().getWorker();
      var alone = Holder.newBuilder().setState(Absence.State.ALIVE).setAddress(own.getAddress());
      return CompletableFuture.completedFuture(
          List.of(alone.setIncarnation(own.getIncarnation()).build()));
    }
    String name = "looking up the workers of job " + settings.job();
    return link.start(name, request().setRollCall(true).build())
        .thenApply(WorkerReply::getHoldersList);
  }

  /** The deadline of a wait that starts now. */
  public long deadline() {
    return System.nanoTime() + settings.timeout().toNanos();
  }

  synchronized void checkOpen() {
    if (left) {
      throw new IllegalStateException("the client is closed");
    }
    cluster.calls().checkUsable();
  }

  /** Returns when it is done, a worker has died, the deadline has passed, or on an interrupt. */
  private WorkerReply poll(String name, WorkerRequest.Builder request, long deadlineNanos) {
    long longest =
        Math.min(LONGEST_POLL_MILLIS, TimeUnit.NANOSECONDS.toMillis(settings.patienceNanos()) / 4);
    while (true) {
      long leftMillis = TimeUnit.NANOSECONDS.toMillis(deadlineNanos - System.nanoTime());
      request.setWaitMillis((int) Math.max(1, Math.min(longest, leftMillis + 1)));
      WorkerReply reply = ask(name, request, deadlineNanos);
      if (reply.getDone()
          || System.nanoTime() - deadlineNanos >= 0
          || Thread.currentThread().isInterrupted()
          || !newlyDead(reply).isEmpty()) {
        return reply;
      }
    }
  }

  /** Done only if the barrier has opened after all. Why the wait failed matters more than this. */
  private WorkerReply withdraw(String name, WorkerRequest.Builder withdrawal) {
    try {
      return ask(name, withdrawal, System.nanoTime());
    } catch (PsTimeoutException | PsUnreachableException unanswered) {
      return WorkerReply.getDefaultInstance();
    }
  }

  private WorkerReply checked(String name, WorkerReply reply) {
    if (reply.getDone()) {
      return reply;
    }
    List<Absence> dead = newlyDead(reply);
    if (!dead.isEmpty()) {
      dead.forEach(one -> mourned.put(one.getRank(), one.getDeath()));
      throw new PsUnreachableException(
          "%s failed: job %s has lost %s; call again to wait for a replacement"
              .formatted(name, settings.job(), Absences.describe(dead)));
    }
    if (Thread.currentThread().isInterrupted()) {
      throw new PsTimeoutException(name + " was interrupted");
    }
    throw new PsTimeoutException(
        "%s timed out after %s: job %s is waiting for %s"
            .formatted(
                name,
                DurationText.describe(settings.timeout()),
                settings.job(),
                Absences.describe(reply.getMissingList())));
  }

  private List<Absence> newlyDead(WorkerReply reply) {
    return reply.getMissingList().stream()
        .filter(
            one -> one.hasDeath() && !Objects.equals(one.getDeath(), mourned.get(one.getRank())))
        .toList();
  }

  private synchronized void scheduleBeat() {
    if (!left && !replaced) {
      long pause = TimeUnit.MILLISECONDS.toNanos(self.getLeaseMillis()) / BEATS_PER_LEASE;
      nextBeat = Threads.schedule(this::beat, pause);
    }
  }

  private void beat() {
    scheduleBeat();
    if (openBeats.get() < MAX_OPEN_BEATS) {
      openBeats.incrementAndGet();
      CompletableFuture<?> unused =
          link.start("a heartbeat", request().build())
              .whenComplete(
                  (reply, failure) -> {
                    openBeats.decrementAndGet();
                    if (failure != null && failure.getCause() instanceof PsReplacedException) {
                      replaced = true;
                    }
                  });
    }
  }

  private synchronized WorkerRequest.Builder request() {
    return WorkerRequest.newBuilder().setWorker(self.build());
  }

  private WorkerReply ask(String name, WorkerRequest.Builder request, long deadlineNanos) {
    checkOpen();
    try {
      return link.ask(name, request.build(), deadlineNanos);
    } catch (PsReplacedException shutOut) {
      throw shutOut;
    } catch (PsException failure) {
      checkOpen(); // closing is the better explanation
      throw failure;
    }
  }
}
