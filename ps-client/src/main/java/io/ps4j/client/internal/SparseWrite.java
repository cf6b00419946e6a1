package io.ps4j.client.internal;

import io.ps4j.proto.internal.BufferPool;
import io.ps4j.proto.internal.Payloads;
import io.ps4j.proto.internal.SortedKeys;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.internal.Floats;
import java.nio.ByteBuffer;

/** A push or a set: checks the whole call, then sends one row for each distinct key. */
public final class SparseWrite {
  private final Cluster cluster;
  private final TableRef table;
  private final PsCmdID command;
  private final int dim;
  private final float[] values;
  private final Scratch scratch = Scratch.take();
  private final SortedKeys sorted = scratch.sorted;

  private SparseWrite(
      Cluster cluster, TableRef table, PsCmdID command, long[] keys, int count, float[] values) {
    SparseSpec spec = (SparseSpec) table.spec();
    this.cluster = cluster;
    this.table = table;
    this.command = command;
    this.dim = spec.dim();
    this.values = values;
    sorted.sort(keys, count, cluster.map(), spec.mixKeys());
    if (!Floats.safelySummable(values, 0, count * dim)) {
      checkClosely(keys, count);
    }
  }

  public static Operation<Void> push(
      Cluster cluster, TableRef table, long[] keys, int count, float[] gradients) {
    var write =
        new SparseWrite(cluster, table, PsCmdID.PS_PUSH_SPARSE_TABLE, keys, count, gradients);
    return Operation.change("push to " + table.spec().name(), write::send);
  }

  public static Operation<Void> set(
      Cluster cluster, TableRef table, long[] keys, int count, float[] values) {
    var write = new SparseWrite(cluster, table, PsCmdID.PS_PUSH_SPARSE_PARAM, keys, count, values);
    return Operation.change("set on " + table.spec().name(), write::send);
  }

  private void checkClosely(long[] keys, int count) {
    int bad = Floats.firstNonFinite(values, 0, count * dim);
    if (bad >= 0) {
      throw refusal(keys[bad / dim], bad % dim, "is " + values[bad]);
    }
    float[] row = scratch.floats(dim);
    for (int key = 0; key < sorted.firstKeyOf(cluster.size()); key++) {
      combine(key, row, 0);
      int column = Floats.firstNonFinite(row, 0, dim);
      if (column >= 0) {
        throw refusal(
            sorted.keys()[key], column, "overflows a float when the key's repeats are summed");
      }
    }
  }

  private IllegalArgumentException refusal(long key, int column, String problem) {
    return table.misuse(
        "%s %s; nothing was sent".formatted(Payloads.describeCell(key, column), problem));
  }

  private void send(Call call) {
    SparseChunks.forEach(
        cluster,
        sorted,
        dim,
        (lane, from, to) -> call.sendChunk(lane, bytesOf(to - from), () -> request(from, to)));
    scratch.giveBack();
  }

  private int bytesOf(int keys) {
    return keys * (Long.BYTES + dim * Float.BYTES);
  }

  private Request request(int from, int to) {
    int count = to - from;
    float[] rows = scratch.floats(count * dim);
    for (int key = from; key < to; key++) {
      combine(key, rows, (key - from) * dim);
    }
    byte[] buffer = BufferPool.take(bytesOf(count));
    ByteBuffer body = Payloads.writer(buffer);
    body.asLongBuffer().put(sorted.keys(), from, count);
    body.position(count * Long.BYTES).asFloatBuffer().put(rows, 0, count * dim);
    var message =
        table
            .message(command)
            .addParams(Payloads.count(count))
            .setData(Payloads.wrap(buffer, bytesOf(count)));
    return cluster.request(message).owning(buffer);
  }

  /** Writes the one row of a distinct key: the sum of its gradients, or the last value set. */
  private void combine(int key, float[] into, int at) {
    int end = sorted.firstOccurrence(key + 1);
    int first = command == PsCmdID.PS_PUSH_SPARSE_TABLE ? sorted.firstOccurrence(key) : end - 1;
    System.arraycopy(values, sorted.place(first) * dim, into, at, dim);
    for (int repeat = first + 1; repeat < end; repeat++) {
      int from = sorted.place(repeat) * dim;
      for (int column = 0; column < dim; column++) {
        into[at + column] += values[from + column];
      }
    }
  }
}
