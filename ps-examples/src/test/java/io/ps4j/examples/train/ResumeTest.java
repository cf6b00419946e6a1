package io.ps4j.examples.train;

import static io.ps4j.examples.model.ModelKind.DEEPFM;
import static io.ps4j.examples.model.ModelKind.FM;
import static io.ps4j.examples.model.ModelKind.LR;
import static io.ps4j.examples.train.Runs.noisy;
import static io.ps4j.examples.train.Runs.tables;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ps4j.client.CheckpointInfo;
import io.ps4j.client.PsClient;
import io.ps4j.client.SaveOptions;
import io.ps4j.client.SparseTable;
import io.ps4j.examples.data.Dataset;
import io.ps4j.examples.train.Runs.Stopped;
import io.ps4j.examples.train.Runs.Watcher;
import io.ps4j.server.LocalCluster;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ResumeTest {
  private static final int ROWS = 400;
  private static final int BATCH = 100;
  private static final Dataset DATA = noisy(ROWS, 1);

  private static LocalCluster one;
  private static LocalCluster three;
  private static PsClient ps;
  private static PsClient other;

  @TempDir Path directory;

  @BeforeAll
  static void start() {
    one = LocalCluster.start(1);
    three = LocalCluster.start(3);
    ps = PsClient.connect(one.servers());
    other = PsClient.connect(three.servers());
  }

  @AfterAll
  static void stop() {
    ps.close();
    other.close();
    one.close();
    three.close();
  }

  @Test
  void aRunStoppedAgainAndAgainOnChangingClustersEndsWithTheSameBits() {
    TrainOptions options = new TrainOptions(DEEPFM, null, 1, null, BATCH, null, null, null);
    Watcher undisturbed = new Watcher(Integer.MAX_VALUE);
    TrainResult expected = Trainer.train(ps, DATA, options, undisturbed);
    assertThat(undisturbed.notes).anyMatch(note -> note.startsWith("went back"));

    // An epoch has three batches, so the stops fall at each place in one.
    Checkpointing loop = new Checkpointing(path("loop"), Duration.ZERO, path("x/../loop"));
    List<String> notes = new ArrayList<>();
    TrainResult result = null;
    PsClient client = ps;
    while (result == null) {
      client = client.equals(ps) ? other : ps;
      Watcher watcher = new Watcher(5);
      try {
        result = Trainer.train(client, DATA, options, loop, watcher);
      } catch (Stopped expectedly) {
        assertThat(notes).hasSizeLessThan(500);
      }
      notes.addAll(watcher.notes);
    }

    assertThat(String.join("\n", notes))
        .contains("starting afresh", "100 examples into epoch 2", "after epoch 4", "went back");
    assertThat(result.epochs()).isEqualTo(expected.epochs());
    assertThat(tables(client, result)).isEqualTo(tables(ps, expected));

    // The last checkpoint holds the final model, and resuming it trains no further.
    client = client.equals(ps) ? other : ps;
    String last = inspect("loop").checkpoint();
    TrainResult again = Trainer.train(client, DATA, options, loop, new Watcher(1));
    assertThat(tables(client, again)).isEqualTo(tables(ps, expected));
    assertThat(again.test().logLoss()).isEqualTo(expected.test().logLoss());
    assertThat(again.examples()).isEqualTo(expected.examples());
    assertThat(inspect("loop").checkpoint()).isEqualTo(last);
  }

  @Test
  void moreEpochsGoOnFromASaveAndLeaveOtherTablesAlone() {
    SparseTable bystander = ps.sparseTable(SparseSpec.builder("longer.fm.notes", 1).build());
    bystander.set(new long[] {7}, new float[] {1});
    train(DATA, fixed("longer", 1), new Checkpointing(path("a"), null, null));
    bystander.set(new long[] {7}, new float[] {2});

    TrainResult result = train(DATA, fixed(null, 3), new Checkpointing(path("b"), null, path("a")));

    assertThat(result.job()).isEqualTo("longer");
    assertThat(bystander.lookup(new long[] {7})).containsExactly(2);
    assertThat(inspect("b").tables())
        .containsExactlyInAnyOrder("longer.fm.weights", "longer.fm.factors");
    ps.dropTable(bystander.name());
    assertThat(tables(ps, result))
        .isEqualTo(tables(ps, train(DATA, fixed(null, 3), Checkpointing.NONE)));
  }

  @Test
  void aNamedJobStoppedInItsFirstEpochForgetsTheStepsThatWereNotSaved() {
    Checkpointing loop = new Checkpointing(path("early"), null, path("early"));
    assertThatThrownBy(() -> Trainer.train(ps, DATA, fixed("early", 1), loop, new Watcher(2)))
        .isInstanceOf(Stopped.class);

    assertThat(tables(ps, train(DATA, fixed("early", 1), loop)))
        .isEqualTo(tables(ps, train(DATA, fixed(null, 1), Checkpointing.NONE)));
  }

  @Test
  void anotherRunIsRefusedBeforeAnyTableChanges() {
    Checkpointing save = new Checkpointing(path("saved"), null, null);
    Checkpointing resume = new Checkpointing(null, null, path("saved"));
    train(DATA, fixed("kept", 2), save);
    TrainResult live = train(DATA, fixed("kept", 1), Checkpointing.NONE);
    Map<String, String> before = tables(ps, live);
    List<TableSpec> specs = ps.tables();

    refused(noisy(ROWS, 0.5f), fixed(null, 2), resume, "trained on other data");
    refused(
        DATA,
        new TrainOptions(LR, null, 1, 2, BATCH, null, null, null),
        resume,
        "--model fm, not lr");
    refused(
        DATA, new TrainOptions(FM, null, 2, 2, BATCH, null, null, null), resume, "--seed 1, not 2");
    refused(
        DATA,
        new TrainOptions(FM, null, 1, 2, 50, null, null, null),
        resume,
        "--batch-size 100, not 50");
    refused(DATA, new TrainOptions(FM, null, 1, 2, BATCH, 9f, null, null), resume, "--rate");
    refused(DATA, new TrainOptions(FM, null, 1, 2, BATCH, null, 4, null), resume, "--dim 8, not 4");
    refused(
        DATA,
        new TrainOptions(FM, null, 1, 2, BATCH, null, null, 1f),
        resume,
        "--l2 0.02, not 1.0");
    refused(DATA, TrainOptions.of(FM, 1), resume, "trained with --epochs");
    refused(DATA, fixed(null, 1), resume, "after epoch 2, beyond --epochs 1");
    refused(DATA, fixed("mine", 2), resume, "--job kept, not mine");
    refused(DATA, fixed(null, 2), save, "holds a checkpoint already");
    refused(
        DATA, fixed(null, 2), new Checkpointing(path("a"), null, path("b")), "no checkpoint in");
    ps.save(path("plain"), SaveOptions.defaults().withTables("kept.fm.weights"));
    refused(DATA, fixed(null, 2), new Checkpointing(null, null, path("plain")), "did not save it");

    assertThat(ps.tables()).isEqualTo(specs);
    assertThat(tables(ps, live)).isEqualTo(before);
  }

  @Test
  void theGeneratorDrawsAsTheJdksDoes() {
    Random jdk = new Random(-5);
    var first = new ResumableRandom(ResumableRandom.firstState(-5));
    assertThat(first.nextInt(1000)).isEqualTo(jdk.nextInt(1000));
    assertThat(new ResumableRandom(first.state()).nextLong()).isEqualTo(jdk.nextLong());
  }

  private static void refused(
      Dataset data, TrainOptions options, Checkpointing where, String cause) {
    assertThatThrownBy(() -> train(data, options, where))
        .isInstanceOf(TrainingException.class)
        .hasMessageContaining(cause);
  }

  private static TrainOptions fixed(@Nullable String job, int epochs) {
    return new TrainOptions(FM, job, 1, epochs, BATCH, null, null, null);
  }

  private static TrainResult train(Dataset data, TrainOptions options, Checkpointing where) {
    return Trainer.train(ps, data, options, where, Progress.SILENT);
  }

  private CheckpointInfo inspect(String name) {
    return ps.findCheckpoint(path(name)).orElseThrow();
  }

  private String path(String name) {
    return directory.resolve(name).toString();
  }
}
