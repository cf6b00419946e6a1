package io.ps4j.client.internal;

import io.ps4j.proto.internal.Payloads;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.table.internal.Store;
import java.util.function.Supplier;

/** The small commands, which travel on each server's control lane. */
public final class ControlOperation {
  private ControlOperation() {}

  public static Operation<Void> setLearningRate(Cluster cluster, TableRef table, float rate) {
    float checked;
    try {
      checked = Store.checkLearningRate(table.spec(), rate);
    } catch (IllegalArgumentException refused) {
      throw table.misuse(String.valueOf(refused.getMessage()));
    }
    var message = table.message(PsCmdID.PS_SET_LEARNING_RATE).setData(Payloads.oneFloat(checked));
    return toAll(
        cluster,
        "setting the rate of " + table.spec().name(),
        () -> cluster.request(message.clone()));
  }

  public static Operation<Void> clear(Cluster cluster, TableRef table) {
    return toAll(
        cluster,
        "clearing " + table.spec().name(),
        () -> cluster.request(table.message(PsCmdID.PS_CLEAR_ONE_TABLE)));
  }

  public static Operation<Void> clearAll(Cluster cluster) {
    return toAll(
        cluster,
        "clearing all tables",
        () -> cluster.request(Request.message(PsCmdID.PS_CLEAR_ALL_TABLE)));
  }

  public static Operation<Void> stop(Cluster cluster) {
    return toAll(
        cluster,
        "stopping the servers",
        () -> cluster.request(Request.message(PsCmdID.PS_STOP_SERVER)).notWaitingForStart());
  }

  private static Operation<Void> toAll(Cluster cluster, String name, Supplier<Request> request) {
    return Operation.change(
        name,
        call -> {
          for (int rank = 0; rank < cluster.size(); rank++) {
            call.send(cluster.server(rank).control(), request.get());
          }
        });
  }
}
