package io.ps4j.server.internal;

import io.ps4j.proto.internal.BufferPool;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.internal.Payloads;
import io.ps4j.proto.v1.GeoRequest;
import io.ps4j.proto.v1.GeoResponse;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.table.internal.RowBatch;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.OptionalLong;
import java.util.stream.IntStream;

/** PULL_GEO_PARAM, and the command that starts its records. */
final class GeoCommands {
  /** The Java client asks until there is no more. A plain stub gets the rest with its next pull. */
  private static final int PAGE_BYTES = 2 << 20;

  private final Host host;

  GeoCommands(Host host) {
    this.host = host;
  }

  /** The sender is about to fetch whatever it uses, so its own set starts empty. */
  Frame<PsResponseMessage> track(PsRequestMessage request) {
    HostedTable.Sparse table = host.tables().sparse(request);
    GeoRequest geo = Bodies.parse(request, GeoRequest.parser());
    if (request.getClientId() < 0 || request.getClientId() >= geo.getWorkers()) {
      throw table.invalid(
          "client_id must be below the %d workers, got %d"
              .formatted(geo.getWorkers(), request.getClientId()));
    }
    for (int rank = 0; rank < geo.getWorkers(); rank++) {
      GeoLog.Reader reader = table.geo.readerOf(geo.getJob(), rank, true, host.budget());
      if (rank == request.getClientId()) {
        reader.byShard.forEach((shard, keys) -> shard.access(keys::clear));
      }
    }
    return Replies.done(request);
  }

  Frame<PsResponseMessage> pull(PsRequestMessage request) {
    HostedTable.Sparse table = host.tables().sparse(request);
    GeoRequest geo = Bodies.parse(request, GeoRequest.parser());
    GeoLog.Reader reader =
        table.geo.readerOf(geo.getJob(), request.getClientId(), false, host.budget());
    synchronized (reader) {
      OptionalLong sequence =
          geo.hasSequence() ? OptionalLong.of(geo.getSequence()) : OptionalLong.empty();
      if (sequence.isEmpty() || !sequence.equals(reader.lastSequence)) {
        reader.lastKeys = take(table, reader);
        reader.lastSequence = sequence;
      }
      return reply(request, table, reader.lastKeys);
    }
  }

  private static int pageRows(HostedTable.Sparse table) {
    return PAGE_BYTES / (Long.BYTES + table.pullDim * Float.BYTES);
  }

  private static long[] take(HostedTable.Sparse table, GeoLog.Reader reader) {
    LongBuffer taken = LongBuffer.allocate(pageRows(table));
    reader.byShard.forEach(
        (shard, keys) ->
            shard.access(
                () -> {
                  while (taken.hasRemaining() && !keys.isEmpty()) {
                    taken.put(keys.take(taken.remaining(), table.store(shard), table.pullDim));
                  }
                }));
    long[] keys = new long[taken.position()];
    taken.get(0, keys);
    return keys;
  }

  /** The keys come grouped by shard. */
  private Frame<PsResponseMessage> reply(
      PsRequestMessage request, HostedTable.Sparse table, long[] keys) {
    int floats = keys.length * table.pullDim;
    RowBatch batch = Bodies.batch(keys.length, floats);
    System.arraycopy(keys, 0, batch.keys, 0, keys.length);
    IntStream.range(0, keys.length).forEach(i -> batch.places[i] = i);
    Shards shards = host.shards();
    for (int next = 0; next < keys.length; ) {
      int from = next;
      int to = shards.endOfRun(keys, from, keys.length, table.mixKeys);
      Shard shard =
          shards.get(shards.map.shardOf(keys[from], table.mixKeys), () -> "a changed key");
      shard.access(() -> table.toRead(shard).lookup(batch, from, to));
      next = to;
    }
    int rowsAt = Integer.BYTES + keys.length * Long.BYTES;
    byte[] reply = BufferPool.take(rowsAt + floats * Float.BYTES);
    ByteBuffer body = Payloads.writer(reply).putInt(keys.length);
    body.asLongBuffer().put(keys);
    body.position(rowsAt).asFloatBuffer().put(batch.values, 0, floats);
    var more = GeoResponse.newBuilder().setMore(keys.length == pageRows(table));
    return Replies.withBoth(
        request, more.build().toByteString(), reply, rowsAt + floats * Float.BYTES);
  }
}
