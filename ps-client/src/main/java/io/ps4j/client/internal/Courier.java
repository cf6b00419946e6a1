package io.ps4j.client.internal;

import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.PsUnreachableException;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.v1.Holder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Takes requests to other workers, over one lane to each process. A port passes from one process to
 * the next, so a lane sends nothing until the very process that it is for has answered.
 * Thread-safe.
 */
final class Courier {
  private final ClientSettings settings;
  private final long ownIncarnation;
  private final Roster roster;

  /** By the receiver's incarnation. */
  private final Map<Long, Lane> lanes = new HashMap<>();

  /** Likewise. They outlive the lanes, since a worker that was taken for dead may come back. */
  private final Map<Long, Incarnation> sequences = new HashMap<>();

  private boolean closed;

  Courier(Cluster cluster, Roster roster, ClientSettings settings) {
    this.settings = settings;
    this.ownIncarnation = cluster.incarnation().id();
    this.roster = roster;
  }

  /**
   * Runs the call, and gives up early on a receiver that has died or was replaced. Unless it is
   * interrupted, none of its requests is sent after this has returned.
   */
  void deliver(Holder receiver, Call call, Consumer<Lane> sender) {
    Lane lane = laneTo(receiver);
    try {
      sender.accept(lane);
    } catch (RuntimeException unsent) {
      call.fail(unsent);
    } finally {
      call.release(0);
    }
    while (!Waits.briefly(call.name, call.settled)) {
      // One that has left may still be finishing its handlers, and then hangs up by itself.
      Fate fate = roster.fateOf(receiver);
      if (fate == Fate.DEAD || fate == Fate.REPLACED) {
        retire(receiver, lane);
      }
    }
    RuntimeException failure = call.failure();
    if (failure instanceof IllegalStateException && !isClosed()) {
      throw roster.fateOf(receiver).failure(call.name, receiver.getRank(), call.changesState);
    }
    if (failure instanceof PsUnreachableException) {
      Fate fate = roster.fateNow(call.name, receiver, call.deadlineNanos);
      if (fate != Fate.PRESENT) {
        throw fate.failure(call.name, receiver.getRank(), call.changesState);
      }
    }
    if (failure != null) {
      failure.fillInStackTrace(); // it was made on a connection's thread, which tells nothing
      throw failure;
    }
  }

  void close() {
    List<Lane> open;
    synchronized (this) {
      closed = true;
      open = List.copyOf(lanes.values());
    }
    open.forEach(Lane::close);
  }

  private synchronized boolean isClosed() {
    return closed;
  }

  private void retire(Holder receiver, Lane lane) {
    synchronized (this) {
      lanes.remove(receiver.getIncarnation(), lane);
    }
    lane.close();
  }

  private synchronized Lane laneTo(Holder receiver) {
    if (closed) {
      throw new IllegalStateException("the client is closed");
    }
    return lanes.computeIfAbsent(
        receiver.getIncarnation(),
        id ->
            new Lane(
                peer(receiver),
                settings,
                sequences.computeIfAbsent(id, any -> new Incarnation(ownIncarnation)),
                GrpcConnection.opener(settings.credentials())));
  }

  private static Peer peer(Holder receiver) {
    Address address = Address.parse(receiver.getAddress());
    String name = "worker " + receiver.getRank() + " at " + address;
    return new Peer(
        name,
        address,
        identity -> {
          if (identity.getIncarnation() != receiver.getIncarnation()) {
            throw new PsInvalidCallException(
                "another process answers in place of "
                    + name
                    + "; either that worker has ended, or it must advertise another address");
          }
        });
  }
}
