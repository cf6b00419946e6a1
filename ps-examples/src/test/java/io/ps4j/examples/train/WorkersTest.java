package io.ps4j.examples.train;

import static io.ps4j.examples.model.ModelKind.DEEPFM;
import static io.ps4j.examples.model.ModelKind.FM;
import static io.ps4j.examples.model.ModelKind.LR;
import static io.ps4j.examples.train.Checkpointing.NONE;
import static io.ps4j.examples.train.Progress.SILENT;
import static io.ps4j.examples.train.Runs.noisy;
import static io.ps4j.examples.train.Runs.tables;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.ps4j.client.Mode;
import io.ps4j.client.PsClient;
import io.ps4j.examples.data.Dataset;
import io.ps4j.examples.model.Model;
import io.ps4j.examples.model.ModelSettings;
import io.ps4j.examples.train.Runs.Watcher;
import io.ps4j.server.LocalCluster;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class WorkersTest {
  private static final Dataset DATA = noisy(402, 1);
  private static final TrainOptions TO_BEST_EPOCH =
      new TrainOptions(DEEPFM, null, 1, null, 72, null, null, null);

  private static LocalCluster one;
  private static LocalCluster two;
  private static PsClient ps;

  @TempDir Path directory;

  @BeforeAll
  static void start() {
    one = LocalCluster.start(1);
    two = LocalCluster.start(2);
    ps = PsClient.connect(one.servers());
  }

  @AfterAll
  static void stop() {
    ps.close();
    one.close();
    two.close();
  }

  static List<Mode> modes() {
    return List.of(
        Mode.direct(),
        Mode.async(),
        Mode.halfAsync(),
        Mode.sync(),
        Mode.boundedStaleness(1),
        Mode.geo(2));
  }

  @ParameterizedTest
  @MethodSource("modes")
  void theResultIsWhatOneClientMeasuresOnTheServers(Mode mode) {
    TrainOptions options = new TrainOptions(DEEPFM, null, 1, 2, 53, null, null, null);
    TrainResult result = threads(one, 3, mode).train(DATA, options, NONE, SILENT);

    try (Split all = new Split(1, List.of(0), 1 << 20)) {
      all.deal(DATA, options, SILENT);
      ModelSettings settings = Defaults.settings(options, all.summary);
      Model model = DEEPFM.open(ps, result.job(), settings);
      Metrics expected = Metrics.evaluate(model, settings.loss(), all.test.of(0));
      assertThat(result.test().count()).isEqualTo(80);
      assertThat(result.test().auc()).isEqualTo(expected.auc());
      assertThat(result.test().logLoss()).isCloseTo(expected.logLoss(), within(1e-12));
      assertThat(result.examples()).isEqualTo(322);
      assertThat(Metrics.evaluate(model, settings.loss(), all.training.of(0)).auc())
          .isGreaterThan(0.7);
    }
  }

  @ParameterizedTest
  @MethodSource("modes")
  void workersWithNoExamplesFinish(Mode mode) {
    TrainOptions options = new TrainOptions(LR, null, 1, 2, 1, null, null, null);
    TrainResult result = threads(one, 3, mode).train(noisy(6, 1), options, NONE, SILENT);
    assertThat(result.examples()).isEqualTo(4);
    assertThat(result.test().count()).isEqualTo(2);
  }

  @ParameterizedTest
  @MethodSource("modes")
  void aThreadThatFailsEndsTheRunAndIsNamed(Mode mode) {
    assertThatThrownBy(() -> threads(one, 3, mode).train(DATA, TO_BEST_EPOCH, NONE, new Watcher(1)))
        .isInstanceOf(TrainingException.class)
        .hasMessageStartingWith("worker 0 failed: ")
        .hasCauseInstanceOf(Runs.Stopped.class);
  }

  @Test
  void syncGivesTheSameBitsAsThreadsAsRanksAndResumedOnOtherServers() {
    Watcher watcher = new Watcher(Integer.MAX_VALUE);
    TrainResult first = threads(one, 2, Mode.sync()).train(DATA, TO_BEST_EPOCH, NONE, watcher);
    Map<String, String> expected = tables(ps, first);
    assertThat(watcher.notes).anyMatch(note -> note.startsWith("went back"));

    Checkpointing loop = new Checkpointing(directory.toString(), null, directory.toString());
    assertThatThrownBy(
            () -> threads(two, 2, Mode.sync()).train(DATA, TO_BEST_EPOCH, loop, new Watcher(8)))
        .hasCauseInstanceOf(Runs.Stopped.class);
    assertThatThrownBy(() -> threads(one, 3, Mode.sync()).train(DATA, TO_BEST_EPOCH, loop, SILENT))
        .hasMessageContaining("trained with --workers 2, not 3");
    var ranks =
        ranks(
            2,
            own ->
                Trainer.train(own, DATA, TO_BEST_EPOCH, loop, own.rank() == 1 ? watcher : SILENT));

    TrainResult resumed = ranks.get(0).join();
    assertThat(ranks.get(1).join().test().logLoss()).isEqualTo(first.test().logLoss());
    assertThat(watcher.notes).anyMatch(note -> note.matches("resumed .* after epoch 2, .*"));
    assertThat(resumed.job()).isNotEqualTo(first.job());
    assertThat(tables(ps, resumed)).isEqualTo(expected);
  }

  @Test
  void workersSaveWithinALongEpoch() {
    TrainOptions options = new TrainOptions(LR, null, 1, 1, 1, null, null, null);
    Dataset data = noisy(270, 1);
    Checkpointing loop =
        new Checkpointing(directory.toString(), Duration.ZERO, directory.toString());
    WorkerThreads workers = threads(one, 2, Mode.sync());
    assertThatThrownBy(() -> workers.train(data, options, loop, new Watcher(103)))
        .hasCauseInstanceOf(Runs.Stopped.class);

    Watcher watcher = new Watcher(Integer.MAX_VALUE);
    TrainResult resumed = workers.train(data, options, loop, watcher);

    assertThat(watcher.notes).anyMatch(note -> note.contains("100 examples into epoch 1"));
    assertThat(tables(ps, resumed))
        .isEqualTo(tables(ps, workers.train(data, options, NONE, SILENT)));
  }

  @Test
  void aRankThatFailsIsNamedByTheOthers() {
    var ranks =
        ranks(
            2,
            own ->
                Trainer.train(own, DATA, TO_BEST_EPOCH, own.rank() == 1 ? new Watcher(2) : SILENT));
    assertThatThrownBy(ranks.get(0)::join).hasMessageContaining("worker 1 left the job");
    assertThatThrownBy(ranks.get(1)::join).hasCauseInstanceOf(Runs.Stopped.class);
  }

  @Test
  void ranksWithDifferentDataAreRefusedBeforeAnyTableIsMade() {
    int tables = ps.tables().size();
    for (var rank :
        ranks(
            2,
            own ->
                Trainer.train(own, noisy(402, 1 + own.rank()), TrainOptions.of(FM, 1), SILENT))) {
      assertThatThrownBy(rank::join).hasMessageContaining("worker 1 has other data or options");
    }
    assertThat(ps.tables()).hasSize(tables);
  }

  @Test
  void aRankThatWasStartedAgainAloneIsNamed() {
    var ranks =
        ranks(
            2,
            own -> {
              Team team = new Team(own);
              team.meet();
              (own.rank() == 1 ? new Team(own) : team).meet();
              return team;
            });
    ranks.forEach(
        rank -> assertThatThrownBy(rank::join).hasMessageContaining("worker 1 started again"));
  }

  @Test
  void sumsAreExactFarBeyondAFloat() {
    long large = (1L << 50) - 1;
    var ranks =
        ranks(
            3,
            own -> {
              Team team = new Team(own);
              long[] counts = {large - own.rank(), (1 << 24) - 1, own.rank()};
              team.sum(counts, large);
              assertThat(counts).containsExactly(3 * large - 3, 3 * ((1 << 24) - 1), 3);
              assertThat(team.fromLeader(Long.MIN_VALUE + 1 + own.rank()))
                  .isEqualTo(Long.MIN_VALUE + 1);
              return team.sum(-0.1 * (own.rank() + 1));
            });
    ranks.forEach(rank -> assertThat(rank.join()).isEqualTo(-0.1 + -0.1 * 2 + -0.1 * 3));
  }

  private static WorkerThreads threads(LocalCluster cluster, int count, Mode mode) {
    return new WorkerThreads(() -> PsClient.builder(cluster.servers()), count, mode);
  }

  /** Runs each rank as a process would, with nothing shared but the servers. */
  private static <T> List<CompletableFuture<T>> ranks(int count, Function<PsClient, T> work) {
    String job = UUID.randomUUID().toString();
    return IntStream.range(0, count)
        .mapToObj(
            rank ->
                CompletableFuture.supplyAsync(
                    () -> {
                      try (PsClient own =
                          PsClient.builder(one.servers())
                              .job(job)
                              .worker(rank, count)
                              .mode(Mode.sync())
                              .build()) {
                        return work.apply(own);
                      }
                    },
                    task -> new Thread(task).start()))
        .toList();
  }
}
