package io.ps4j.server.contract;

import static io.ps4j.server.contract.Checkpoints.DELTA;
import static io.ps4j.server.contract.Checkpoints.createEveryKind;
import static io.ps4j.server.contract.Checkpoints.train;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static org.assertj.core.api.Assertions.assertThat;

import io.ps4j.server.ShardLayout;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoadOnOtherClustersTest {
  private static final int KEYS = 2000;

  @TempDir static Path directory;
  private static Snapshot saved;
  private static Snapshot trainedOn;

  @BeforeAll
  static void saveOnThreeServers() {
    try (Site site = Site.of(3, any -> {})) {
      createEveryKind(site.ps(), 200_003);
      train(site.ps(), 1, KEYS);
      site.ps().save(directory.toString());
      for (String name : List.of("adam", "half", "clicks")) {
        site.ps().sparseTable(name).setLearningRate(0.03f);
        site.ps().sparseTable(name).remove(keysBelow(50));
      }
      site.ps().denseTable("layer").setLearningRate(0.02f);
      train(site.ps(), 2, KEYS / 2);
      // From here the slices of a dense table have different step counts.
      try (var stub = new PlainStub(site.cluster().server(1))) {
        int id = site.ps().denseTable("layer").id();
        stub.succeed(PlainStub.pushDense(id, filled(200_003 / 3 + 1, 1)));
      }
      site.ps().save(directory.toString(), DELTA);
      saved = site.snapshot();
      train(site.ps(), 3, KEYS);
      trainedOn = site.snapshot();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "1, 1, INTERLEAVED",
    "2, 64, INTERLEAVED",
    "3, 66, INTERLEAVED",
    "3, 66, CONSECUTIVE",
    "2, 132, CONSECUTIVE",
    "5, 7, INTERLEAVED"
  })
  void theBitsAreTheSameAndSoIsTheNextStep(int servers, int shards, ShardLayout layout) {
    try (Site site = Site.of(servers, server -> server.shards(shards).layout(layout))) {
      site.ps().load(directory.toString());
      assertThat(site.snapshot()).isEqualTo(saved);

      train(site.ps(), 3, KEYS);
      assertThat(site.snapshot()).isEqualTo(trainedOn);
    }
  }

  @Test
  void splitDenseRangesSurviveASecondMove(@TempDir Path again) {
    try (Site between = Site.of(2);
        Site last = Site.of(4)) {
      between.ps().load(directory.toString());
      between.ps().save(again.toString());
      last.ps().load(again.toString());

      train(last.ps(), 3, KEYS);
      assertThat(last.snapshot()).isEqualTo(trainedOn);
    }
  }
}
