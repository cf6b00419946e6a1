package io.ps4j.server.internal;

import com.google.protobuf.ByteString;
import io.ps4j.proto.internal.Buffer;
import io.ps4j.proto.internal.BufferPool;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.internal.Payloads;
import io.ps4j.proto.internal.ShardMap;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.ScanRequest;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/**
 * Answers a request whose shards have moved since the client cut it. The parts keep the client's
 * identity, and so each shard applies its own once, wherever it has been sent before. It blocks.
 */
final class Relay {
  /** Does what {@link Forwarder#send} does. */
  interface Sender {
    List<PsResponseMessage> send(ShardMap map, Map<Integer, PsRequestMessage.Builder> parts);
  }

  private final Host host;
  private final Sender sender;
  private final PooledCommands pooled;

  Relay(Host host, Sender sender) {
    this.host = host;
    this.sender = sender;
    pooled = new PooledCommands(host.tables(), (plain, payload) -> route(plain));
  }

  Frame<PsResponseMessage> answer(PsRequestMessage request) {
    try {
      if (!Packings.areUsedBy(request)) {
        return route(request);
      }
      return Packings.around(request, plain -> CompletableFuture.completedFuture(route(plain)))
          .join();
    } catch (RuntimeException | OutOfMemoryError failure) {
      return Replies.error(request, Refusal.of(failure));
    }
  }

  private Frame<PsResponseMessage> route(PsRequestMessage request) {
    ShardMap map = host.shards().map;
    return switch (Dispatcher.commandOf(request)) {
      case PS_PULL_SPARSE_TABLE, PS_LOOKUP_SPARSE_TABLE -> read(map, request);
      case PS_PUSH_SPARSE_TABLE,
          PS_PUSH_SPARSE_PARAM,
          PS_SET_SPARSE_WITH_STATE,
          PS_REMOVE_SPARSE_KEYS ->
          write(map, request);
      case PS_PULL_POOLED, PS_LOOKUP_POOLED -> pooled.read(request, BufferPool.HEAP);
      case PS_PUSH_POOLED -> pooled.push(request);
      case PS_BUNDLE -> BundleCommand.run(request, true, this::answer);
      case PS_SCAN_SPARSE_TABLE ->
          whole(map, request, Bodies.parse(request, ScanRequest.parser()).getShard());
      case PS_PRINT_TABLE_STAT ->
          Replies.withData(request, Totals.ofCounts(byShards(map, request)));
      case PS_PULL_GEO_PARAM -> Totals.ofGeoPages(request, byShards(map, request));
      case PS_GET_STATS -> Replies.withData(request, Totals.ofStats(byShards(map, request)));
      case PS_RUN_JOB -> Replies.withData(request, Totals.ofJobs(byShards(map, request)));
      case PS_CLEAR_ONE_TABLE,
          PS_CLEAR_ALL_TABLE,
          PS_SET_LEARNING_RATE,
          PS_RELEASE_SOURCES,
          PS_APPLY_ROUND,
          PS_SHUT_OUT,
          PS_TRACK_GEO ->
          afterWrite(request, byShards(map, request));
      default -> whole(map, request, onlyShardOf(request));
    };
  }

  private static int onlyShardOf(PsRequestMessage request) {
    if (!request.hasDenseRange() && request.getShardsCount() != 1) {
      throw Refusal.invalid("this command is relayed only with a dense_range, or with one shard");
    }
    return request.hasDenseRange() ? request.getDenseRange().getShard() : request.getShards(0);
  }

  private Frame<PsResponseMessage> whole(ShardMap map, PsRequestMessage request, int shard) {
    int owner = map.ownerOf(host.shards().checked(shard));
    var reply = sender.send(map, Map.of(owner, request.toBuilder())).get(0).toBuilder();
    reply.clearEpoch().clearRequestId();
    return Frame.of(
        (request.hasRequestId() ? reply.setRequestId(request.getRequestId()) : reply).build());
  }

  private List<PsResponseMessage> byShards(ShardMap map, PsRequestMessage request) {
    if (request.getShardsCount() == 0) {
      throw Refusal.invalid("this command is relayed only with its shards");
    }
    Map<Integer, PsRequestMessage.Builder> parts = new TreeMap<>();
    for (int shard : request.getShardsList()) {
      int owner = map.ownerOf(host.shards().checked(shard));
      parts.computeIfAbsent(owner, any -> request.toBuilder().clearShards()).addShards(shard);
    }
    return sender.send(map, parts);
  }

  private Frame<PsResponseMessage> read(ShardMap map, PsRequestMessage request) {
    HostedTable.Sparse table = host.tables().sparse(request);
    var split = new KeySplit(map, table, request, request.getAttachment());
    int rowBytes = table.pullDim * Float.BYTES;
    int bytes = Bodies.replyBytes((long) split.count * table.pullDim, table);
    var parts =
        split.parts(
            (part, places) -> {
              part.setAttachment(split.select(request.getAttachment(), places));
              if (request.hasSightings()) {
                part.setSightings(split.select(request.getSightings(), places));
              }
            });
    Iterator<PsResponseMessage> replies = sender.send(map, parts).iterator();
    Buffer rows = BufferPool.HEAP.take(bytes);
    ByteBuffer out = rows.bytes();
    for (int[] places : split.placesByOwner.values()) {
      ByteBuffer in = Payloads.reader(replies.next().getAttachment());
      for (int i = 0; i < places.length; i++) {
        out.put(places[i] * rowBytes, in, i * rowBytes, rowBytes);
      }
    }
    return Replies.withAttachment(request, rows, bytes);
  }

  private Frame<PsResponseMessage> write(ShardMap map, PsRequestMessage request) {
    ByteString data = request.getData();
    var split = new KeySplit(map, host.tables().sparse(request), request, data);
    ByteString keys = data.substring(0, split.count * Long.BYTES);
    ByteString rows = data.substring(keys.size());
    var parts =
        split.parts(
            (part, places) ->
                part.setData(split.select(keys, places).concat(split.select(rows, places))));
    return afterWrite(request, sender.send(map, parts));
  }

  private Frame<PsResponseMessage> afterWrite(
      PsRequestMessage request, List<PsResponseMessage> replies) {
    List<long[]> leftOut =
        replies.stream().map(reply -> Payloads.keysIn(reply.getAttachment())).toList();
    return Replies.afterWrite(request, leftOut, host.budget());
  }
}
