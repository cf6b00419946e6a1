package io.ps4j.server.internal;

import io.ps4j.proto.internal.Buffer;
import io.ps4j.proto.internal.BufferPool;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.internal.Payloads;
import io.ps4j.proto.internal.RowChecks;
import io.ps4j.proto.internal.SortedKeys;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.ScanRequest;
import io.ps4j.proto.v1.ScanResponse;
import io.ps4j.table.internal.MemoryBudget;
import io.ps4j.table.internal.RowBatch;
import io.ps4j.table.internal.SparseStore;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;

/** The handlers for sparse tables. Each checks its whole request before it touches a row. */
final class SparseCommands {
  /** One of {@link SparseStore}'s methods that change rows. */
  private interface StoreWrite {
    long[] run(SparseStore store, RowBatch batch, int from, int to);
  }

  /** What a request does with one shard's keys. Returns those for which there was no memory. */
  private interface Write {
    long[] run(Run run, RowBatch batch);
  }

  private static final int MAX_PAGE_BYTES = 4 << 20;

  /** Keys [from, to) of a batch are those of this shard. */
  private record Run(Shard shard, int from, int to) {}

  private final Shards shards;
  private final Tables tables;
  private final MemoryBudget budget;
  private final Upkeep upkeep;

  SparseCommands(Host host, Upkeep upkeep) {
    this.shards = host.shards();
    this.tables = host.tables();
    this.budget = host.budget();
    this.upkeep = upkeep;
  }

  /** A repeat of a pull whose sightings have been counted only reads. */
  Frame<PsResponseMessage> pull(PsRequestMessage request, Payload payload) {
    HostedTable.Sparse table = tables.sparse(request);
    table.availability.checkChangeable();
    int count = countKeys(request, table, payload, "attachment", payload.attachment(), Long.BYTES);
    RowBatch batch = keysToRead(payload, table, count);
    if (table.countsSightings) {
      readSightings(request, table, batch, count);
    }
    for (Run run : groupByShard(table, batch, count)) {
      run.shard.applyOnce(
          request,
          () -> {
            table.toChange(run.shard).pull(batch, run.from, run.to);
            return SparseStore.NO_KEYS;
          },
          () -> table.toRead(run.shard).lookup(batch, run.from, run.to));
    }
    return rowsReply(request, payload.replies(), batch, count * table.pullDim);
  }

  Frame<PsResponseMessage> lookup(PsRequestMessage request, Payload payload) {
    HostedTable.Sparse table = tables.sparse(request);
    int count = countKeys(request, table, payload, "attachment", payload.attachment(), Long.BYTES);
    RowBatch batch = keysToRead(payload, table, count);
    for (Run run : groupByShard(table, batch, count)) {
      run.shard.read(() -> table.toRead(run.shard).lookup(batch, run.from, run.to));
    }
    return rowsReply(request, payload.replies(), batch, count * table.pullDim);
  }

  Frame<PsResponseMessage> push(PsRequestMessage request, Payload payload) {
    HostedTable.Sparse table = tables.sparse(request);
    if (request.getAsDelta() && (table.hasCtrRows() || request.hasStageTicket())) {
      throw table.invalid("a delta cannot be staged, or added to CTR rows");
    }
    return write(
        request, payload, table, table.pushDim, (run, batch) -> push(request, table, run, batch));
  }

  private static long[] push(
      PsRequestMessage request, HostedTable.Sparse table, Run run, RowBatch batch) {
    if (request.hasStageTicket()) {
      table.availability.checkServed(run.shard);
      run.shard.stages.add(request, table, Stage.Rows.of(batch, run.from, run.to, table.pushDim));
      return SparseStore.NO_KEYS;
    }
    SparseStore store = table.toChange(run.shard);
    table.geo.record(run.shard, batch.keys, run.from, run.to, store.rows());
    return request.getAsDelta()
        ? Deltas.add(store, table.pushDim, batch, run.from, run.to)
        : store.push(batch, run.from, run.to);
  }

