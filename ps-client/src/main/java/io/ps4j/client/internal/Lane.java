package io.ps4j.client.internal;

import static io.ps4j.client.internal.config.DurationText.describe;

import com.google.protobuf.InvalidProtocolBufferException;
import io.ps4j.client.PsException;
import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.PsUnreachableException;
import io.ps4j.proto.internal.Buffer;
import io.ps4j.proto.internal.BufferPool;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.ServerIdentity;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gets requests to one server over one connection at a time, and ends each by its deadline. */
final class Lane implements Buffer.Source {
  /*
   *   IDLE --request--> GREETING --hello answered--> UP
   *                      |    ^                       |
   *               broken v    | pause over            | broken, or silent too long
   *                      PAUSED <---------------------+     (to IDLE if no request is open)
   *
   * Requests are sent only while UP, and all that are open are sent again on each new connection.
   * The shards' ledgers make that safe. In an elastic cluster a request that another server could
   * take goes to the rerouter instead, at its first setback.
   *
   * The lane's lock guards its state. An event changes the state under the lock and leaves what it
   * wants done (sending, failing) in a list that runs after the lock is released, so no connection
   * and no call is ever entered with the lock held. One timer task covers all waits; an idle lane
   * has none.
   */

  private static final Logger LOG = LoggerFactory.getLogger(Lane.class);
  private static final long HELLO_ID = 0;
  private static final long FIRST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final long LONGEST_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final long STARTING_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  private static final long BUSY_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  private static final long STILL_SLOW_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private enum State {
    IDLE,
    GREETING,
    UP,
    PAUSED,
    CLOSED
  }

  private final Peer peer;
  private final ClientSettings settings;
  private final Incarnation incarnation;
  private final Connection.Opener opener;
  private final long patienceNanos;

  /** Only in an elastic cluster. */
  private final @Nullable Rerouter rerouter;

  private final Map<Long, Exchange> open = new LinkedHashMap<>();
  private volatile Buffer.Source buffers = BufferPool.HEAP;
  private State state = State.IDLE;
  private @Nullable Attempt attempt;
  private long lastId = HELLO_ID;
  private long highestAnsweredId;
  private long lastHeardNanos;

  /** When GREETING or PAUSED ends by itself. */
  private long stateEndsNanos;

  /** A request was given up, and nothing has come since. */
  private boolean gaveUp;

  private int brokenInARow;
  private String lastTrouble = "no answer";
  private @Nullable Future<?> timer;
  private long timerDueNanos;

  Lane(Peer peer, ClientSettings settings, Incarnation incarnation, Connection.Opener opener) {
    this(peer, settings, incarnation, opener, null);
  }

  Lane(
      Peer peer,
      ClientSettings settings,
      Incarnation incarnation,
      Connection.Opener opener,
      @Nullable Rerouter rerouter) {
    this.rerouter = rerouter;
    this.peer = peer;
    this.settings = settings;
    this.incarnation = incarnation;
    this.opener = opener;
    this.patienceNanos = settings.patienceNanos();
  }

  void submit(Exchange exchange) {
    handle(
        then -> {
          if (state == State.CLOSED) {
            then.add(() -> exchange.fail(new IllegalStateException("the client is closed")));
            return;
          }
          if (state == State.UP && open.isEmpty() && attempt != null && attempt.isOutdated()) {
            disconnect(Connection::abort, then);
          }
          exchange.enter(++lastId);
          open.put(exchange.id, exchange);
          if (peer.isAbsent() && exchange.request.aim != Request.Aim.POLL) {
            turnAway(then);
            return;
          }
          if (state == State.UP) {
            send(exchange, then);
          } else if (state == State.IDLE || (state == State.PAUSED && canMove(exchange))) {
            connect(then);
          }
          wakeBy(dueNanos(exchange));
        });
  }

  /** Memory for the body of a request on this lane. */
  @Override
  public Buffer take(int bytes) {
    return buffers.take(bytes);
  }

  Peer peer() {
    return peer;
  }

  synchronized int openRequests() {
    return open.size();
  }

