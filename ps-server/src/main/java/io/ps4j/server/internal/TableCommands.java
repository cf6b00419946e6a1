package io.ps4j.server.internal;

import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.internal.Payloads;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.TableUsage;
import io.ps4j.table.internal.Store;
import java.util.List;
import java.util.function.Consumer;

/** The handlers that treat sparse and dense tables alike. */
final class TableCommands {
  private final Shards shards;
  private final Tables tables;

  TableCommands(Shards shards, Tables tables) {
    this.shards = shards;
    this.tables = tables;
  }

  Frame<PsResponseMessage> clearOne(PsRequestMessage request) {
    return onEveryShard(request, List.of(tables.of(request)), Store::clear);
  }

  Frame<PsResponseMessage> clearAll(PsRequestMessage request) {
    return onEveryShard(request, tables.all(), Store::clear);
  }

  Frame<PsResponseMessage> setLearningRate(PsRequestMessage request) {
    HostedTable table = tables.of(request);
    float given = Payloads.floats(request.getData(), 1).get();
    float rate = Store.checkLearningRate(table.spec, given);
    return onEveryShard(request, List.of(table), store -> store.setLearningRate(rate));
  }

  Frame<PsResponseMessage> releaseSources(PsRequestMessage request) {
    String prefix = request.getData().toStringUtf8();
    return onEveryShard(
        request,
        List.of(tables.of(request)),
        store -> store.sources().release(source -> source.startsWith(prefix)));
  }

  /** Paddle's two counts. The second is of CTR rows that have their embedding. */
  Frame<PsResponseMessage> stat(PsRequestMessage request) {
    byte[] counts = new byte[2 * Long.BYTES];
    HostedTable table = tables.of(request);
    List<Shard> scope = shards.scopeOf(request);
    TableUsage usage = TableReports.usage(table, scope);
    scope.forEach(shard -> shard.access(() -> table.availability.checkServed(shard)));
    Payloads.writer(counts).putLong(usage.getRows()).putLong(usage.getEmbeddings());
    return Replies.withData(request, Payloads.wrap(counts, counts.length));
  }

  private Frame<PsResponseMessage> onEveryShard(
      PsRequestMessage request, List<HostedTable> targets, Consumer<Store> change) {
    targets.forEach(table -> table.availability.checkChangeable());
    for (Shard shard : shards.scopeOf(request)) {
      shard.applyOnce(
          request,
          () -> targets.stream().map(table -> table.toChange(shard)).toList().forEach(change));
    }
    return Replies.done(request);
  }
}
