package io.ps4j.server.internal;

import io.ps4j.client.internal.Metering;
import io.ps4j.server.internal.watch.Survey;
import io.ps4j.server.internal.watch.Survey.Readiness;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.internal.Store;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Takes stock of this server. Thread-safe. */
final class Surveyor {
  /** Later tables are added up as one. */
  private static final int MAX_TABLES = 512;

  /** What is found of one table, shard by shard. */
  private static final class Count {
    final HostedTable table;
    long rows;
    long bytes;
    boolean changed;

    Count(HostedTable table) {
      this.table = table;
    }

    void add(Shard shard, boolean isServed) {
      if (table.holds(shard)) {
        Store store = table.store(shard);
        table.collectEvictions(shard);
        bytes += store.bytes();
        rows += isServed ? store.rows() : 0;
        changed = changed || (isServed && !store.isUnchanged());
      }
    }
  }

  private final Host host;
  private final WorkerCommands workers;
  private final @Nullable Replication replication;
  private final long startNanos = System.nanoTime();

  Surveyor(Host host, WorkerCommands workers, @Nullable Replication replication) {
    this.host = host;
    this.workers = workers;
    this.replication = replication;
  }

  String address() {
    return host.shards().map.servers().get(host.shards().rank).toString();
  }

  Set<String> tableNames() {
    return host.tables().all().stream().map(one -> one.spec.name()).collect(Collectors.toSet());
  }

  /** Takes each shard's lock once, so it may have to wait. */
  Survey take(Readiness readiness, Survey.Connections connections) {
    Shards shards = host.shards();
    List<Count> counts = host.tables().all().stream().map(Count::new).toList();
    long repeats = 0;
    for (Shard shard : shards.all) {
      boolean isServed = shards.find(shard.number) != null;
      synchronized (shard) {
        repeats += shard.ledgers.repeats();
        counts.forEach(count -> count.add(shard, isServed));
      }
    }
    Runtime jvm = Runtime.getRuntime();
    return new Survey(
        shards.rank,
        address(),
        readiness,
        (System.nanoTime() - startNanos) / 1e9,
        new Survey.Memory(
            host.budget().used(),
            host.budget().limit(),
            jvm.totalMemory() - jvm.freeMemory(),
            jvm.maxMemory()),
        connections,
        repeats,
        replication == null
            ? ClusterSurvey.ofFixed(shards.map, shards.rank)
            : ClusterSurvey.ofElastic(replication.topology()),
        bounded(counts.stream().map(this::tableOf).toList()),
        workers.survey());
  }

  private Survey.Table tableOf(Count count) {
    HostedTable table = count.table;
    long savedAt = table.savedAtMillis;
    long ageMillis = System.currentTimeMillis() - (savedAt > 0 ? savedAt : table.createdAtMillis);
    var checkpoint =
        new Survey.Checkpoint(
            savedAt > 0, Math.max(0, ageMillis) / 1e3, count.changed || table.baseId == 0);
    return new Survey.Table(
        table.spec.name(),
        table.spec instanceof SparseSpec sparse
            ? "sparse, dim " + sparse.dim()
            : "dense, length " + ((DenseSpec) table.spec).length(),
        count.rows,
        count.bytes,
        table.evictions.get(),
        table.availability.isUnavailable(),
        host.shards().owned.isEmpty() ? null : checkpoint);
  }

  private static List<Survey.Table> bounded(List<Survey.Table> all) {
    if (all.size() <= MAX_TABLES) {
      return all;
    }
    List<Survey.Table> shown = new ArrayList<>(all.subList(0, MAX_TABLES));
    List<Survey.Table> rest = all.subList(MAX_TABLES, all.size());
    Survey.Checkpoint oldestUnsaved = null;
    for (Survey.Table table : rest) {
      Survey.Checkpoint its = table.checkpoint();
      if (its != null
          && its.unsaved()
          && (oldestUnsaved == null || its.ageSeconds() > oldestUnsaved.ageSeconds())) {
        oldestUnsaved = its;
      }
    }
    shown.add(
        new Survey.Table(
            Metering.OTHER_TABLES,
            rest.size() + " more tables",
            rest.stream().mapToLong(Survey.Table::rows).sum(),
            rest.stream().mapToLong(Survey.Table::bytes).sum(),
            rest.stream().mapToLong(Survey.Table::evictions).sum(),
            rest.stream().anyMatch(Survey.Table::unavailable),
            oldestUnsaved));
    return shown;
  }
}