  /** Also true just after a deadline, when those who waited behind the request ask who it was. */
  synchronized boolean isBusy() {
    return !open.isEmpty() || gaveUp;
  }

  synchronized boolean isConnected() {
    return state == State.UP;
  }

  /** Connects ahead of the first request. If that fails, the request tries again. */
  void warmUp() {
    handle(
        then -> {
          if (state == State.IDLE && !peer.isAbsent()) {
            connect(then);
          }
        });
  }

  /** Its server has become absent, perhaps with no connection breaking. It may come back. */
  void evacuate() {
    handle(
        then -> {
          if (state != State.CLOSED) {
            turnAway(then);
            disconnect(Connection::abort, then);
          }
        });
  }

  void close() {
    handle(
        then -> {
          failWhere(any -> true, any -> new IllegalStateException("the client is closed"), then);
          disconnect(Connection::close, then);
          state = State.CLOSED;
          if (timer != null) {
            timer.cancel(false);
          }
        });
  }

  private void handle(Consumer<List<Runnable>> event) {
    List<Runnable> then = new ArrayList<>(2);
    synchronized (this) {
      event.accept(then);
    }
    then.forEach(Runnable::run);
  }

  private void connect(List<Runnable> then) {
    Attempt next = new Attempt();
    attempt = next;
    enter(State.GREETING, settings.connectTimeout().toNanos());
    then.add(next::start);
  }

  private void send(Exchange exchange, List<Runnable> then) {
    if (rerouter != null) {
      exchange.stamp(rerouter.follower.epoch());
    }
    Frame<PsRequestMessage> request = exchange.prepareSend(incarnation, System.nanoTime());
    Attempt current = attempt;
    if (current != null) {
      then.add(() -> current.use(connection -> connection.send(request, exchange.windowBytes)));
    }
  }

  private void onGreeted(PsResponseMessage reply, List<Runnable> then) {
    if (reply.getErrorKind() == ErrorKind.UNAUTHENTICATED) {
      failWhere(any -> true, exchange -> Rejections.of(exchange, peer, reply.getErrMsg()), then);
      disconnect(Connection::abort, then);
      return;
    }
    try {
      if (reply.getErrCode() < 0) {
        onBroken(reply.getErrMsg(), false, then);
        return;
      }
      peer.greet(ServerIdentity.parseFrom(reply.getData().toByteArray()));
    } catch (InvalidProtocolBufferException | IllegalArgumentException unreadable) {
      onBroken("what listens there is not a ps4j server", false, then);
      return;
    } catch (PsException wrongServer) {
      failWhere(
          any -> true,
          any -> new PsInvalidCallException(String.valueOf(wrongServer.getMessage())),
          then);
      disconnect(Connection::close, then);
      return;
    }
    state = State.UP;
    Attempt current = Objects.requireNonNull(attempt);
    then.add(() -> current.use(connection -> buffers = connection.buffers()));
    brokenInARow = 0;
    for (Exchange exchange : open.values()) {
      send(exchange, then);
      wakeBy(dueNanos(exchange));
    }
  }

  private void onReply(Frame<PsResponseMessage> frame, List<Runnable> then) {
    PsResponseMessage reply = frame.head();
    lastHeardNanos = System.nanoTime();
    gaveUp = false;
    peer.noteReply();
    if (state == State.GREETING) {
      onGreeted(frame.message(), then);
      return;
    }
    highestAnsweredId = Math.max(highestAnsweredId, reply.getRequestId());
    Exchange exchange = open.get(reply.getRequestId());
    if (rerouter != null && reply.hasEpoch()) {
      rerouter.follower.saw(peer, reply.getEpoch());
    }
    ErrorKind kind = reply.getErrorKind();
    boolean misrouted = kind == ErrorKind.WRONG_ROUTE || kind == ErrorKind.UNREACHABLE;
    if (kind == ErrorKind.UNAUTHENTICATED) {
      onBroken(reply.getErrMsg(), false, then); // the next hello may have a newer token
    } else if (exchange != null && (misrouted || kind == ErrorKind.BUSY) && canMove(exchange)) {
      Rerouter.Cause cause = misrouted ? Rerouter.Cause.MISROUTED : Rerouter.Cause.BUSY;
      reroute(exchange, cause, peer + " says that " + reply.getErrMsg(), then);
    } else if (exchange != null && kind == ErrorKind.BUSY) {
      exchange.putOffFor = reply.getErrMsg();
      exchange.resendNanos = lastHeardNanos + (BUSY_PAUSE_NANOS << Math.min(exchange.sends - 1, 5));
      wakeBy(exchange.resendNanos);
    } else if (exchange != null) {
      open.remove(exchange.id);
      then.add(() -> exchange.answer(frame, peer.toString()));
    }
  }

