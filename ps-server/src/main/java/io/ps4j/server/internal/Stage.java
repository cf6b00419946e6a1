package io.ps4j.server.internal;

import io.ps4j.table.internal.DenseStore;
import io.ps4j.table.internal.Floats;
import io.ps4j.table.internal.RowBatch;
import io.ps4j.table.internal.SparseStore;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The gradients that one worker has sent to one shard for a round. The shard's lock guards it. */
final class Stage {
  @SuppressWarnings("ArrayRecordComponent")
  record Rows(long[] keys, float[] gradients) {}

  final long ticket;
  final Map<HostedTable.Sparse, List<Rows>> sparse = new LinkedHashMap<>();

  /** Block by block, by offset, since workers may cut their chunks differently. */
  final Map<HostedTable.Dense, Map<Long, float[]>> dense = new LinkedHashMap<>();

  /** Once the round is applied: its keys for which there was no memory. */
  long[] leftOut = SparseStore.NO_KEYS;

  Stage(long ticket) {
    this.ticket = ticket;
  }

  void add(HostedTable.Sparse table, RowBatch batch, int from, int to) {
    int width = table.pushDim;
    float[] gradients = new float[(to - from) * width];
    for (int i = from; i < to; i++) {
      System.arraycopy(batch.values, batch.places[i] * width, gradients, (i - from) * width, width);
    }
    sparse
        .computeIfAbsent(table, any -> new ArrayList<>())
        .add(new Rows(Arrays.copyOfRange(batch.keys, from, to), gradients));
  }

  void add(HostedTable.Dense table, long offset, int count, float[] values, int at) {
    Map<Long, float[]> blocks = dense.computeIfAbsent(table, any -> new HashMap<>());
    for (int done = 0; done < count; done += DenseStore.BLOCK) {
      int end = Math.min(count, done + DenseStore.BLOCK);
      float[] block = Arrays.copyOfRange(values, at + done, at + end);
      float[] sum = blocks.putIfAbsent(offset + done, block);
      if (sum != null) {
        Floats.add(sum, 0, block, 0, sum.length);
      }
    }
  }
}
