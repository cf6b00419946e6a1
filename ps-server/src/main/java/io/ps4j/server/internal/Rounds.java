package io.ps4j.server.internal;

import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.v1.ApplyRound;
import io.ps4j.proto.v1.Attendee;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.table.internal.DenseStore;
import io.ps4j.table.internal.Floats;
import io.ps4j.table.internal.MemoryBudget;
import io.ps4j.table.internal.RowBatch;
import io.ps4j.table.internal.RowSums;
import io.ps4j.table.internal.SparseStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.LongStream;

/**
 * Applies a synchronous round: the attendees' staged gradients, summed in rank order, as one step.
 */
final class Rounds {
  /*
   * Every attendee asks every server to apply the round, and goes on only when all have. The first
   * request uses up the stages, so the others find nothing to do, and no server needs to know of
   * rounds or of jobs. What a worker staged without attending is never applied.
   */

  private final Shards shards;
  private final MemoryBudget budget;

  Rounds(Host host) {
    this.shards = host.shards();
    this.budget = host.budget();
  }

  Frame<PsResponseMessage> apply(PsRequestMessage request, ApplyRound round, Caller caller) {
    if (round.hasStagedFrom()) {
      caller.checkKnownSince(round.getStagedFrom());
    }
    List<Attendee> attendees = round.getGathering().getAttendeesList();
    List<long[]> leftOut = new ArrayList<>();
    for (Shard shard : shards.owned) {
      shard.access(
          () -> {
            List<Stage> stages =
                attendees.stream().flatMap(one -> shard.stageOf(one).stream()).toList();
            if (!stages.isEmpty()) {
              apply(shard, stages, round.getMean() ? attendees.size() : 1);
              leftOut.add(stages.get(0).leftOut);
            }
          });
    }
    return Replies.afterWrite(request, leftOut, budget);
  }

  private static void apply(Shard shard, List<Stage> stages, int divisor) {
    List<HostedTable.Sparse> sparse = tablesIn(stages, stage -> stage.sparse.keySet());
    List<HostedTable.Dense> dense = tablesIn(stages, stage -> stage.dense.keySet());
    for (HostedTable.Sparse table : sparse) {
      SparseStore store = table.toChange(shard);
      RowSums sums = new RowSums(table.sparseSpec);
      for (Stage stage : stages) {
        for (Stage.Rows rows :
            Objects.requireNonNullElse(stage.sparse.remove(table), List.<Stage.Rows>of())) {
          sums.add(rows.keys(), rows.gradients(), rows.keys().length);
        }
      }
      sums.divideBy(divisor);
      long[] leftOut = store.push(batchOf(sums, table.pushDim), 0, sums.count());
      if (leftOut.length > 0) {
        long[] all =
            LongStream.concat(LongStream.of(stages.get(0).leftOut), LongStream.of(leftOut))
                .toArray();
        stages.forEach(stage -> stage.leftOut = all);
      }
    }
    for (HostedTable.Dense table : dense) {
      DenseStore store = table.toChange(shard);
      Map<Long, float[]> sums = new HashMap<>();
      for (Stage stage : stages) {
        Objects.requireNonNullElse(stage.dense.remove(table), Map.<Long, float[]>of())
            .forEach((offset, block) -> Stage.addBlock(sums, offset, block));
      }
      sums.forEach(
          (offset, block) -> {
            Floats.divide(block, 0, block.length, divisor);
            store.push(offset, block.length, block, 0);
          });
    }
  }

  private static <T extends HostedTable> List<T> tablesIn(
      List<Stage> stages, Function<Stage, Set<T>> tablesOf) {
    return stages.stream()
        .flatMap(stage -> tablesOf.apply(stage).stream())
        .distinct()
        .filter(table -> table.access() != HostedTable.Access.DROPPED)
        .toList();
  }

  private static RowBatch batchOf(RowSums sums, int width) {
    RowBatch batch = Bodies.batch(sums.count(), sums.count() * width);
    System.arraycopy(sums.keys(), 0, batch.keys, 0, sums.count());
    System.arraycopy(sums.sums(), 0, batch.values, 0, sums.count() * width);
    for (int i = 0; i < sums.count(); i++) {
      batch.places[i] = i;
    }
    return batch;
  }
}
