package io.ps4j.server.internal;

import com.google.protobuf.ByteString;
import io.ps4j.proto.internal.BufferPool;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.internal.Payloads;
import io.ps4j.proto.internal.SortedKeys;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.table.internal.Floats;
import io.ps4j.table.internal.RowBatch;
import io.ps4j.table.internal.SparseStore;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The handlers for sparse tables. Each checks its whole request before it touches a row. */
final class SparseCommands {
  /** One of {@link SparseStore}'s batch methods. */
  private interface Work {
    void run(SparseStore store, RowBatch batch, int from, int to);
  }

  /** Keys [from, to) of a batch are those of this shard. */
  private record Run(Shard shard, int from, int to) {}

  private final Shards shards;
  private final Tables tables;

  SparseCommands(Shards shards, Tables tables) {
    this.shards = shards;
    this.tables = tables;
  }

  Frame<PsResponseMessage> pull(PsRequestMessage request) {
    return read(request, SparseStore::pull);
  }

  Frame<PsResponseMessage> lookup(PsRequestMessage request) {
    return read(request, SparseStore::lookup);
  }

  Frame<PsResponseMessage> push(PsRequestMessage request) {
    return write(request, SparseStore::push);
  }

  Frame<PsResponseMessage> set(PsRequestMessage request) {
    return write(request, SparseStore::set);
  }

  private Frame<PsResponseMessage> read(PsRequestMessage request, Work work) {
    HostedTable.Sparse table = tables.sparse(request);
    int count = countKeys(request, table, "attachment", request.getAttachment(), Long.BYTES);
    int bytes = Bodies.replyBytes((long) count * table.dim, table);
    RowBatch batch = Bodies.batch(count, count * table.dim);
    Payloads.reader(request.getAttachment()).asLongBuffer().get(batch.keys, 0, count);
    for (Run run : groupByShard(table, batch, count)) {
      run.shard.access(() -> work.run(table.store(run.shard), batch, run.from, run.to));
    }
    byte[] reply = BufferPool.take(bytes);
    Payloads.writer(reply).asFloatBuffer().put(batch.values, 0, count * table.dim);
    return Replies.withAttachment(request, reply, bytes);
  }

  private Frame<PsResponseMessage> write(PsRequestMessage request, Work work) {
    HostedTable.Sparse table = tables.sparse(request);
    int dim = table.dim;
    int count =
        countKeys(request, table, "data", request.getData(), Long.BYTES + dim * Float.BYTES);
    RowBatch batch = Bodies.batch(count, count * dim);
    ByteBuffer body = Payloads.reader(request.getData());
    body.asLongBuffer().get(batch.keys, 0, count);
    body.position(count * Long.BYTES).asFloatBuffer().get(batch.values, 0, count * dim);
    int bad = Floats.firstNonFinite(batch.values, 0, count * dim);
    if (bad >= 0) {
      throw table.invalid(
          Payloads.describeCell(batch.keys[bad / dim], bad % dim) + " is " + batch.values[bad]);
    }
    for (Run run : groupByShard(table, batch, count)) {
      run.shard.applyOnce(request, () -> work.run(table.store(run.shard), batch, run.from, run.to));
    }
    return Replies.done(request);
  }

  private static int countKeys(
      PsRequestMessage request,
      HostedTable.Sparse table,
      String field,
      ByteString body,
      int bytesPerKey) {
    boolean bare =
        request.getParamsCount() == 0
            && request.getData().isEmpty()
            && request.getAttachment().isEmpty();
    long count = bare && field.equals("data") ? 0 : Bodies.count(request, table);
    if (body.size() != count * bytesPerKey) {
      throw table.invalid(
          "%d keys of dim %d need %d bytes of %s, got %d"
              .formatted(count, table.dim, count * bytesPerKey, field, body.size()));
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
      int to = from + 1;
      while (to < count && shards.map.shardOf(keys[to], table.mixKeys) == number) {
        to++;
      }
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
