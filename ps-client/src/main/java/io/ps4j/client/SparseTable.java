package io.ps4j.client;

import io.ps4j.client.internal.Cluster;
import io.ps4j.client.internal.Operation;
import io.ps4j.client.internal.SparseRead;
import io.ps4j.client.internal.SparseWrite;
import io.ps4j.client.internal.TableRef;
import io.ps4j.proto.internal.Payloads;
import io.ps4j.table.SparseSpec;
import java.nio.FloatBuffer;
import java.util.concurrent.CompletableFuture;

/**
 * An embedding table, with a row of {@code dim} floats for any 64-bit key.
 *
 * <p>Keys may come in any order and may repeat. The row of {@code keys[i]} starts at float {@code i
 * * dim}. An array holds exactly {@code keys.length * dim} floats, or at least {@code count * dim}
 * where a method takes a count. So does a buffer, from its position on; its position does not move.
 *
 * <p>Inputs are copied before a method returns, also an async one. What a pull writes into belongs
 * to the call until it is done, and may be partly written if it fails. A wrong length or a value
 * that is not finite is an {@link IllegalArgumentException}, and nothing is sent.
 */
public final class SparseTable extends Table {
  private final SparseSpec spec;

  SparseTable(Cluster cluster, TableRef ref) {
    super(cluster, ref);
    spec = (SparseSpec) ref.spec();
  }

  @Override
  public SparseSpec spec() {
    return spec;
  }

  /** The floats in a row. */
  public int dim() {
    return spec.dim();
  }

  /** The rank of the server that holds the key. */
  public int serverOf(long key) {
    return cluster.map().ownerOf(cluster.map().shardOf(key, spec.mixKeys()));
  }

  /** Returns the keys' rows in the keys' order, and creates those that are missing. */
  public float[] pull(long[] keys) {
    return calls.run(pulling(keys, keys.length, newRows(keys)));
  }

  /** As {@link #pull(long[])}, into the caller's array. */
  public void pull(long[] keys, float[] into) {
    pull(keys, allOf(keys, into), into);
  }

  /** As {@link #pull(long[])}, for the first {@code count} keys. */
  public void pull(long[] keys, int count, float[] into) {
    calls.run(pulling(keys, count, into));
  }

  /** As {@link #pull(long[])}, into the caller's buffer. */
  public void pull(long[] keys, FloatBuffer into) {
    pull(keys, allOf(keys, into), into);
  }

  /** As {@link #pull(long[])}, for the first {@code count} keys. */
  public void pull(long[] keys, int count, FloatBuffer into) {
    calls.run(pulling(keys, count, into));
  }

  /** As {@link #pull(long[])}. */
  public CompletableFuture<float[]> pullAsync(long[] keys) {
    return calls.start(pulling(keys, keys.length, newRows(keys)));
  }

  /** As {@link #pull(long[], float[])}. */
  public CompletableFuture<Void> pullAsync(long[] keys, float[] into) {
    return pullAsync(keys, allOf(keys, into), into);
  }

  /** As {@link #pull(long[], int, float[])}. */
  public CompletableFuture<Void> pullAsync(long[] keys, int count, float[] into) {
    return calls.start(pulling(keys, count, into).thenAccept(rows -> {}));
  }

  /** As {@link #pull(long[], FloatBuffer)}. */
  public CompletableFuture<Void> pullAsync(long[] keys, FloatBuffer into) {
    return pullAsync(keys, allOf(keys, into), into);
  }

  /** As {@link #pull(long[], int, FloatBuffer)}. */
  public CompletableFuture<Void> pullAsync(long[] keys, int count, FloatBuffer into) {
    return calls.start(pulling(keys, count, into));
  }

  /** As {@link #pull(long[])}, but creates no row: an unseen key reads as its initial values. */
  public float[] lookup(long[] keys) {
    return calls.run(SparseRead.lookup(cluster, ref, keys, newRows(keys)));
  }

  /** As {@link #lookup}. */
  public CompletableFuture<float[]> lookupAsync(long[] keys) {
    return calls.start(SparseRead.lookup(cluster, ref, keys, newRows(keys)));
  }

  /**
   * Has the optimizer take one step on each key's row, which is created if it is missing. The
   * gradients of a repeated key are summed first, in the caller's order. Returns once every shard
   * has applied its part. After a failure each shard has applied it once or not at all, so do not
   * push the same batch again.
   */
  public void push(long[] keys, float[] gradients) {
    push(keys, allOf(keys, gradients), gradients);
  }

  /** As {@link #push(long[], float[])}, for the first {@code count} keys. */
  public void push(long[] keys, int count, float[] gradients) {
    calls.run(pushing(keys, count, gradients));
  }

  /** As {@link #push(long[], float[])}, from a buffer. */
  public void push(long[] keys, FloatBuffer gradients) {
    push(keys, allOf(keys, gradients), gradients);
  }