  Frame<PsResponseMessage> set(PsRequestMessage request, Payload payload) {
    HostedTable.Sparse table = tables.sparse(request);
    return write(request, payload, table, table.pullDim, SparseStore::set);
  }

  Frame<PsResponseMessage> setWithState(PsRequestMessage request, Payload payload) {
    HostedTable.Sparse table = tables.sparse(request);
    return write(request, payload, table, table.dimWithState, SparseStore::setWithState);
  }

  Frame<PsResponseMessage> remove(PsRequestMessage request, Payload payload) {
    HostedTable.Sparse table = tables.sparse(request);
    Frame<PsResponseMessage> reply = write(request, payload, table, 0, SparseStore::remove);
    upkeep.compactSoon(table);
    return reply;
  }

  Frame<PsResponseMessage> scan(PsRequestMessage request, ScanRequest scan) {
    HostedTable.Sparse table = tables.sparse(request);
    if (scan.getShard() < 0
        || scan.getShard() >= shards.map.shardCount()
        || scan.getMaxRows() < 1) {
      throw table.invalid(
          "a scan needs a shard below %d and max_rows above 0, got %d and %d"
              .formatted(shards.map.shardCount(), scan.getShard(), scan.getMaxRows()));
    }
    Shard shard = shards.get(scan.getShard(), () -> "the scan's next page");
    int width = scan.getWithState() ? table.dimWithState : table.pullDim;
    int rowBytes = Long.BYTES + width * Float.BYTES;
    int maxRows = Math.min(scan.getMaxRows(), MAX_PAGE_BYTES / rowBytes);
    RowBatch batch = Bodies.batch(maxRows, maxRows * width);
    var page = ScanResponse.newBuilder();
    shard.read(
        () -> {
          var found =
              table.toRead(shard).scan(scan.getPosition(), maxRows, scan.getWithState(), batch);
          page.setCount(found.count()).setNext(found.next());
        });
    int count = page.getCount();
    Buffer reply = BufferPool.HEAP.take(count * rowBytes);
    ByteBuffer body = reply.bytes();
    body.asLongBuffer().put(batch.keys, 0, count);
    body.position(count * Long.BYTES).asFloatBuffer().put(batch.values, 0, count * width);
    return Replies.withBoth(request, page.build().toByteString(), reply, count * rowBytes);
  }

  private static RowBatch keysToRead(Payload payload, HostedTable.Sparse table, int count) {
    int floats = Bodies.replyBytes((long) count * table.pullDim, table) / Float.BYTES;
    RowBatch batch = Bodies.batch(count, floats);
    payload.attachment().asLongBuffer().get(batch.keys, 0, count);
    return batch;
  }

  private static void readSightings(
      PsRequestMessage request, HostedTable.Sparse table, RowBatch batch, int count) {
    if (!request.hasSightings()) {
      Arrays.fill(batch.sightings, 0, count, 1);
    } else if (request.getSightings().size() == (long) count * Integer.BYTES) {
      IntBuffer given = Payloads.reader(request.getSightings()).asIntBuffer();
      for (int i = 0; i < count; i++) {
        batch.sightings[i] =
            (int) Math.min(Integer.toUnsignedLong(given.get(i)), Integer.MAX_VALUE);
      }
    } else {
      throw table.invalid(
          "%d keys need %d bytes of sightings, got %d"
              .formatted(count, (long) count * Integer.BYTES, request.getSightings().size()));
    }
  }

  private static Frame<PsResponseMessage> rowsReply(
      PsRequestMessage request, Buffer.Source replies, RowBatch batch, int floats) {
    Buffer reply = replies.take(floats * Float.BYTES);
    reply.bytes().asFloatBuffer().put(batch.values, 0, floats);
    return Replies.withAttachment(request, reply, floats * Float.BYTES);
  }

