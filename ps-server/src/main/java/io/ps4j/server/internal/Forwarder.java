package io.ps4j.server.internal;

import io.ps4j.client.internal.PeerLine;
import io.ps4j.proto.internal.ShardMap;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.ServerEntry;
import io.ps4j.proto.v1.Topology;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Sends the parts of a client's request to their shards' primaries. Thread-safe. */
final class Forwarder implements Relay.Sender {
  private static final long TIMEOUT_SECONDS = 10;

  private final Replication replication;
  private final Map<Integer, PeerLine> lines = new ConcurrentHashMap<>();
  private Topology last;

  Forwarder(Replication replication) {
    this.replication = replication;
    last = replication.topology();
  }

  /** Ends the waits for servers that have gone, and connects to new ones before a call must. */
  synchronized void adopt(Topology topology) {
    Replication.dropGone(lines, last, topology);
    for (int rank = 0; rank < topology.getServersCount(); rank++) {
      ServerEntry server = topology.getServers(rank);
      boolean isNew = rank >= last.getServersCount() || !server.equals(last.getServers(rank));
      if (server.getState() == ServerEntry.State.UP && (isNew || !lines.containsKey(rank))) {
        var greeting = PsRequestMessage.newBuilder().setCmdId(PsCmdID.PS_GET_TOPOLOGY_VALUE);
        CompletableFuture<?> unused = lineTo(rank).send(greeting);
      }
    }
    last = topology;
  }

  /**
   * Blocks, and returns the replies in the order of the parts, which are by rank. It throws the
   * first refusal, but for keys that were left out. One that a later try may not meet is BUSY.
   */
  @Override
  public List<PsResponseMessage> send(ShardMap map, Map<Integer, PsRequestMessage.Builder> parts) {
    Map<Integer, CompletableFuture<PsResponseMessage>> open = new LinkedHashMap<>();
    parts.forEach(
        (rank, part) -> {
          if (!map.isPresent(rank)) {
            throw new Refusal(ErrorKind.BUSY, "server " + map.servers().get(rank) + " is down");
          }
          part.clearRelay().setRelayed(true).setEpoch(map.epoch());
          open.put(rank, lineTo(rank).send(part));
        });
    List<PsResponseMessage> replies = new ArrayList<>();
    open.forEach((rank, reply) -> replies.add(await(map, rank, reply)));
    return replies;
  }

  void close() {
    lines.values().forEach(PeerLine::close);
  }

  private PeerLine lineTo(int rank) {
    return lines.computeIfAbsent(rank, replication::openLine);
  }

  private PsResponseMessage await(
      ShardMap map, int rank, CompletableFuture<PsResponseMessage> pending) {
    PsResponseMessage reply;
    try {
      reply = pending.orTimeout(TIMEOUT_SECONDS, TimeUnit.SECONDS).join();
    } catch (CompletionException failure) {
      if (failure.getCause() instanceof TimeoutException) {
        lineTo(rank).reset("it has not answered");
      }
      throw new Refusal(
          ErrorKind.BUSY,
          "it cannot reach server %s: %s".formatted(map.servers().get(rank), failure.getCause()));
    }
    ErrorKind kind = reply.getErrorKind();
    if (reply.getErrCode() >= 0 || (kind == ErrorKind.FULL && reply.hasAttachment())) {
      return reply;
    }
    throw new Refusal(kind == ErrorKind.WRONG_ROUTE ? ErrorKind.BUSY : kind, reply.getErrMsg());
  }
}
