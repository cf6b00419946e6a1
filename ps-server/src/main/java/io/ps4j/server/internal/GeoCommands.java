package io.ps4j.server.internal;

import io.ps4j.proto.internal.Buffer;
import io.ps4j.proto.internal.BufferPool;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.v1.GeoRequest;
import io.ps4j.proto.v1.GeoResponse;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.table.internal.RowBatch;
import io.ps4j.table.internal.SparseStore;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.IntStream;

/** PULL_GEO_PARAM, and the command that starts and ends its records. */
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
    GeoRequest geo = parse(request, table);
    int sender = request.getClientId();
    long workers = Integer.toUnsignedLong(geo.getWorkers());
    if (workers > GeoLog.MAX_READERS || (workers > 0 && sender >= workers)) {
      throw table.invalid(
          "workers must be above the client_id %d and at most %d, got %d"
              .formatted(sender, GeoLog.MAX_READERS, workers));
    }
    if (host.shards().map.isElastic()) {
      trackByShard(request, table, geo);
      return Replies.done(request);
    }
    if (geo.hasWorkers() && workers == 0) {
      table.geo.forget(geo.getJob(), sender);
      return Replies.done(request);
    }
    for (int rank = 0; rank < workers; rank++) {
      table.geo.readerOf(geo.getJob(), rank, true);
    }
    GeoLog.Reader own = table.geo.readerOf(geo.getJob(), sender, true);
    synchronized (own) {
      own.forEachSet(ChangedKeys::clear);
      own.hasMore = false;
    }
    return Replies.done(request);
  }

  Frame<PsResponseMessage> pull(PsRequestMessage request) {
    HostedTable.Sparse table = host.tables().sparse(request);
    GeoRequest geo = parse(request, table);
    table.availability.checkReadable(); // before any key is taken out
    if (host.shards().map.isElastic()) {
      return pullByShard(request, table, geo);
    }
    GeoLog.Reader reader = table.geo.readerOf(geo.getJob(), request.getClientId(), false);
    synchronized (reader) {
      OptionalLong sequence =
          geo.hasSequence() ? OptionalLong.of(geo.getSequence()) : OptionalLong.empty();
      if (sequence.isEmpty() || !sequence.equals(reader.lastSequence)) {
        takePage(table, reader);
        reader.lastSequence = sequence;
      }
      return reply(request, table, reader.lastKeys, reader.hasMore);
    }
  }

  private void trackByShard(PsRequestMessage request, HostedTable.Sparse table, GeoRequest geo) {
    var sender = new GeoLog.Name(geo.getJob(), request.getClientId());
    for (Shard shard : host.shards().scopeOf(request)) {
      shard.change(
          () -> {
            table.availability.checkReadable();
            ShardReaders readers = table.geo.readersOf(shard);
            if (geo.hasWorkers() && geo.getWorkers() == 0) {
              readers.forget(sender);
              return;
            }
            for (int rank = 0; rank < geo.getWorkers(); rank++) {
              readers.expect(new GeoLog.Name(geo.getJob(), rank));
            }
            readers.restart(sender, geo);
          });
    }
  }

  /** Each shard tells a repeat for itself, since it may have been asked along with others. */
  private Frame<PsResponseMessage> pullByShard(
      PsRequestMessage request, HostedTable.Sparse table, GeoRequest geo) {
    var sender = new GeoLog.Name(geo.getJob(), request.getClientId());
    List<Shard> scope = host.shards().scopeOf(request);
    boolean begins = geo.hasFirstPage() ? geo.getFirstPage() : !hasMore(table, sender, scope);
    List<long[]> runs = new ArrayList<>();
    int[] room = {pageRows(table)};
    boolean[] hasMore = {false};
    for (Shard shard : scope) {
      shard.change(
          () -> {
            SparseStore store = table.toRead(shard);
            ShardReaders readers = table.geo.readersOf(shard);
            long[] run = readers.take(sender, geo, begins, room[0], store, table.pullDim);
            runs.add(run);
            room[0] -= run.length;
            hasMore[0] |= readers.isHandingOver(sender);
          });
    }
    return reply(request, table, runs.stream().flatMapToLong(Arrays::stream).toArray(), hasMore[0]);
  }

  /** It also refuses a shard that is not served, before any key is taken out of another. */
  private static boolean hasMore(HostedTable.Sparse table, GeoLog.Name sender, List<Shard> scope) {
    boolean more = false;
    for (Shard shard : scope) {
      more |=
          shard.changeAndGet(
              () -> {
                table.availability.checkServed(shard);
                return table.geo.readersOf(shard).isHandingOver(sender);
              });
    }
    return more;
  }

  private static int pageRows(HostedTable.Sparse table) {
    return PAGE_BYTES / (Long.BYTES + table.pullDim * Float.BYTES);
  }

  private static GeoRequest parse(PsRequestMessage request, HostedTable.Sparse table) {
    GeoRequest geo = Bodies.parse(request, GeoRequest.parser());
    if (request.getClientId() < 0) {
      throw table.invalid("client_id must be a worker's rank, got " + request.getClientId());
    }
    return geo;
  }

  private static void takePage(HostedTable.Sparse table, GeoLog.Reader reader) {
    if (!reader.hasMore) {
      reader.forEachSet(ChangedKeys::beginHandOver);
    }
    reader.hasMore = false;
    List<long[]> runs = new ArrayList<>();
    int[] room = {pageRows(table)};
    reader.byShard.forEach(
        (shard, keys) ->
            shard.access(
                () -> {
                  while (room[0] > 0 && keys.isHandingOver()) {
                    long[] run = keys.take(room[0], table.store(shard), table.pullDim);
                    runs.add(run);
                    room[0] -= run.length;
                  }
                  reader.hasMore |= keys.isHandingOver();
                }));
    reader.lastKeys = runs.stream().flatMapToLong(Arrays::stream).toArray();
  }

  /** The keys come grouped by shard. */
  private Frame<PsResponseMessage> reply(
      PsRequestMessage request, HostedTable.Sparse table, long[] keys, boolean hasMore) {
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
      shard.read(() -> table.toRead(shard).lookup(batch, from, to));
      next = to;
    }
    int rowsAt = Integer.BYTES + keys.length * Long.BYTES;
    Buffer reply = BufferPool.HEAP.take(rowsAt + floats * Float.BYTES);
    ByteBuffer body = reply.bytes().putInt(keys.length);
    body.asLongBuffer().put(keys);
    body.position(rowsAt).asFloatBuffer().put(batch.values, 0, floats);
    var more = GeoResponse.newBuilder().setMore(hasMore);
    return Replies.withBoth(
        request, more.build().toByteString(), reply, rowsAt + floats * Float.BYTES);
  }
}
