package io.ps4j.examples.train;

import static io.ps4j.examples.model.ModelKind.DEEPFM;
import static io.ps4j.examples.model.ModelKind.FM;
import static io.ps4j.examples.model.ModelKind.LR;
import static io.ps4j.examples.model.ModelKind.MF;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ps4j.client.PsClient;
import io.ps4j.client.PsException;
import io.ps4j.examples.data.DataException;
import io.ps4j.examples.data.Dataset;
import io.ps4j.examples.data.Example;
import io.ps4j.examples.model.Batch;
import io.ps4j.examples.model.Model;
import io.ps4j.examples.model.ModelKind;
import io.ps4j.examples.reader.DataFiles;
import io.ps4j.examples.reader.ReadOptions;
import io.ps4j.examples.synthetic.ClickLog;
import io.ps4j.examples.synthetic.StarRatings;
import io.ps4j.server.LocalCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TrainerTest {
  private static LocalCluster cluster;
  private static PsClient ps;

  @TempDir Path directory;

  @BeforeAll
  static void start() {
    cluster = LocalCluster.start(2);
    ps = PsClient.connect(cluster.servers());
  }

  @AfterAll
  static void stop() {
    ps.close();
    cluster.close();
  }

  @Test
  void onlyTheNetworkLearnsAnInteractionOfThree() throws IOException {
    Dataset data =
        table(
            5000,
            random -> {
              int bits = random.nextInt(8);
              return "%d,%d,%d,%d"
                  .formatted(bits & 1, bits & 2, bits & 4, Integer.bitCount(bits) % 2);
            });
    assertThat(train(ps, data, briefly(FM, 1, 12)).test().logLoss()).isGreaterThan(0.6);
    assertThat(train(ps, data, briefly(DEEPFM, 1, 12)).test().logLoss()).isLessThan(0.2);
  }

  @Test
  void matrixFactorizationComesCloseToTheNoise() {
    StarRatings ratings = new StarRatings(3);
    assertThat(train(ratings.dataset(), MF).test().rmse())
        .isBetween(ratings.bestRmse(), 1.2 * ratings.bestRmse());
  }

  @Test
  void aSeedGivesOneResultOnAnyClusterAndRunsStayApart() throws IOException {
    Dataset data = table(1000, TrainerTest::amountsRow);
    TrainResult first = train(ps, data, briefly(DEEPFM, 1, 2));
    float[] network = network(first);
    TrainResult second = train(ps, data, briefly(DEEPFM, 1, 2));

    assertThat(second.job()).isNotEqualTo(first.job());
    assertThat(network(second)).isEqualTo(network).isEqualTo(network(first));
    try (LocalCluster single = LocalCluster.start(1);
        PsClient other = PsClient.connect(single.servers())) {
      assertThat(train(other, data, briefly(DEEPFM, 1, 2)).test().logLoss())
          .isEqualTo(first.test().logLoss());
    }
    assertThat(train(ps, data, briefly(DEEPFM, 2, 2)).test().logLoss())
        .isNotEqualTo(first.test().logLoss());
  }

  @Test
  void onlyANamedJobGoesOnWhereItStopped() throws IOException {
    Dataset data = table(1000, TrainerTest::amountsRow);
    TrainOptions named = new TrainOptions(LR, "mine", 1, 1, null, null, null, null);
    TrainOptions unnamed = briefly(LR, 1, 1);
    double first = train(ps, data, named).test().logLoss();
    List<String> notes = new ArrayList<>();
    Progress listener =
        new Progress() {
          @Override
          public void note(String message) {
            notes.add(message);
          }
        };

    assertThat(Trainer.train(ps, data, named, listener).test().logLoss()).isLessThan(first);
    assertThat(notes).contains("going on with the existing tables mine.lr.*");
    assertThat(train(ps, data, unnamed).test().logLoss()).isEqualTo(first);
  }

  @Test
  void unscaledColumnsAreLearntFromAFewRowsOrMany() throws IOException {
    assertThat(train(table(80, TrainerTest::amountsRow), LR).test().auc()).isGreaterThan(0.9);
    assertThat(train(table(3000, TrainerTest::amountsRow), LR).test().auc()).isGreaterThan(0.99);
  }

  @Test
  void wholeNumbersThatRecurAreLearntAsIdentifiers() throws IOException {
    Dataset data =
        table(
            4000,
            random -> random.ints(1, 0, 200).mapToObj(id -> id + "," + id % 2).toList().get(0));
    assertThat(train(data, LR).test().auc()).isGreaterThan(0.99);
  }

  @Test
  void labelsThatAreNoiseAreNotLearntByHeart() throws IOException {
    Dataset data = table(3000, random -> "u" + random.nextInt(1000) + "," + random.nextInt(2));
    assertThat(train(data, FM).test().logLoss()).isLessThan(Math.log(2) + 0.02);
  }

  @Test
  void aSnapshotRestoresEveryWeight() {
    List<Example> examples = new ArrayList<>();
    new ClickLog(1).dataset().test().forEach(examples::add);
    Summary summary = new Summary();
    examples.forEach(summary::add);
    Model model =
        DEEPFM.open(ps, "snapshot", Defaults.settings(TrainOptions.of(DEEPFM, 1), summary));
    Batch batch = new Batch(examples);
    model.train(batch);
    float[] scores = model.predict(batch);

    // So little memory that the keys fill many blocks, all in the temporary file.
    try (var snapshot = new SnapshotInWorker(model, examples::forEach, 64)) {
      snapshot.take();
      model.train(batch);
      assertThat(model.predict(batch)).isNotEqualTo(scores);
      snapshot.restore();
    }
    assertThat(model.predict(batch)).isEqualTo(scores);
  }

  @Test
  void aBrokenTestFileStopsTheRunBeforeAnyTableIsMade() throws IOException {
    Path training = Files.writeString(directory.resolve("a"), "1 1:1\n0 2:1\n");
    Path test = Files.writeString(directory.resolve("b"), "1 1:1\n0 2:1\n1 3:x\n");
    Dataset data = DataFiles.read(training, test, ReadOptions.DETECT, note -> {});
    int tables = ps.tables().size();
    assertThatThrownBy(() -> train(data, LR))
        .isInstanceOf(DataException.class)
        .hasMessageContaining("line 3");
    assertThat(ps.tables()).hasSize(tables);
  }

  @Test
  void aRateFarTooHighIsNamedAsTheCause() throws IOException {
    Dataset data = table(100, TrainerTest::amountsRow);
    TrainOptions options = new TrainOptions(FM, null, 1, null, null, 1e30f, null, null);
    assertThatThrownBy(() -> train(ps, data, options))
        .isInstanceOf(TrainingException.class)
        .hasMessageContaining("--rate");
  }

  @Test
  void serversLostMidwayGiveTheClientsOwnException() throws IOException {
    Dataset data = table(100, TrainerTest::amountsRow);
    LocalCluster doomed = LocalCluster.start(1);
    Progress stopper =
        new Progress() {
          @Override
          public void advanced(int examples) {
            doomed.close();
          }
        };
    try (doomed;
        PsClient client = PsClient.builder(doomed.servers()).retries(0).build()) {
      assertThatThrownBy(() -> Trainer.train(client, data, TrainOptions.of(DEEPFM, 1), stopper))
          .isInstanceOf(PsException.class);
    }
  }

  /** An amount in the millions and a share below 1, which together decide the label. */
  private static String amountsRow(Random random) {
    double amount = random.nextDouble();
    double share = random.nextDouble();
    return (5e6 * amount) + "," + share + "," + (amount > share ? 1 : 0);
  }

  private Dataset table(int rows, Function<Random, String> row) throws IOException {
    Random random = new Random(1);
    Path file = directory.resolve(rows + ".csv");
    Files.write(file, Stream.generate(() -> row.apply(random)).limit(rows).toList());
    ReadOptions labelLast = new ReadOptions(null, null, null, null, null, "last", null);
    return DataFiles.read(file, null, labelLast, note -> {});
  }

  private static float[] network(TrainResult result) {
    var table = ps.denseTable(DEEPFM.tablePrefix(result.job()) + "network");
    float[] weights = new float[(int) table.length()];
    table.pull(weights);
    return weights;
  }

  private static TrainOptions briefly(ModelKind model, long seed, int epochs) {
    return new TrainOptions(model, null, seed, epochs, null, null, null, null);
  }

  private static TrainResult train(Dataset data, ModelKind model) {
    return train(ps, data, TrainOptions.of(model, 1));
  }

  private static TrainResult train(PsClient client, Dataset data, TrainOptions options) {
    return Trainer.train(client, data, options, Progress.SILENT);
  }
}