  /** As {@link #push(long[], float[])}, for the first {@code count} keys. */
  public void push(long[] keys, int count, FloatBuffer gradients) {
    push(keys, count, copyOf(keys, count, gradients));
  }

  /** As {@link #push(long[], float[])}. */
  public CompletableFuture<Void> pushAsync(long[] keys, float[] gradients) {
    return pushAsync(keys, allOf(keys, gradients), gradients);
  }

  /** As {@link #push(long[], int, float[])}. */
  public CompletableFuture<Void> pushAsync(long[] keys, int count, float[] gradients) {
    return calls.start(pushing(keys, count, gradients));
  }

  /** As {@link #push(long[], FloatBuffer)}. */
  public CompletableFuture<Void> pushAsync(long[] keys, FloatBuffer gradients) {
    return pushAsync(keys, allOf(keys, gradients), gradients);
  }

  /** As {@link #push(long[], int, FloatBuffer)}. */
  public CompletableFuture<Void> pushAsync(long[] keys, int count, FloatBuffer gradients) {
    return pushAsync(keys, count, copyOf(keys, count, gradients));
  }

  /**
   * As {@link #push(long[], float[])}, to one server alone.
   *
   * @throws IllegalArgumentException if {@link #serverOf} any key is another server
   */
  public void pushToServer(int rank, long[] keys, float[] gradients) {
    push(ownedBy(rank, keys), gradients);
  }

  /** As {@link #pushToServer}. */
  public CompletableFuture<Void> pushToServerAsync(int rank, long[] keys, float[] gradients) {
    return pushAsync(ownedBy(rank, keys), gradients);
  }

  /** Overwrites the keys' weights, and keeps optimizer state. A repeated key gets its last row. */
  public void set(long[] keys, float[] values) {
    calls.run(SparseWrite.set(cluster, ref, keys, allOf(keys, values), values));
  }

  /** As {@link #set}. */
  public CompletableFuture<Void> setAsync(long[] keys, float[] values) {
    return calls.start(SparseWrite.set(cluster, ref, keys, allOf(keys, values), values));
  }

  private Operation<float[]> pulling(long[] keys, int count, float[] into) {
    checkRoom(keys, count, into.length);
    return SparseRead.pull(cluster, ref, keys, count, into);
  }

  private Operation<Void> pulling(long[] keys, int count, FloatBuffer into) {
    if (into.isReadOnly()) {
      throw ref.misuse("cannot pull into a read-only buffer");
    }
    float[] rows = new float[checkRoom(keys, count, into.remaining())];
    FloatBuffer target = into.slice();
    return pulling(keys, count, rows).thenAccept(target::put);
  }

  private Operation<Void> pushing(long[] keys, int count, float[] gradients) {
    checkRoom(keys, count, gradients.length);
    return SparseWrite.push(cluster, ref, keys, count, gradients);
  }

  private float[] copyOf(long[] keys, int count, FloatBuffer buffer) {
    float[] copy = new float[checkRoom(keys, count, buffer.remaining())];
    buffer.get(buffer.position(), copy);
    return copy;
  }

  private float[] newRows(long[] keys) {
    long floats = (long) keys.length * dim();
    if (floats > Integer.MAX_VALUE - 8) {
      throw ref.misuse(
          "%s keys of dim %s are %s floats, more than an array holds"
              .formatted(keys.length, dim(), floats));
    }
    return new float[(int) floats];
  }

  private int allOf(long[] keys, FloatBuffer buffer) {
    return checkExact(keys.length, buffer.remaining());
  }

  private int allOf(long[] keys, float[] array) {
    return checkExact(keys.length, array.length);
  }

  private int checkExact(int count, int floats) {
    if (floats != (long) count * dim()) {
      throw wrongLength(count, floats);
    }
    return count;
  }

  /** Returns the number of floats that the call uses. */
  private int checkRoom(long[] keys, int count, int floats) {
    if (count < 0 || count > keys.length) {
      throw ref.misuse(
          "count must be from 0 to the %s keys given, got %s".formatted(keys.length, count));
    }
    if (floats < (long) count * dim()) {
      throw wrongLength(count, floats);
    }
    return count * dim();
  }

  private long[] ownedBy(int rank, long[] keys) {
    int servers = cluster.map().servers().size();
    if (rank < 0 || rank >= servers) {
      throw ref.misuse("the servers have ranks 0 to %s, got %s".formatted(servers - 1, rank));
    }
    for (long key : keys) {
      if (serverOf(key) != rank) {
        throw ref.misuse(
            "%s belongs to server %s, not to server %s"
                .formatted(Payloads.describeKey(key), serverOf(key), rank));
      }
    }
    return keys;
  }

  private IllegalArgumentException wrongLength(int count, int floats) {
    return ref.misuse(
        "%s keys of dim %s need %s floats, got %s"
            .formatted(count, dim(), (long) count * dim(), floats));
  }
}
