package io.ps4j.examples.shuffle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ps4j.client.PsClient;
import io.ps4j.server.LocalCluster;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class GlobalShuffleTest {
  /** The first needs several batches for each receiver, and the last has nothing. */
  private static final int[] SIZES = {12_000, 3_000, 0};

  private static final int TOTAL = IntStream.of(SIZES).sum();

  @Test
  void examplesMixAndNoneIsLostOrDoubled() {
    try (LocalCluster cluster = LocalCluster.start(1)) {
      List<PsClient> workers =
          IntStream.range(0, SIZES.length)
              .mapToObj(rank -> PsClient.builder(cluster.servers()).worker(rank, 3).build())
              .toList();
      try {
        List<List<String>> shares = shuffle(workers, 1);

        assertThat(shares.stream().flatMap(List::stream).sorted().toList())
            .isEqualTo(
                Stream.of(0, 1, 2).flatMap(rank -> examplesOf(rank).stream()).sorted().toList());
        for (List<String> share : shares) {
          assertThat(share.size()).isBetween(TOTAL / 3 - 300, TOTAL / 3 + 300);
          // A fifth of all examples are worker 1's, and so they should be in any stretch.
          for (int from = 0; from + 1000 <= share.size(); from += 1000) {
            assertThat(share.subList(from, from + 1000).stream().filter(e -> e.startsWith("1 ")))
                .hasSizeBetween(140, 260);
          }
        }
        assertThat(shuffle(workers, 2).equals(shares)).isFalse();
        assertThat(shuffle(workers, 1).equals(shares)).isTrue();
      } finally {
        workers.forEach(PsClient::close);
      }
    }
  }

  @Test
  void aWorkerThatFailsAndClosesFailsTheOthersToo() {
    try (LocalCluster cluster = LocalCluster.start(1);
        PsClient survivor = PsClient.builder(cluster.servers()).worker(0, 2).build()) {
      var share =
          CompletableFuture.supplyAsync(() -> GlobalShuffle.shuffle(survivor, List.of(), 1));
      try (PsClient failing = PsClient.builder(cluster.servers()).worker(1, 2).build()) {
        List<String> broken = Arrays.asList("fine", null);
        assertThatThrownBy(() -> GlobalShuffle.shuffle(failing, broken, 1))
            .isInstanceOf(NullPointerException.class);
      }
      assertThatThrownBy(share::join).hasMessageContaining("worker 1 left");
    }
  }

  private static List<List<String>> shuffle(List<PsClient> workers, long seed) {
    return workers.stream()
        .map(
            ps ->
                CompletableFuture.supplyAsync(
                    () -> GlobalShuffle.shuffle(ps, examplesOf(ps.rank()), seed),
                    task -> new Thread(task).start()))
        .toList()
        .stream()
        .map(CompletableFuture::join)
        .toList();
  }

  private static List<String> examplesOf(int rank) {
    return IntStream.range(0, SIZES[rank])
        .mapToObj(i -> rank + " " + i + "\n" + "é".repeat(i % 100))
        .toList();
  }
}
