package io.ps4j.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ps4j.client.ClusterStatus;
import io.ps4j.client.ShardMove;
import io.ps4j.client.internal.ReplicaCheck;
import io.ps4j.table.internal.PlainText;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What {@code status} says of the shards' copies. */
final class ShardReport {
  private ShardReport() {}

  static List<String> describe(ClusterStatus status) {
    List<String> lines = new ArrayList<>();
    lines.add(
        "%d shards of %d %s each: %d lack copies, %d lost"
            .formatted(
                status.shardCount(),
                status.replicas(),
                status.replicas() == 1 ? "copy" : "copies",
                status.shardsLackingCopies().size(),
                status.lostShards().size()));
    Map<String, List<Integer>> shardsByMove = new LinkedHashMap<>();
    for (ShardMove move : status.moves()) {
      String kind = move.isHandover() ? "handing over" : "copying";
      String what = "%s from rank %d to %d".formatted(kind, move.fromRank(), move.toRank());
      shardsByMove.computeIfAbsent(what, any -> new ArrayList<>()).add(move.shard());
    }
    shardsByMove.forEach((what, shards) -> lines.add(what + ": shards " + shards));
    status.lastCheckpoint().ifPresent(last -> lines.add("last checkpoint: " + PlainText.of(last)));
    return lines;
  }

  static String describe(ReplicaCheck check) {
    return "copies: equal in %d shards, different in %d; not compared: %d changing or starting, %d with one copy"
        .formatted(
            check.equal().size(),
            check.different().size(),
            check.unsettled().size(),
            check.single().size());
  }

  static void addTo(ObjectNode root, ClusterStatus status) {
    root.put("elastic", status.isElastic()).put("replicas", status.replicas());
    status.shardsLackingCopies().forEach(root.putArray("shardsLackingCopies")::add);
    status.lostShards().forEach(root.putArray("lostShards")::add);
    ArrayNode moves = root.putArray("moves");
    for (ShardMove move : status.moves()) {
      moves
          .addObject()
          .put("shard", move.shard())
          .put("fromRank", move.fromRank())
          .put("toRank", move.toRank())
          .put("handover", move.isHandover());
    }
    status.lastCheckpoint().ifPresent(last -> root.put("lastCheckpoint", last));
  }

  static void addTo(ObjectNode root, ReplicaCheck check) {
    ObjectNode copies = root.putObject("copies");
    check.equal().forEach(copies.putArray("equal")::add);
    check.different().forEach(copies.putArray("different")::add);
    check.unsettled().forEach(copies.putArray("changing")::add);
    check.single().forEach(copies.putArray("single")::add);
  }
}
