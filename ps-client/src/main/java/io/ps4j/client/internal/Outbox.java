package io.ps4j.client.internal;

import com.google.protobuf.ByteString;
import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.PsUnreachableException;
import io.ps4j.client.internal.config.DurationText;
import io.ps4j.proto.v1.Absence;
import io.ps4j.proto.v1.Holder;
import io.ps4j.proto.v1.PsRequestMessage;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Sends a worker's messages. Thread-safe. */
public final class Outbox {
  private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private final Calls calls;
  private final Membership membership;
  private final Roster roster;
  private final ClientSettings settings;
  private final Courier courier;

  /** For async messages alone: a handler that sends must not wait behind those that wait for it. */
  private final Window window;

  Outbox(Cluster cluster, Membership membership, Roster roster, ClientSettings settings) {
    this.calls = cluster.calls();
    this.membership = membership;
    this.roster = roster;
    this.settings = settings;
    courier = new Courier(cluster, roster, settings);
    window = new Window(settings, () -> "other workers");
  }

  public byte[] send(int rank, int type, byte[] payload) {
    check(rank, type, payload);
    return new Sending(rank, type).run(ByteString.copyFrom(payload));
  }

  public CompletableFuture<byte[]> sendAsync(int rank, int type, byte[] payload) {
    check(rank, type, payload);
    var sending = new Sending(rank, type);
    Runnable leaveRoom;
    try {
      leaveRoom = takeRoom(sending.newCall(), payload.length);
    } catch (PsTimeoutException noRoom) {
      return calls.startMessage(
          () -> {
            throw noRoom;
          });
    }
    try {
      ByteString copy = ByteString.copyFrom(payload);
      return calls.startMessage(
          () -> {
            try {
              return sending.run(copy);
            } finally {
              leaveRoom.run();
            }
          });
    } catch (RuntimeException | Error unstarted) {
      leaveRoom.run();
      throw unstarted;
    }
  }

  void close() {
    courier.close();
  }

  private void check(int rank, int type, byte[] payload) {
    if (rank < 0 || rank >= settings.workerCount()) {
      throw new IllegalArgumentException(
          "the workers have ranks 0 to " + (settings.workerCount() - 1) + ", got " + rank);
    }
    Inbox.checkType(type);
    Inbox.checkSize("message", payload.length);
  }

  /** Returns what gives it back. */
  private Runnable takeRoom(Call call, int bytes) {
    window.acquireCall(call);
    try {
      window.acquireBytes(call, bytes);
    } catch (PsTimeoutException noRoom) {
      window.releaseCall();
      throw noRoom;
    }
    return () -> {
      window.releaseBytes(bytes);
      window.releaseCall();
    };
  }

  private static boolean takesMessages(Holder holder) {
    return holder.getState() == Absence.State.ALIVE && !holder.getAddress().isEmpty();
  }

  /** One message. It follows its rank to a new process only while no process can have run it. */
  private final class Sending {
    private final int rank;
    private final int type;
    private final String name;
    private final long deadlineNanos = System.nanoTime() + settings.timeout().toNanos();
    private byte[] reply = {};

    Sending(int rank, int type) {
      this.rank = rank;
      this.type = type;
      this.name = "message of type " + type + " to worker " + rank;
    }

    Call newCall() {
      return new Call(Operation.change(name, any -> {}), deadlineNanos, window);
    }

    byte[] run(ByteString payload) {
      Holder receiver = locate();
      long giveUpNanos = System.nanoTime() + settings.connectTimeout().toNanos();
      while (true) {
        Request request = request(payload);
        try {
          if (!takesMessages(receiver)) {
            throw Fate.DEAD.failure(name, rank, false);
          }
          Call call = newCall();
          courier.deliver(receiver, call, lane -> call.send(lane, request));
          return reply;
        } catch (PsUnreachableException | PsInvalidCallException failure) {
          boolean wasSent = request.message.hasIdentity();
          if (wasSent
              || Waits.isPast(giveUpNanos)
              || Waits.isPast(deadlineNanos - 2 * PAUSE_NANOS)) {
            throw failure;
          }
        }
        Waits.pause(name, PAUSE_NANOS);
        receiver = locate();
      }
    }

    private Request request(ByteString payload) {
      var message = PsRequestMessage.newBuilder().setCmdId(type).setClientId(settings.rank());
      return new Request(message.setData(payload))
          .notWaitingForStart()
          .onReply(answer -> reply = answer.getData().toByteArray());
    }

    /** Waits until the rank has a process that takes messages, or one that has died. */
    private Holder locate() {
      membership.checkOpen();
      while (true) {
        Holder holder = roster.recent(name, rank, Outbox::takesMessages, deadlineNanos);
        if (holder.getLeft()) {
          throw Fate.LEFT.failure(name, rank, false);
        }
        if (takesMessages(holder) || holder.getState() == Absence.State.DEAD) {
          return holder;
        }
        try {
          Map<Integer, String> unused = membership.find(name, List.of(rank), deadlineNanos);
        } catch (PsTimeoutException late) {
          throw Thread.currentThread().isInterrupted()
              ? late
              : new PsTimeoutException(
                  "%s timed out after %s: that worker has not started its messenger"
                      .formatted(name, DurationText.describe(settings.timeout())));
        }
      }
    }
  }
}
