package io.ps4j.client.internal;

import io.ps4j.client.PsException;
import io.ps4j.client.PsReplacedException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.PsUnreachableException;
import io.ps4j.proto.v1.Absence;
import io.ps4j.proto.v1.Advance;
import io.ps4j.proto.v1.Attendee;
import io.ps4j.proto.v1.Gathering;
import io.ps4j.proto.v1.Meeting;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.Ranks;
import io.ps4j.proto.v1.Worker;
import io.ps4j.proto.v1.WorkerReply;
import io.ps4j.proto.v1.WorkerRequest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This client as a worker of its job: it holds the rank, sends heartbeats, and waits for the
 * others. A wait is a series of short requests to server 0. Thread-safe.
 */
public final class Membership {
  private static final Logger LOG = LoggerFactory.getLogger(Membership.class);
  private static final int BEATS_PER_LEASE = 5;
  private static final long LONGEST_POLL_MILLIS = 500;
  private static final int MAX_NAMED = 8;

  /** The others cope with a rank that vanishes, so closing does not wait long to tell them. */
  private static final Duration LEAVE_WAIT = Duration.ofSeconds(3);

  private final Cluster cluster;
  private final ClientSettings settings;
  private final boolean shared;
  private final Worker.Builder self;
  private final NavigableSet<Long> openTickets = new TreeSet<>();
  private long lastTicket;
  private @Nullable Future<?> nextBeat;
  private boolean left;

  /** A client that has no job to share waits for nobody, and takes no one's rank. */
  Membership(Cluster cluster, boolean shared, String agreedMode, Duration lease) {
    this.cluster = cluster;
    this.settings = cluster.settings();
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
    WorkerReply reply = ask(name, request().setJoin(true));
    setRound(reply.getRound());
    scheduleBeat();
    if (reply.hasReplaced()) {
      LOG.info("took over as worker {} of job {}", settings.rank(), settings.job());
      cluster.calls().run(ControlOperation.shutOut(cluster, name, reply.getReplaced()));
    }
    return reply.getGathering();
  }

  /** Never throws. Returns the job's last step, if server 0 answers soon. */
  Optional<Gathering> leave() {
    stopBeating();
    if (!shared) {
      return Optional.empty();
    }
    return start("leaving", request().setLeave(true))
        .thenApply(reply -> Optional.of(reply.getGathering()))
        .exceptionally(unheard -> Optional.empty())
        .completeOnTimeout(Optional.empty(), LEAVE_WAIT.toMillis(), TimeUnit.MILLISECONDS)
        .join();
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

  /** Numbers a wait, and what is staged for it. Give it back with {@link #closeTicket}. */
  synchronized long openTicket() {
    openTickets.add(++lastTicket);
    return lastTicket;
  }

  synchronized void closeTicket(long ticket) {
    openTickets.remove(ticket);
  }

  /**
   * Waits until every rank that has not left has come too. A step keeps its place after a failure,
   * so that it can be waited for again; any other wait is withdrawn.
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
    synchronized (this) {
      meeting.setWatermark(openTickets.first());
    }
    WorkerRequest.Builder request = request().setMeeting(meeting);
    WorkerReply reply = poll(name, request, deadlineNanos);
    if (!reply.getDone() && meeting.getKind() != Meeting.Kind.STEP) {
      boolean interrupted = Thread.interrupted();
      try {
        WorkerReply last =
            ask(name, request.setMeeting(meeting.setWithdraw(true)).clearWaitMillis());
        reply = last.getDone() ? last : reply;
      } finally {
        if (interrupted) {
          Thread.currentThread().interrupt();
        }
      }
    }
    return checked(name, reply).getGathering();
  }

  /** Says that this worker has ended {@code round} steps, and waits for those too far behind. */
  void advance(String name, long round, int staleness) {
    if (shared) {
      var advance = Advance.newBuilder().setRound(round).setStaleness(staleness);
      checked(name, poll(name, request().setAdvance(advance), deadline()));
    }
  }

  /** Tells the job where this worker takes messages. */
  public void register(String address) {
    synchronized (this) {
      self.setAddress(address);
    }
    if (shared) {
      ask("registering " + address, request());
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
      WorkerReply reply =
          ask(name, request.setWaitMillis((int) Math.max(0, Math.min(longest, leftMillis))));
      if (reply.getDone()
          || leftMillis <= longest
          || Thread.currentThread().isInterrupted()
          || reply.getMissingList().stream().anyMatch(Absence::getNews)) {
        return reply;
      }
    }
  }

  private WorkerReply checked(String name, WorkerReply reply) {
    if (reply.getDone()) {
      return reply;
    }
    List<Absence> dead = reply.getMissingList().stream().filter(Absence::getNews).toList();
    if (!dead.isEmpty()) {
      throw new PsUnreachableException(
          "%s failed: job %s has lost %s; call again to wait for a replacement"
              .formatted(name, settings.job(), describe(dead)));
    }
    if (Thread.currentThread().isInterrupted()) {
      throw new PsTimeoutException(name + " was interrupted");
    }
    throw new PsTimeoutException(
        "%s timed out after %s: job %s is waiting for %s"
            .formatted(
                name,
                ClientSettings.describe(settings.timeout()),
                settings.job(),
                describe(reply.getMissingList())));
  }

  private static String describe(List<Absence> missing) {
    String some =
        missing.stream()
            .limit(MAX_NAMED)
            .map(Membership::describe)
            .collect(Collectors.joining(", "));
    List<Integer> rest = missing.stream().skip(MAX_NAMED).map(Absence::getRank).toList();
    return rest.isEmpty() ? some : some + " and the workers " + rest;
  }

  private static String describe(Absence absence) {
    return "worker "
        + absence.getRank()
        + switch (absence.getState()) {
          case NOT_JOINED -> " (not joined)";
          case DEAD -> " (no heartbeat for " + absence.getSilentMillis() + " ms)";
          default -> " (alive)";
        };
  }

  private synchronized void scheduleBeat() {
    if (!left) {
      long pause = TimeUnit.MILLISECONDS.toNanos(self.getLeaseMillis()) / BEATS_PER_LEASE;
      nextBeat = Threads.schedule(this::beat, pause);
    }
  }

  private void beat() {
    CompletableFuture<?> unused =
        start("a heartbeat", request())
            .whenComplete(
                (reply, failure) -> {
                  if (failure != null
                      && failure.getCause() instanceof PsReplacedException replaced) {
                    cluster.calls().shutOut(replaced);
                  } else {
                    scheduleBeat();
                  }
                });
  }

  private synchronized WorkerRequest.Builder request() {
    return WorkerRequest.newBuilder().setWorker(self.build());
  }

  /** An interrupt waits for the answer, so that the worker knows where it stands. */
  private WorkerReply ask(String name, WorkerRequest.Builder request) {
    checkOpen();
    try {
      return cluster.sideCalls().runUninterruptibly(operation(name, request)).get(0);
    } catch (PsReplacedException replaced) {
      cluster.calls().shutOut(replaced);
      throw replaced;
    } catch (PsException failure) {
      checkOpen();
      throw failure;
    }
  }

  private CompletableFuture<WorkerReply> start(String name, WorkerRequest.Builder request) {
    return cluster.sideCalls().start(operation(name, request)).thenApply(replies -> replies.get(0));
  }

  private Operation<List<WorkerReply>> operation(String name, WorkerRequest.Builder request) {
    return new AdminCommand<>(name, PsCmdID.PS_WORKER, request.build(), WorkerReply.parser())
        .operation(cluster, UnaryOperator.identity(), 0);
  }
}
