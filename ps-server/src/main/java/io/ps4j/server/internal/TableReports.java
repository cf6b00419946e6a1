package io.ps4j.server.internal;

import io.ps4j.proto.v1.TableState;
import io.ps4j.proto.v1.TableUsage;
import io.ps4j.table.internal.SparseContents;
import io.ps4j.table.internal.SparseStore;
import java.util.List;

/** What a server tells others of its part of a table. Each takes every shard's lock in turn. */
final class TableReports {
  private TableReports() {}

  static TableUsage usage(HostedTable table) {
    return usage(table, table.shards.owned);
  }

  static TableUsage usage(HostedTable table, List<Shard> scope) {
    var usage = TableUsage.newBuilder().setTable(table.info());
    usage.setUnavailable(table.availability.isUnavailable());
    table.forEachStore(
        scope,
        store -> {
          usage.setRows(usage.getRows() + store.rows()).setBytes(usage.getBytes() + store.bytes());
          usage.setLearningRate(store.learningRate());
          if (store instanceof SparseStore sparse) {
            SparseContents contents = sparse.contents();
            usage.setEmbeddings(usage.getEmbeddings() + contents.embeddings());
            usage.setAwaitingAdmission(usage.getAwaitingAdmission() + contents.awaitingAdmission());
          }
        });
    return usage.build();
  }

  /** What the lead needs to know to plan a save or a load. */
  static TableState state(HostedTable table) {
    var state = TableState.newBuilder().setUsage(usage(table)).setClockMicros(table.clock.micros());
    state.setBaseId(table.baseId).setServingBaseId(table.servingBaseId);
    state.setUnchanged(table.baseId != 0 && !table.availability.isMarked());
    table.forEachStore(
        store -> {
          state.setUnchanged(state.getUnchanged() && store.isUnchanged());
          if (!store.knowsChanges()) {
            state.setBaseId(0);
          }
        });
    return state.build();
  }
}