  private void onBroken(String cause, boolean silent, List<Runnable> then) {
    if (state == State.UP && !open.isEmpty()) {
      then.add(() -> LOG.warn("lost the connection to {}: {}", peer, cause));
    }
    lastTrouble = cause;
    if (rerouter != null) {
      peer.noteBreak();
      // A poll that fails must not start the next, or an idle client would never rest.
      failWhere(
          exchange -> exchange.request.aim == Request.Aim.POLL,
          exchange -> unreachable(exchange, "in 1 try"),
          then);
      if (state == State.UP || !open.isEmpty()) {
        rerouter.follower.poll(peer, MapFollower.URGENT_NANOS);
      }
      rerouteAll("could not reach %s (%s)".formatted(peer, cause), then);
    }
    // A server that has answered before may only be paused, and has until the call's deadline.
    boolean paused = silent && state == State.GREETING && peer.wasReached();
    disconnect(Connection::abort, then);
    for (Exchange exchange : open.values()) {
      if (!waitsForStart(exchange) && !paused) {
        exchange.setbacks++;
      }
    }
    failWhere(
        exchange -> exchange.setbacks > settings.retries(),
        exchange ->
            silent && exchange.sends > 0
                ? timedOut(exchange)
                : unreachable(
                    exchange,
                    "in " + exchange.setbacks + (exchange.setbacks == 1 ? " try" : " tries")),
        then);
    if (open.isEmpty()) {
      brokenInARow = 0;
    } else {
      long longest = peer.wasReached() ? LONGEST_PAUSE_NANOS : STARTING_PAUSE_NANOS;
      enter(State.PAUSED, Math.min(longest, FIRST_PAUSE_NANOS << Math.min(brokenInARow++, 8)));
    }
  }

  private boolean canMove(Exchange exchange) {
    return rerouter != null && exchange.request.canMove();
  }

  private void reroute(
      Exchange exchange, Rerouter.Cause cause, String trouble, List<Runnable> then) {
    open.remove(exchange.id);
    then.add(() -> Objects.requireNonNull(rerouter).take(exchange, peer, cause, trouble));
  }

  private void rerouteAll(String trouble, List<Runnable> then) {
    for (Exchange exchange : open.values().stream().filter(this::canMove).toList()) {
      reroute(exchange, Rerouter.Cause.UNREACHED, trouble, then);
    }
  }

  /** Lets go of everything, since the server is absent. */
  private void turnAway(List<Runnable> then) {
    String trouble = peer + " is down";
    rerouteAll(trouble, then);
    failWhere(
        any -> true,
        exchange ->
            new PsUnreachableException(
                exchange.call.name + " failed: " + trouble + exchange.outcome()),
        then);
  }

  /**
   * A frozen server breaks no connection, so only the others can tell that it has been replaced.
   */
  private void pollIfSlow(Rerouter elastic, long now) {
    for (Exchange exchange : open.values()) {
      if (isWatched(exchange) && now - exchange.slowNanos >= 0) {
        exchange.slowNanos = now + STILL_SLOW_NANOS;
        elastic.follower.poll(peer, MapFollower.CALM_NANOS);
      }
    }
  }

