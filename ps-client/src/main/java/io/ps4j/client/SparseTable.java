package io.ps4j.client;

import io.ps4j.client.internal.CacheCounts;
import io.ps4j.client.internal.CachedRows;
import io.ps4j.client.internal.Cluster;
import io.ps4j.client.internal.Operation;
import io.ps4j.client.internal.PooledCalls;
import io.ps4j.client.internal.Prefetching;
import io.ps4j.client.internal.RowShape;
import io.ps4j.client.internal.Scratch;
import io.ps4j.client.internal.Shrink;
import io.ps4j.client.internal.SparseReader;
import io.ps4j.client.internal.SparseWrite;
import io.ps4j.client.internal.Strategy;
import io.ps4j.client.internal.TableRef;
import io.ps4j.proto.internal.Payloads;
import io.ps4j.table.SparseSpec;
import java.nio.FloatBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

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
 *
 * <p>At a server's memory bound, unless the table evicts, a pull gives a new key its initial values
 * without storing them, and a push or a set throws {@link PsFullException}. With {@link
 * io.ps4j.table.Ctr} rows, read {@link SparseSpec#pullDim()} and {@link SparseSpec#pushDim()} for
 * {@code dim}.
 */
public final class SparseTable extends Table {
  private final SparseSpec spec;
  final SparseReader reader;
  final PooledCalls pooled;
  final RowShape pulled;
  final RowShape pushed;
  private final RowShape withState;

  SparseTable(Cluster cluster, Strategy strategy, TableRef ref) {
    this(cluster, strategy, ref, null);
  }

  private SparseTable(
      Cluster cluster, Strategy strategy, TableRef ref, @Nullable CachedRows cache) {
    super(cluster, strategy, ref);
    reader = new SparseReader(strategy, ref, cache);
    pooled = new PooledCalls(strategy, ref);
    spec = (SparseSpec) ref.spec();
    pulled = new RowShape(ref, spec.pullDim());
    pushed = new RowShape(ref, spec.pushDim());
    withState = new RowShape(ref, spec.dimWithState());
  }

  @Override
  public SparseSpec spec() {
    return spec;
  }

  /** The weights in a row. */
  public int dim() {
    return spec.dim();
  }

  /** The rank of the server that holds the key. */
  public int serverOf(long key) {
    return cluster.map().ownerOf(cluster.map().shardOf(key, spec.mixKeys()));
  }

  /** Returns the keys' rows in the keys' order, and creates those that are missing. */
  public float[] pull(long[] keys) {
    float[] rows = pulled.newRows(keys);
    reader.pull(keys, keys.length, rows);
    return rows;
  }

  /** As {@link #pull(long[])}, into the caller's array. */
  public void pull(long[] keys, float[] into) {
    pull(keys, pulled.allOf(keys, into), into);
  }

  /** As {@link #pull(long[])}, for the first {@code count} keys. */
  public void pull(long[] keys, int count, float[] into) {
    pulled.checkRoom(keys, count, into.length);
    reader.pull(keys, count, into);
  }

  /** As {@link #pull(long[])}, into the caller's buffer. */
  public void pull(long[] keys, FloatBuffer into) {
    pull(keys, pulled.allOf(keys, into), into);
  }

  /** As {@link #pull(long[])}, for the first {@code count} keys. */
  public void pull(long[] keys, int count, FloatBuffer into) {
    int floats = roomFor(keys, count, into);
    Scratch scratch = Scratch.take();
    float[] rows = scratch.floats(floats);
    reader.pull(keys, count, rows);
    into.put(into.position(), rows, 0, floats);
    scratch.giveBack();
  }

  /**
   * Returns one row for each bag, pooled on the servers, and creates the rows that are missing. A
   * bag is summed exactly and rounded at the end, so the number of servers does not change a bit.
   */
  public float[] pull(Bags bags) {
    return pooled.read(true, bags.pooling, pooled.newRows(bags.pooling));
  }

  /** As {@link #pull(Bags)}. */
  public CompletableFuture<float[]> pullAsync(Bags bags) {
    return pooled.readAsync(true, bags.pooling, pooled.newRows(bags.pooling));
  }

  /** As {@link #pull(long[])}. */
  public CompletableFuture<float[]> pullAsync(long[] keys) {
    float[] rows = pulled.newRows(keys);
    return reader.pullAsync(keys, keys.length, rows, () -> rows);
  }

  /** As {@link #pull(long[], float[])}. */
  public CompletableFuture<Void> pullAsync(long[] keys, float[] into) {
    return pullAsync(keys, pulled.allOf(keys, into), into);
  }

  /** As {@link #pull(long[], int, float[])}. */
  public CompletableFuture<Void> pullAsync(long[] keys, int count, float[] into) {
    pulled.checkRoom(keys, count, into.length);
    return reader.pullAsync(keys, count, into, Operation::nothing);
  }

  /** As {@link #pull(long[], FloatBuffer)}. */
  public CompletableFuture<Void> pullAsync(long[] keys, FloatBuffer into) {
    return pullAsync(keys, pulled.allOf(keys, into), into);
  }

  /** As {@link #pull(long[], int, FloatBuffer)}. */
  public CompletableFuture<Void> pullAsync(long[] keys, int count, FloatBuffer into) {
    int floats = roomFor(keys, count, into);
    Scratch scratch = Scratch.take();
    float[] rows = scratch.floats(floats);
    FloatBuffer target = into.slice();
    return reader.pullAsync(
        keys,
        count,
        rows,
        () -> {
          target.put(rows, 0, floats);
          scratch.giveBack();
          return Operation.nothing();
        });
  }

  /** As {@link #pull(long[])}, but creates no row: an unseen key reads as its initial values. */
  public float[] lookup(long[] keys) {
    return reader.lookup(keys, pulled.newRows(keys));
  }

  /** As {@link #pull(Bags)}, but creates no row. */
  public float[] lookup(Bags bags) {
    return pooled.read(false, bags.pooling, pooled.newRows(bags.pooling));
  }

  /** As {@link #lookup(Bags)}. */
  public CompletableFuture<float[]> lookupAsync(Bags bags) {
    return pooled.readAsync(false, bags.pooling, pooled.newRows(bags.pooling));
  }

  /** As {@link #lookup(long[])}. */
  public CompletableFuture<float[]> lookupAsync(long[] keys) {
    return reader.lookupAsync(keys, pulled.newRows(keys));
  }

  /**
   * Starts to pull the rows of a later batch. Unlike those of {@link #pullAsync(long[])}, they will
   * have the changes that this client makes until it takes them. In sync mode and with bounded
   * staleness the pull starts with the next step, since its rows must have that round.
   *
   * @throws IllegalArgumentException if the table has an admission rule
   */
  public Prefetch prefetch(long[] keys) {
    return new Prefetch(Prefetching.start(reader, keys));
  }

  /**
   * Returns another handle to this table, whose pulls and lookups keep the rows that are read most
   * often. Others' changes show at most {@code maxAge} late, or after a barrier. This client's own
   * show as they do without a cache, through whichever handle it makes them.
   *
   * <p>A hit does not reach the servers, so it does not make a row younger for eviction or expiry.
   * Pooled calls pass the cache by, and so do pulls, but not lookups, on a table with admission.
   *
   * @param maxBytes the heap that it takes, at once: 18 bytes a row beside its floats; up to 4 GiB
   * @throws IllegalArgumentException also in geo mode, which has copies of its own
   */
  public SparseTable withCache(long maxBytes, Duration maxAge) {
    return new SparseTable(cluster, strategy, ref, new CachedRows(strategy, ref, maxBytes, maxAge));
  }

  /** The figures of this handle's cache, or zeros if it has none. */
  public CacheStats cacheStats() {
    CachedRows cache = reader.cache();
    return cache == null ? new CacheCounts(0, 0, 0) : cache.stats();
  }

  /**
   * Has the optimizer take one step on each key's row, which is created if it is missing. The
   * gradients of a repeated key are summed first, in the caller's order. Returns once every shard
   * has applied its part. After a failure each shard has applied it once or not at all, so do not
   * push the same batch again. A {@link Mode} may hold the push back, and return at once.
   */
  public void push(long[] keys, float[] gradients) {
    push(keys, pushed.allOf(keys, gradients), gradients);
  }

  /** As {@link #push(long[], float[])}, for the first {@code count} keys. */
  public void push(long[] keys, int count, float[] gradients) {
    pushed.checkRoom(keys, count, gradients.length);
    strategy.push(ref, keys, count, gradients);
  }

  /** As {@link #push(long[], float[])}, from a buffer. */
  public void push(long[] keys, FloatBuffer gradients) {
    push(keys, pushed.allOf(keys, gradients), gradients);
  }

  /** As {@link #push(long[], float[])}, for the first {@code count} keys. */
  public void push(long[] keys, int count, FloatBuffer gradients) {
    Scratch scratch = Scratch.take();
    push(keys, count, pushed.copyOf(keys, count, gradients, scratch));
    scratch.giveBack();
  }

  /**
   * As {@link #push(long[], float[])}, but once for this name, whichever client repeats it.
   *
   * @throws PsInvalidCallException if an earlier push of the source has failed in this client, and
   *     has not been repeated
   */
  public void push(PushId id, long[] keys, float[] gradients) {
    calls.run(named(id, keys, gradients));
  }

  /**
   * As {@link #push(PushId, long[], float[])}. It first waits for the source's earlier push to this
   * table.
   */
  public CompletableFuture<Void> pushAsync(PushId id, long[] keys, float[] gradients) {
    return calls.start(named(id, keys, gradients));
  }

  /**
   * Pushes one gradient row for each bag. It equals, bit for bit, the push in which every key has
   * its bag's row, divided by the bag's length for a mean, or times the key's weight. A CTR row's
   * slot, shows and clicks go to every key unscaled.
   */
  public void push(Bags bags, float[] gradients) {
    pooled.push(bags.pooling, pushedFor(bags, gradients));
  }

  /** As {@link #push(Bags, float[])}. */
  public CompletableFuture<Void> pushAsync(Bags bags, float[] gradients) {
    return pooled.pushAsync(bags.pooling, pushedFor(bags, gradients));
  }

  /** As {@link #push(long[], float[])}. */
  public CompletableFuture<Void> pushAsync(long[] keys, float[] gradients) {
    return pushAsync(keys, pushed.allOf(keys, gradients), gradients);
  }

  /** As {@link #push(long[], int, float[])}. */
  public CompletableFuture<Void> pushAsync(long[] keys, int count, float[] gradients) {
    pushed.checkRoom(keys, count, gradients.length);
    return strategy.pushAsync(ref, keys, count, gradients);
  }

  /** As {@link #push(long[], FloatBuffer)}. */
  public CompletableFuture<Void> pushAsync(long[] keys, FloatBuffer gradients) {
    return pushAsync(keys, pushed.allOf(keys, gradients), gradients);
  }

  /** As {@link #push(long[], int, FloatBuffer)}. */
  public CompletableFuture<Void> pushAsync(long[] keys, int count, FloatBuffer gradients) {
    Scratch scratch = Scratch.take();
    var done = pushAsync(keys, count, pushed.copyOf(keys, count, gradients, scratch));
    scratch.giveBack();
    return done;
  }

  /**
   * As {@link #push(long[], float[])}, to one server alone.
   *
   * @throws IllegalArgumentException if {@link #serverOf} any key is another server. In an elastic
   *     cluster a key may move at any time, so there it simply goes to its server.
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
    calls.run(changing(SparseWrite.set(cluster, ref, keys, pulled.exactly(keys, values))));
  }

  /** As {@link #set}. */
  public CompletableFuture<Void> setAsync(long[] keys, float[] values) {
    return calls.start(changing(SparseWrite.set(cluster, ref, keys, pulled.exactly(keys, values))));
  }

  /**
   * Overwrites rows together with their optimizer state, as {@link Scan#withState} gives them:
   * {@link SparseSpec#dimWithState()} floats a key.
   *
   * @throws IllegalArgumentException also for a state that no training could have left
   */
  public void setWithState(long[] keys, float[] rows) {
    calls.run(
        changing(SparseWrite.setWithState(cluster, ref, keys, withState.exactly(keys, rows))));
  }

  /** As {@link #setWithState}. */
  public CompletableFuture<Void> setWithStateAsync(long[] keys, float[] rows) {
    return calls.start(
        changing(SparseWrite.setWithState(cluster, ref, keys, withState.exactly(keys, rows))));
  }

  /** Makes the keys unseen again, and frees their rows. A key that has none is passed over. */
  public void remove(long[] keys) {
    calls.run(changing(SparseWrite.remove(cluster, ref, keys)));
  }

  /** As {@link #remove}. */
  public CompletableFuture<Void> removeAsync(long[] keys) {
    return calls.start(changing(SparseWrite.remove(cluster, ref, keys)));
  }

  /**
   * Paddle's shrink, for a call at the end of each day or pass. It removes the rows that no pull,
   * push or set has used since {@code unseenShrinks - 1} shrinks ago, so 2 keeps what was used
   * since the last shrink, and 1 keeps nothing. CTR rows decay instead, and go by their own
   * thresholds. Training goes on meanwhile.
   *
   * @param unseenShrinks from 1 to 2047; ignored for CTR rows
   * @return the number of rows removed
   * @throws PsInvalidCallException unless the table {@link SparseSpec#keepAges} or has CTR rows
   */
  public long shrink(int unseenShrinks) {
    return calls.runSteps(shrinking(unseenShrinks));
  }

  /** As {@link #shrink}. */
  public CompletableFuture<Long> shrinkAsync(int unseenShrinks) {
    return calls.startChangingSteps(shrinking(unseenShrinks));
  }

  /** All rows, in pages: {@code for (RowPage page : table.scan()) ...}. */
  public Scan scan() {
    return new Scan(cluster, ref);
  }

  float[] pulledFor(Bags bags, float[] rows) {
    return pooled.exactly(bags.pooling, spec.pullDim(), rows);
  }

  float[] pushedFor(Bags bags, float[] rows) {
    return pooled.exactly(bags.pooling, spec.pushDim(), rows);
  }

  private Operation<Void> named(PushId id, long[] keys, float[] gradients) {
    float[] checked = pushed.exactly(keys, gradients);
    return strategy.named(ref, id, SparseWrite.pushByShards(cluster, ref, keys, checked));
  }

  private int roomFor(long[] keys, int count, FloatBuffer into) {
    if (into.isReadOnly()) {
      throw ref.misuse("cannot pull into a read-only buffer");
    }
    return pulled.checkRoom(keys, count, into.remaining());
  }

  private Supplier<Long> shrinking(int unseenShrinks) {
    return strategy.changingInSteps(ref, () -> Shrink.steps(cluster, ref, unseenShrinks));
  }

  private long[] ownedBy(int rank, long[] keys) {
    int servers = cluster.map().servers().size();
    if (rank < 0 || rank >= servers) {
      throw ref.misuse("the servers have ranks 0 to %s, got %s".formatted(servers - 1, rank));
    }
    if (cluster.map().isElastic()) {
      return keys; // their shards may have moved since the caller asked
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
}
