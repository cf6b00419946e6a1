package io.ps4j.server.internal;

import io.ps4j.table.WhenFull;
import io.ps4j.table.internal.MemoryBudget;
import io.ps4j.table.internal.RowBlock.Plane;
import io.ps4j.table.internal.SparseContents;
import io.ps4j.table.internal.Sweep;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Takes memory back from the largest stores that may evict, as others come to need it. */
final class Reclaimer {
  private record Holding(Shard shard, SparseContents contents, Plane plane, long bytes) {}

  /** A shard's lock is not fair, so without a pause the calls that wait for it would not get it. */
  private static final long PAUSE_NANOS = 50_000;

  private final Host host;

  Reclaimer(Host host) {
    this.host = host;
  }

  static boolean canYield(HostedTable.Sparse table) {
    return table.countsSightings || table.sparseSpec.whenFull() == WhenFull.EVICT;
  }

  /** Only with the host's turn. True if it has freed memory, and more may be wanted. */
  boolean run() {
    MemoryBudget budget = host.budget();
    boolean freedCounts = reclaim(budget.sightings(), List.of(Plane.SIGHTINGS));
    return reclaim(budget.rows(), List.of(Plane.values())) || freedCounts;
  }

  private boolean reclaim(MemoryBudget.Account account, List<Plane> planes) {
    if (!account.isHalfUsed()) {
      return false;
    }
    if (account.isTight()) { // the counts of keys that have been admitted leave gaps
      tables().forEach(table -> Upkeep.compact(host.shards(), table));
    }
    List<Holding> holdings = largestFirst(planes);
    account.setLargestYielding(holdings.isEmpty() ? 0 : holdings.get(0).bytes);
    boolean freed = false;
    for (Holding holding : holdings) {
      if (!account.wantsBackFrom(holding.bytes)) {
        break;
      }
      takeFrom(holding);
      freed = true;
    }
    return freed;
  }

  private static void takeFrom(Holding holding) {
    List<Sweep> sweep = new ArrayList<>();
    holding.shard.access(() -> sweep.add(holding.contents.yielding(holding.plane)));
    while (holding.shard.step(sweep.get(0))) {
      LockSupport.parkNanos(PAUSE_NANOS);
    }
  }

  private List<Holding> largestFirst(List<Plane> planes) {
    List<Holding> holdings = new ArrayList<>();
    for (HostedTable.Sparse table : tables()) {
      for (Plane plane : planes) {
        boolean evicts = table.sparseSpec.whenFull() == WhenFull.EVICT;
        if (plane == Plane.ROWS ? evicts : table.countsSightings) {
          host.shards().owned.forEach(shard -> addHolding(table, shard, plane, holdings));
        }
      }
    }
    holdings.sort(Comparator.comparingLong(Holding::bytes).reversed());
    return holdings;
  }

  private static void addHolding(
      HostedTable.Sparse table, Shard shard, Plane plane, List<Holding> holdings) {
    shard.access(
        () -> {
          SparseContents contents = table.store(shard).contents();
          holdings.add(new Holding(shard, contents, plane, contents.bytes(plane)));
        });
  }

  /** A follower's clock is held, and its rows go only when the deltas say so. */
  private List<HostedTable.Sparse> tables() {
    return host.tables().all().stream()
        .filter(table -> table instanceof HostedTable.Sparse sparse && canYield(sparse))
        .filter(table -> table.availability.isOpen() && !table.clock.isHeld())
        .map(Tables::asSparse)
        .toList();
  }
}