  private Frame<PsResponseMessage> write(
      PsRequestMessage request,
      Payload payload,
      HostedTable.Sparse table,
      int width,
      StoreWrite change) {
    return write(
        request,
        payload,
        table,
        width,
        (run, batch) -> change.run(table.toChange(run.shard), batch, run.from, run.to));
  }

  private Frame<PsResponseMessage> write(
      PsRequestMessage request, Payload payload, HostedTable.Sparse table, int width, Write write) {
    table.availability.checkChangeable();
    int count =
        countKeys(
            request, table, payload, "data", payload.data(), Long.BYTES + width * Float.BYTES);
    RowBatch batch = Bodies.batch(count, count * width);
    ByteBuffer body = payload.data();
    body.asLongBuffer().get(batch.keys, 0, count);
    body.position(count * Long.BYTES).asFloatBuffer().get(batch.values, 0, count * width);
    boolean hasState = request.getCmdId() == PsCmdID.PS_SET_SPARSE_WITH_STATE_VALUE;
    RowChecks.problemIn(table.sparseSpec, batch.keys, batch.values, count, width, hasState)
        .ifPresent(
            problem -> {
              throw table.invalid(problem);
            });
    List<long[]> leftOut = new ArrayList<>();
    for (Run run : groupByShard(table, batch, count)) {
      Supplier<long[]> change =
          () -> NamedPushes.applyOnce(request, table, run.shard, () -> write.run(run, batch));
      long[] keys = run.shard.applyOnce(request, change, () -> {});
      if (keys.length > 0) {
        leftOut.add(keys);
      }
    }
    return Replies.afterWrite(request, leftOut, budget);
  }

  private static int countKeys(
      PsRequestMessage request,
      HostedTable.Sparse table,
      Payload payload,
      String field,
      ByteBuffer body,
      int bytesPerKey) {
    boolean bare = request.getParamsCount() == 0 && payload.isEmpty();
    long count = bare && field.equals("data") ? 0 : Bodies.count(request, table);
    if (body.remaining() != count * bytesPerKey) {
      throw table.invalid(
          "%d keys of dim %d need %d bytes of %s, got %d"
              .formatted(
                  count, table.sparseSpec.dim(), count * bytesPerKey, field, body.remaining()));
    }
    return (int) count;
  }

  /** Brings each shard's keys together, and refuses a key of another server. */
  private List<Run> groupByShard(HostedTable.Sparse table, RowBatch batch, int count) {
    for (int i = 0; i < count; i++) {
      batch.places[i] = i;
    }
    List<Run> runs = new ArrayList<>();
    if (!findRuns(table, batch.keys, count, runs)) {
      sort(table, batch, count);
      runs.clear();
      findRuns(table, batch.keys, count, runs);
    }
    for (Run run : runs) {
      batch.announce(table.store(run.shard), run.to);
    }
    return runs;
  }

  /** False if the shards are out of order, which they never are from the Java client. */
  private boolean findRuns(HostedTable.Sparse table, long[] keys, int count, List<Run> runs) {
    int previous = -1;
    int from = 0;
    while (from < count) {
      long first = keys[from];
      int number = shards.map.shardOf(first, table.mixKeys);
      Shard shard =
          shards.get(
              number, () -> "table " + table.spec.name() + ": " + Payloads.describeKey(first));
      if (number < previous) {
        return false;
      }
      int to = shards.endOfRun(keys, from, count, table.mixKeys);
      runs.add(new Run(shard, from, to));
      previous = number;
      from = to;
    }
    return true;
  }

  private void sort(HostedTable.Sparse table, RowBatch batch, int count) {
    SortedKeys sorted = new SortedKeys();
    sorted.sort(batch.keys, count, shards.map, table.mixKeys);
    for (int key = 0, i = 0; i < count; key++) {
      for (; i < sorted.firstOccurrence(key + 1); i++) {
        batch.keys[i] = sorted.keys()[key];
        batch.places[i] = sorted.place(i);
      }
    }
  }
}