  /** The link may be cut for this client alone, so that no new map comes. Others can then relay. */
  private void bypassIfCutOff(long now, List<Runnable> then) {
    if (state == State.GREETING
        && peer.isUnheard()
        && open.values().stream().anyMatch(one -> canMove(one) && now - one.slowNanos >= 0)) {
      peer.noteBreak();
      rerouteAll("could not reach %s (%s)".formatted(peer, lastTrouble), then);
    }
  }

  private boolean isWatched(Exchange exchange) {
    return rerouter != null && exchange.request.aim != Request.Aim.POLL;
  }

  private void onTimer(List<Runnable> then) {
    long now = System.nanoTime();
    if (now - timerDueNanos < 0 || state == State.CLOSED) {
      return; // a task that was replaced just as it started
    }
    timer = null;
    if (rerouter != null) {
      bypassIfCutOff(now, then);
      pollIfSlow(rerouter, now);
    }
    boolean stalled =
        state == State.UP && open.values().stream().anyMatch(exchange -> isStalled(exchange, now));
    failWhere(
        exchange -> waitsForStart(exchange) && now - startDeadlineNanos(exchange) >= 0,
        exchange -> unreachable(exchange, "within " + describe(settings.connectTimeout())),
        then);
    failWhere(exchange -> now - exchange.call.deadlineNanos >= 0, this::timedOut, then);
    if (stalled || (state == State.GREETING && now - stateEndsNanos >= 0)) {
      onBroken("no answer", true, then);
    } else if (state == State.PAUSED && now - stateEndsNanos >= 0) {
      state = State.IDLE;
      if (!open.isEmpty()) {
        connect(then);
      }
    } else if (state == State.UP) {
      resendDue(now, then);
    }
    if (state == State.GREETING || state == State.PAUSED) {
      wakeBy(stateEndsNanos);
    }
    open.values().forEach(exchange -> wakeBy(dueNanos(exchange)));
  }

  /** Nothing at all has come back for too long: the connection may be dead without knowing it. */
  private boolean isStalled(Exchange exchange, long now) {
    if (exchange.putOffFor != null || exchange.request.aim == Request.Aim.POLL) {
      return false;
    }
    boolean expiredInSilence =
        now - exchange.call.deadlineNanos >= 0
            && lastHeardNanos - exchange.sentNanos < 0
            && now - exchange.sentNanos >= patienceNanos / 2;
    return expiredInSilence || now - quietSinceNanos(exchange) >= patienceNanos;
  }

  /** Sends again what the server put off, and what it skipped while it answered later requests. */
  private void resendDue(long now, List<Runnable> then) {
    for (Exchange exchange : open.values()) {
      if (exchange.putOffFor != null) {
        if (now - exchange.resendNanos >= 0) {
          send(exchange, then);
        }
      } else if (wasSkipped(exchange) && now - exchange.sentNanos >= patienceNanos) {
        exchange.setbacks++;
        send(exchange, then);
      }
    }
  }

  private boolean wasSkipped(Exchange exchange) {
    return exchange.id < highestAnsweredId
        && exchange.setbacks < settings.retries()
        && (rerouter == null || !exchange.isTooOldToResend(System.nanoTime()));
  }

  private long quietSinceNanos(Exchange exchange) {
    return lastHeardNanos - exchange.sentNanos > 0 ? lastHeardNanos : exchange.sentNanos;
  }

  /** The next time at which the timer has to look at the exchange. */
  private long dueNanos(Exchange exchange) {
    long deadline = exchange.call.deadlineNanos;
    long due = isWatched(exchange) ? earlier(deadline, exchange.slowNanos) : deadline;
    if (state == State.UP && exchange.putOffFor != null) {
      return earlier(due, exchange.resendNanos);
    }
    if (state == State.UP) {
      // A reply to a later request may yet show that this one was skipped, so look again by then.
      long since =
          System.nanoTime() - exchange.sentNanos < patienceNanos
              ? exchange.sentNanos
              : quietSinceNanos(exchange);
      return earlier(due, since + patienceNanos);
    }
    return waitsForStart(exchange) ? earlier(due, startDeadlineNanos(exchange)) : due;
  }

