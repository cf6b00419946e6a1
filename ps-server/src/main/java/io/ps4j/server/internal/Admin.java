package io.ps4j.server.internal;

import io.ps4j.client.internal.Allocations;
import io.ps4j.proto.v1.CreateTableRequest;
import io.ps4j.proto.v1.DropTableRequest;
import io.ps4j.proto.v1.DropTableResponse;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.ServerIdentity;
import io.ps4j.proto.v1.ServerStats;
import io.ps4j.proto.v1.TableInfo;
import io.ps4j.proto.v1.TableList;
import io.ps4j.table.internal.Kernels;
import io.ps4j.table.internal.MemoryBudget;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What PsAdminService does, and the stream commands that carry the same messages. */
final class Admin {
  private final Shards shards;
  private final Tables tables;
  private final MemoryBudget budget;
  private final long startNanos = System.nanoTime();

  /** Null in a fixed cluster, where the client tells each server. */
  private final @Nullable AgreedTables agreed;

  private volatile @Nullable String listingPutOffFor;

  Admin(Host host, @Nullable AgreedTables agreed) {
    this.agreed = agreed;
    this.shards = host.shards();
    this.tables = host.tables();
    this.budget = host.budget();
  }

  ServerIdentity identity() {
    return shards.identity();
  }

  CompletableFuture<TableInfo> createTable(CreateTableRequest request) {
    return agreed != null
        ? agreed.create(request)
        : CompletableFuture.completedFuture(tables.create(request));
  }

  /** Makes those who open tables wait, for this reason, until it is set to null. */
  void putOffListing(@Nullable String reason) {
    listingPutOffFor = reason;
  }

  CompletableFuture<TableList> listTables() {
    String reason = listingPutOffFor;
    if (reason != null) {
      throw new Refusal(ErrorKind.BUSY, reason);
    }
    CompletableFuture<?> current =
        agreed != null ? agreed.catchUp() : CompletableFuture.completedFuture(true);
    return current.thenApply(
        any ->
            TableList.newBuilder()
                .addAllTables(tables.all().stream().map(HostedTable::info).toList())
                .build());
  }

  CompletableFuture<DropTableResponse> dropTable(DropTableRequest request) {
    if (agreed != null) {
      return agreed.drop(request.getUid()).thenApply(any -> DropTableResponse.getDefaultInstance());
    }
    tables.drop(request.getUid());
    return CompletableFuture.completedFuture(DropTableResponse.getDefaultInstance());
  }

  ServerStats stats() {
    return stats(shards.owned);
  }

  /** Refuses if a shard that the request names has moved away, whose rows it may have missed. */
  ServerStats stats(PsRequestMessage request) {
    List<Shard> scope = shards.scopeOf(request);
    ServerStats stats = stats(scope);
    if (request.getShardsCount() > 0) {
      scope.forEach(shard -> shard.access(shard::checkServed));
    }
    return stats;
  }

  private ServerStats stats(List<Shard> scope) {
    Runtime jvm = Runtime.getRuntime();
    return ServerStats.newBuilder()
        .addAllTables(tables.all().stream().map(table -> TableReports.usage(table, scope)).toList())
        .setHeapUsedBytes(jvm.totalMemory() - jvm.freeMemory())
        .setHeapMaxBytes(jvm.maxMemory())
        .setAllocatedBytes(Allocations.totalBytes())
        .setUptimeMillis(TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos))
        .setBudgetBytes(budget.limit())
        .setKernels(Kernels.best().name())
        .build();
  }
}
