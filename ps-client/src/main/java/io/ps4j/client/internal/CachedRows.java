package io.ps4j.client.internal;

import io.ps4j.client.CacheStats;
import io.ps4j.table.Admission;
import io.ps4j.table.SparseSpec;
import java.time.Duration;
import java.util.function.LongPredicate;

/** Reads through a {@link RowCache}, and asks the servers only for the rest. Thread-safe. */
public final class CachedRows {
  private static final long MAX_BYTES = 4L << 30;

  private final Cluster cluster;
  private final TableRef table;
  private final int width;
  private final boolean countsSightings;

  /** Its lock guards the fields below. */
  private final ChangeFeed feed;

  private final RowCache cache;
  private long hits;
  private long misses;

  public CachedRows(Strategy strategy, TableRef table, long maxBytes, Duration maxAge) {
    SparseSpec spec = (SparseSpec) table.spec();
    this.cluster = strategy.cluster;
    this.table = table;
    width = spec.pullDim();
    countsSightings = !spec.admission().equals(Admission.always());
    int rowBytes = RowCache.bytesPerRow(width);
    if (strategy.readsLocally()) {
      throw table.misuse("geo mode reads from its own copy of the rows, so it takes no cache");
    }
    if (maxBytes < rowBytes || maxBytes > MAX_BYTES) {
      throw table.misuse(
          "a cache needs from %d bytes, for one row, to 4 GiB, got %d"
              .formatted(rowBytes, maxBytes));
    }
    if (maxAge.isNegative() || maxAge.isZero()) {
      throw table.misuse("a cache's maxAge must be above zero, got " + maxAge);
    }
    long maxAgeNanos = Arguments.capped(maxAge).toNanos();
    cache = new RowCache((int) (maxBytes / rowBytes), width, maxAgeNanos);
    feed = cluster.ownChanges().feedOf(table, cluster.calls());
    feed.listen(cache);
  }

  public CacheStats stats() {
    synchronized (feed) {
      feed.catchUp();
      return new CacheCounts(hits, misses, cache.size());
    }
  }

  /** False for a pull that the servers have to count towards admission. */
  boolean serves(boolean pull) {
    return !(pull && countsSightings);
  }

  /** Copies the rows that it has now, and returns the call for the others. */
  Operation<float[]> read(boolean pull, long[] keys, int count, float[] into) {
    int[] places = new int[count];
    int missed = 0;
    long now;
    synchronized (feed) {
      feed.catchUp();
      now = System.nanoTime();
      for (int i = 0; i < count; i++) {
        if (!cache.get(keys[i], pull, now, into, i * width)) {
          places[missed++] = i;
        }
      }
      hits += count - missed;
      misses += missed;
    }
    Subset rest = new Subset(keys, places, missed, width);
    ChangeFeed.Watch watch = feed.watch(missed, false);
    return SparseRead.of(cluster, table, pull, rest.keys, missed, rest.rows, SharedSorts.NONE)
        .then(
            () -> {
              keep(rest, pull, now, watch);
              return rest.scatter(into);
            });
  }

  private void keep(Subset fetched, boolean pulled, long askedNanos, ChangeFeed.Watch watch) {
    synchronized (feed) {
      LongPredicate changed = watch.end();
      for (int i = 0; i < fetched.keys.length; i++) {
        if (!changed.test(fetched.keys[i])) {
          cache.put(fetched.keys[i], pulled, askedNanos, fetched.rows, i * width);
        }
      }
    }
  }
}
