package io.ps4j.server.internal;

import io.ps4j.proto.v1.JobReport;
import io.ps4j.proto.v1.ShrinkRequest;
import io.ps4j.table.internal.Ages;
import io.ps4j.table.internal.SparseStore;
import io.ps4j.table.internal.Sweep;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.DoubleConsumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Removes rows in bulk, by shrinking, expiry and eviction, and gives their memory back.
 * Thread-safe.
 */
final class Upkeep {
  private static final Logger LOG = LoggerFactory.getLogger(Upkeep.class);
  private static final long SHORTEST_PERIOD_MILLIS = 200;
  private static final long LONGEST_PERIOD_MILLIS = TimeUnit.HOURS.toMillis(1);

  /** Lets a run of removals share one compaction. */
  private static final long TIDY_DELAY_MILLIS = 200;

  private static final long RECLAIM_PERIOD_MILLIS = 50;

  private final Host host;
  private final AtomicBoolean reclaiming = new AtomicBoolean();
  private final ScheduledThreadPoolExecutor timer = Daemons.timer("ps4j-upkeep");
  private final Set<HostedTable> awaitingCompaction = ConcurrentHashMap.newKeySet();

  Upkeep(Host host) {
    this.host = host;
  }

  /** Runs sweeps on every shard. It goes round them, so that no lock is held twice in a row. */
  static void sweep(
      Shards shards,
      HostedTable.Sparse table,
      Function<SparseStore, List<Sweep>> sweepsOf,
      DoubleConsumer afterStep) {
    sweep(shards.owned, table, sweepsOf, afterStep);
  }

  private static void sweep(
      List<Shard> shards,
      HostedTable.Sparse table,
      Function<SparseStore, List<Sweep>> sweepsOf,
      DoubleConsumer afterStep) {
    Queue<Map.Entry<Shard, Sweep>> open = new ArrayDeque<>();
    for (Shard shard : shards) {
      shard.access(
          () -> {
            if (table.holds(shard)) {
              sweepsOf.apply(table.store(shard)).forEach(one -> open.add(Map.entry(shard, one)));
            }
          });
    }
    int total = open.size();
    for (var next = open.poll(); next != null; next = open.poll()) {
      if (next.getKey().step(next.getValue())) {
        open.add(next);
      }
      afterStep.accept(1 - (double) open.size() / total);
    }
  }

  /** Every copy does this for itself, since it changes no row. */
  static void compact(Shards shards, HostedTable.Sparse table) {
    sweep(shards.held, table, store -> store.contents().compaction(), any -> {});
  }

  /**
   * Once begun it is not cancelled, since half a table would have aged. With no shards named, it
   * acts on those that this server has when its turn comes.
   */
  JobReport shrink(ShrinkRequest request, List<Integer> named, Job job) {
    host.tables().checkRestored();
    HostedTable.Sparse table =
        Tables.asSparse(host.tables().byUid(request.getTableUid()).orElseThrow(Tables::gone));
    if (!table.hasCtrRows() && !table.sparseSpec.keepAges()) {
      throw table.invalid("it keeps no ages, so it cannot shrink; create it with keepAges(true)");
    }
    int unseen = table.hasCtrRows() ? 1 : request.getUnseenShrinks();
    if (unseen < 1 || unseen > Ages.MAX_SHRINKS) {
      throw table.invalid(
          "a shrink's threshold must be from 1 to %d, got %s"
              .formatted(Ages.MAX_SHRINKS, Integer.toUnsignedString(unseen)));
    }
    return job.holding(
        host.turn(),
        () -> {
          table.availability.checkChangeable();
          SweepOnce.Sweeps sweeps = (store, count) -> store.contents().shrink(unseen, count);
          LongAdder removed = new LongAdder();
          if (host.shards().map.isElastic()) {
            List<Shard> scope = host.shards().scopeOf(named);
            scope.forEach(shard -> shard.access(() -> table.availability.checkServed(shard)));
            removed.add(new SweepOnce(job.id, List.of(table), sweeps).run(scope, job::setProgress));
          } else {
            sweep(host.shards(), table, store -> sweeps.of(store, removed), job::setProgress);
          }
          compact(host.shards(), table);
          return JobReport.newBuilder().setRows(removed.sum()).build();
        });
  }

  /** Starts the periodic work that a new table needs. */
  void watch(HostedTable table) {
    if (table instanceof HostedTable.Sparse sparse) {
      sparse.sparseSpec.expireAfter().ifPresent(life -> expireLater(sparse, life));
      if (Reclaimer.canYield(sparse) && reclaiming.compareAndSet(false, true)) {
        reclaimLater(RECLAIM_PERIOD_MILLIS);
      }
    }
  }

  void compactSoon(HostedTable.Sparse table) {
    if (awaitingCompaction.add(table)) {
      later(
          TIDY_DELAY_MILLIS,
          () -> {
            awaitingCompaction.remove(table);
            compact(host.shards(), table);
          });
    }
  }

  void close() {
    timer.shutdown();
  }

  /** Calls hide an expired row at once. This frees it, an eighth of its life later or so. */
  private void expireLater(HostedTable.Sparse table, Duration life) {
    later(
        Math.max(SHORTEST_PERIOD_MILLIS, Math.min(LONGEST_PERIOD_MILLIS, life.toMillis() / 8)),
        () -> {
          if (!table.availability.isDropped()) {
            expireLater(table, life);
          }
          if (table.availability.isOpen() && !table.clock.isHeld()) {
            sweep(host.shards(), table, SparseStore::expiry, any -> {});
            compact(host.shards(), table);
          }
        });
  }

  private void reclaimLater(long delayMillis) {
    later(
        delayMillis,
        () -> {
          boolean freed = false;
          try {
            freed = new Reclaimer(host).run();
          } finally {
            reclaimLater(freed ? 1 : RECLAIM_PERIOD_MILLIS);
          }
        });
  }

  private void later(long delayMillis, Runnable work) {
    Future<?> unused = timer.schedule(() -> inTurn(work), delayMillis, TimeUnit.MILLISECONDS);
  }

  private void inTurn(Runnable work) {
    host.turn().lock();
    try {
      if (host.shards().seal.isHeld()) { // this server may outlive the one that is stopping
        later(TIDY_DELAY_MILLIS, work);
      } else {
        work.run();
      }
    } catch (Refusal deposed) {
      LOG.debug("leaves unused rows to their new primary: {}", deposed.getMessage());
    } catch (RuntimeException | OutOfMemoryError failure) {
      LOG.error("could not free unused rows", failure);
    } finally {
      host.turn().unlock();
    }
  }
}
