package io.ps4j.server.internal;

import io.ps4j.proto.internal.ShardMap;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.ServerIdentity;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The shards that this server owns under its map. Thread-safe. */
final class Shards {
  final ShardMap map;
  final int rank;
  final List<Shard> owned;
  final Seal seal = new Seal();
  private final @Nullable Shard[] byNumber;

  Shards(ShardMap map, int rank) {
    this.map = map;
    this.rank = rank;
    owned = Arrays.stream(map.shardsOf(rank)).mapToObj(Shard::new).toList();
    byNumber = new Shard[map.shardCount()];
    owned.forEach(shard -> byNumber[shard.number] = shard);
  }

  /** Null if it is another server's. */
  @Nullable Shard find(int number) {
    return byNumber[number];
  }

  /** The end of the run of keys that share a shard with {@code keys[from]}. */
  int endOfRun(long[] keys, int from, int count, boolean mixKeys) {
    int number = map.shardOf(keys[from], mixKeys);
    int to = from + 1;
    while (to < count && map.shardOf(keys[to], mixKeys) == number) {
      to++;
    }
    return to;
  }

  /** Refuses a shard of another server. {@code subject} is what the request wanted from it. */
  Shard get(int number, Supplier<String> subject) {
    Shard shard = byNumber[number];
    if (shard == null) {
      int owner = map.ownerOf(number);
      throw new Refusal(
          ErrorKind.WRONG_ROUTE,
          "%s is in shard %d, which belongs to server %d (%s), not to server %d"
              .formatted(subject.get(), number, owner, map.servers().get(owner), rank));
    }
    return shard;
  }

  void checkEpoch(long epoch) {
    if (epoch != map.epoch()) {
      throw new Refusal(
          ErrorKind.WRONG_ROUTE,
          "the request was routed at epoch %d, but the shard map is at %d; fetch it again"
              .formatted(epoch, map.epoch()));
    }
  }

  ServerIdentity identity() {
    return ServerIdentity.newBuilder().setRank(rank).setShardMap(map.toProto()).build();
  }
}
