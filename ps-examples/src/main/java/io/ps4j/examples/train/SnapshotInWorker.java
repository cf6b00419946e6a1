package io.ps4j.examples.train;

import io.ps4j.client.DenseTable;
import io.ps4j.client.SparseTable;
import io.ps4j.examples.data.Examples;
import io.ps4j.examples.model.Model;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A snapshot of the rows that some examples use, which takes no room on the servers. */
final class SnapshotInWorker implements Snapshot, AutoCloseable {
  private static final int FLOATS_A_CALL = 1 << 17;

  private final Model model;
  private final long memoryBytes;
  private final Spool keyBlocks;
  private final List<float[]> denseWeights = new ArrayList<>();
  private Spool rowBlocks = new Spool(0);

  /** Lists the keys of the examples. Call {@link #take} to copy their rows. */
  SnapshotInWorker(Model model, Examples examples, long memoryBytes) {
    this.model = model;
    this.memoryBytes = memoryBytes;
    keyBlocks = new Spool(memoryBytes / 4);
    int dim = model.sparseTables().stream().mapToInt(table -> table.spec().dim()).max().orElse(1);
    ByteBuffer block = ByteBuffer.allocate(Long.BYTES * Math.max(1, FLOATS_A_CALL / dim));
    // Keys are hashes, so their low bits index a cache that drops most repeats.
    // The rest do no harm.
    long[] recent =
        new long[Integer.highestOneBit((int) Math.max(1, memoryBytes / 4 / Long.BYTES))];
    Arrays.setAll(recent, slot -> ~slot);
    examples.forEach(
        example -> {
          for (int i = 0; i < example.size(); i++) {
            long key = example.key(i);
            int slot = (int) key & (recent.length - 1);
            if (recent[slot] != key && !block.putLong(key).hasRemaining()) {
              keyBlocks.add(block.clear().array().clone());
            }
            recent[slot] = key;
          }
        });
    keyBlocks.add(Arrays.copyOf(block.array(), block.position()));
  }

  @Override
  public void take() {
    rowBlocks.close();
    rowBlocks = new Spool(memoryBytes / 2);
    for (int block = 0; block < keyBlocks.size(); block++) {
      long[] keys = keys(block);
      for (SparseTable table : model.sparseTables()) {
        float[] rows = table.lookup(keys);
        ByteBuffer bytes = ByteBuffer.allocate(Float.BYTES * rows.length);
        bytes.asFloatBuffer().put(rows);
        rowBlocks.add(bytes.array());
      }
    }
    denseWeights.clear();
    for (DenseTable table : model.denseTables()) {
      float[] weights = new float[Math.toIntExact(table.spec().length())];
      table.pull(weights);
      denseWeights.add(weights);
    }
  }

  @Override
  public void restore() {
    int next = 0;
    for (int block = 0; block < keyBlocks.size(); block++) {
      long[] keys = keys(block);
      for (SparseTable table : model.sparseTables()) {
        float[] rows = new float[keys.length * table.spec().dim()];
        rowBlocks.get(next++).asFloatBuffer().get(rows);
        table.set(keys, rows);
      }
    }
    for (int i = 0; i < denseWeights.size(); i++) {
      model.denseTables().get(i).set(denseWeights.get(i));
    }
  }

  @Override
  public void close() {
    keyBlocks.close();
    rowBlocks.close();
  }

  private long[] keys(int block) {
    ByteBuffer bytes = keyBlocks.get(block);
    long[] keys = new long[bytes.remaining() / Long.BYTES];
    bytes.asLongBuffer().get(keys);
    return keys;
  }
}
