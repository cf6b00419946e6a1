package io.ps4j.proto.internal;

import java.util.List;
import java.util.stream.IntStream;

final class Maps {
  private Maps() {}

  static List<Address> servers(int count) {
    return IntStream.range(0, count).mapToObj(rank -> new Address("ps" + rank, 7070)).toList();
  }

  static ShardMap byDefault(int servers) {
    return ShardMap.interleaved(servers(servers), ShardMap.defaultShardCount(servers));
  }
}