  private boolean waitsForStart(Exchange exchange) {
    return !peer.wasReached() && exchange.request.waitsForStart() && !canMove(exchange);
  }

  private long startDeadlineNanos(Exchange exchange) {
    return exchange.submittedNanos + settings.connectTimeout().toNanos();
  }

  private void enter(State next, long forNanos) {
    state = next;
    stateEndsNanos = System.nanoTime() + forNanos;
    wakeBy(stateEndsNanos);
  }

  /** Under steady traffic the timer is already due sooner, so a request costs no scheduling. */
  private void wakeBy(long dueNanos) {
    if (timer == null || dueNanos - timerDueNanos < 0) {
      if (timer != null) {
        timer.cancel(false);
      }
      timerDueNanos = dueNanos;
      timer = Threads.schedule(() -> handle(this::onTimer), dueNanos - System.nanoTime());
    }
  }

  private void disconnect(Consumer<Connection> how, List<Runnable> then) {
    Attempt last = attempt;
    if (last != null) {
      then.add(() -> last.use(how));
    }
    attempt = null;
    buffers = BufferPool.HEAP;
    state = State.IDLE;
  }

  private void failWhere(
      Predicate<Exchange> doomed, Function<Exchange, RuntimeException> cause, List<Runnable> then) {
    for (Exchange exchange : open.values().stream().filter(doomed).toList()) {
      open.remove(exchange.id);
      gaveUp = true;
      RuntimeException failure = cause.apply(exchange);
      then.add(() -> exchange.fail(failure));
    }
  }

  private PsException timedOut(Exchange exchange) {
    if (exchange.sends == 0) {
      return unreachable(exchange, "within " + describe(settings.timeout()));
    }
    if (exchange.putOffFor != null) {
      return new PsTimeoutException(
          "%s timed out after %s: %s says that %s%s"
              .formatted(
                  exchange.call.name,
                  describe(settings.timeout()),
                  peer,
                  exchange.putOffFor,
                  outcome(exchange)));
    }
    return new PsTimeoutException(
        "%s timed out: %s did not answer within %s%s"
            .formatted(exchange.call.name, peer, describe(settings.timeout()), outcome(exchange)));
  }

  private PsException unreachable(Exchange exchange, String effort) {
    return new PsUnreachableException(
        "%s failed: could not reach %s %s (%s)%s"
            .formatted(exchange.call.name, peer, effort, lastTrouble, outcome(exchange)));
  }

  private String outcome(Exchange exchange) {
    return (rerouter != null && canMove(exchange) ? rerouter.outage() : "") + exchange.outcome();
  }

  private static long earlier(long leftNanos, long rightNanos) {
    return leftNanos - rightNanos < 0 ? leftNanos : rightNanos;
  }

  /** One connection. Once the lane has moved on to another, whatever it reports is ignored. */
  private final class Attempt implements Connection.Listener {
    private final CompletableFuture<Connection> opened = new CompletableFuture<>();

    void start() {
      PsRequestMessage hello =
          Request.message(PsCmdID.PS_HELLO)
              .setRequestId(HELLO_ID)
              .setData(incarnation.hello().toByteString())
              .build();
      try {
        opened.complete(opener.open(peer.address, hello, this));
      } catch (RuntimeException failure) {
        onBroken(String.valueOf(failure.getMessage()));
      }
    }

    boolean isOutdated() {
      return opened.isDone() && opened.join().isOutdated();
    }

    /** The reply to the hello can come before {@link #start} has the connection in hand. */
    void use(Consumer<Connection> action) {
      CompletableFuture<?> unused = opened.thenAccept(action);
    }

    @Override
    public void onReply(Frame<PsResponseMessage> frame) {
      try (frame) {
        ifCurrent(then -> Lane.this.onReply(frame, then));
      }
    }

    @Override
    public void onBroken(String cause) {
      ifCurrent(then -> Lane.this.onBroken(cause, false, then));
    }

    private void ifCurrent(Consumer<List<Runnable>> event) {
      handle(
          then -> {
            if (attempt == this) {
              event.accept(then);
            }
          });
    }
  }
}
