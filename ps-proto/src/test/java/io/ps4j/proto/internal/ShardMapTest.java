package io.ps4j.proto.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.math.BigInteger;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShardMapTest {
  @Test
  void theDefaultShardCountIsTheSmallestMultipleFrom64() {
    assertThat(IntStream.of(1, 2, 3, 5, 64, 65).map(ShardMap::defaultShardCount))
        .containsExactly(64, 64, 66, 65, 64, 65);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 5, 7, 100, 16_383})
  void aNewClusterRoutesByTheUnsignedKeyModuloServers(int servers) {
    ShardMap map = Maps.byDefault(servers);
    LongStream edges = LongStream.of(0, 1, -1, -2, Long.MIN_VALUE, Long.MAX_VALUE);
    for (long key : LongStream.concat(edges, new Random(1).longs(2000)).toArray()) {
      BigInteger unsigned = new BigInteger(Long.toUnsignedString(key));
      int shard = map.shardOf(key, false);
      assertThat(shard).isEqualTo(unsigned.mod(BigInteger.valueOf(map.shardCount())).intValue());
      assertThat(map.ownerOf(shard))
          .isEqualTo(unsigned.mod(BigInteger.valueOf(servers)).intValue());
    }
  }

  @Test
  void theConsecutiveLayoutGivesEachServerARun() {
    ShardMap map = ShardMap.consecutive(Maps.servers(3), 10);

    assertThat(IntStream.range(0, 10).map(map::ownerOf))
        .containsExactly(0, 0, 0, 0, 1, 1, 1, 1, 2, 2);
    assertThat(map.routesLike(ShardMap.interleaved(Maps.servers(3), 10))).isFalse();
  }

  @Test
  void mixingSpreadsStridedKeys() {
    ShardMap map = Maps.byDefault(2);
    int[] keysByShard = new int[map.shardCount()];
    for (long id = 0; id < 64_000; id++) {
      keysByShard[map.shardOf(id * 1000, true)]++;
    }

    assertThat(Arrays.stream(keysByShard)).allMatch(keys -> keys > 850 && keys < 1150);
  }

  @Test
  void aMapThatLeavesAServerWithoutShardsIsRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> ShardMap.interleaved(Maps.servers(3), 2))
        .withMessageContaining("got 2");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> ShardMap.consecutive(Maps.servers(4), 5))
        .withMessageContaining("use a multiple of 4");
  }

  @Test
  void aMapSurvivesTheWireAndABrokenOneIsRefused() {
    ShardMap map = ShardMap.consecutive(Maps.servers(3), 10);
    ShardMap read = ShardMap.fromProto(map.toProto());

    assertThat(read.routesLike(map)).isTrue();
    assertThat(read.servers()).isEqualTo(map.servers());
    assertThat(read.epoch()).isEqualTo(1);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> ShardMap.fromProto(map.toProto().toBuilder().setOwners(0, 3).build()));
  }
}
