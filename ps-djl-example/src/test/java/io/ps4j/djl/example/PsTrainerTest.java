package io.ps4j.djl.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.nn.norm.BatchNorm;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.GradientCollector;
import ai.djl.training.ParameterStore;
import ai.djl.training.Trainer;
import ai.djl.training.initializer.ConstantInitializer;
import ai.djl.training.loss.Loss;
import io.ps4j.client.Mode;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.SparseTable;
import io.ps4j.djl.PsEmbedding;
import io.ps4j.djl.PsTrainer;
import io.ps4j.server.LocalCluster;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PsTrainerTest {
  private static final Shape PAIR = new Shape(1, 2);

  @AutoClose private final LocalCluster cluster = LocalCluster.start(2);
  @AutoClose private final PsClient ps = PsClient.connect(cluster.servers());
  @AutoClose private final Model model = Model.newInstance("test");
  private final NDManager manager = model.getNDManager();
  private final SparseTable table =
      ps.sparseTable(SparseSpec.builder("ids", 2).optimizer(Optimizer.sgd(1)).build());

  @Test
  void anEmbeddingKeepsTheIdsShapeAndCreatesRowsOnlyInTraining() {
    long[] known = {Long.MIN_VALUE, (1L << 53) + 1};
    table.set(known, new float[] {1, 2, 3, 4});
    var embedding = new PsEmbedding(table);
    var store = new ParameterStore(manager, false);
    NDList ids = new NDList(manager.create(new long[][] {{known[1], 5}, {known[0], known[1]}}));

    NDArray rows = embedding.forward(store, ids, false).head();
    assertThat(rows.getShape()).isEqualTo(new Shape(2, 2, 2));
    assertThat(rows.toFloatArray()).containsExactly(3, 4, 0, 0, 1, 2, 3, 4);
    assertThat(table.stats().rows()).isEqualTo(2);
    NDList none = new NDList(manager.create(new long[0]));
    assertThat(embedding.forward(store, none, true).head().getShape()).isEqualTo(new Shape(0, 2));

    for (NDList input : new NDList[] {ids, new NDList(manager.create(new int[] {5}))}) {
      try (GradientCollector collector = manager.getEngine().newGradientCollector()) {
        collector.backward(embedding.forward(store, input, true).head().sum());
      }
    }
    embedding.pushGradients();
    embedding.pushGradients();
    assertThat(table.lookup(new long[] {known[0], known[1], 5}))
        .containsExactly(0, 1, 1, 2, -2, -2);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> embedding.forward(store, new NDList(manager.create(1f)), false))
        .withMessageContaining("int64 or int32");
  }

  @Test
  void workersStartFromTheWeightsOfWorker0AlsoTheFrozenOnes() {
    var second = CompletableFuture.supplyAsync(() -> startAs(1), task -> new Thread(task).start());
    assertThat(startAs(0)).containsOnly(10);
    assertThat(second.join()).containsOnly(10);
    assertThat(ps.denseTable("net.frozen").lookup(0, 4)).containsOnly(10);
  }

  @Test
  void aNewTrainerGoesOnFromTheTablesAndAnotherModelIsRefused() {
    model.setBlock(normalised());
    try (Trainer trainer = trainer(model, ps, 1)) {
      assertThatIllegalStateException().isThrownBy(trainer::step);
      trainer.initialize(PAIR);
      learn(trainer, 1, 2, 3, 5);
    }
    try (Model again = Model.newInstance("again");
        Model other = Model.newInstance("other")) {
      again.setBlock(normalised());
      other.setBlock(new SequentialBlock().add(normalised()));
      try (Trainer trainer = trainer(again, ps, 7);
          Trainer misfit = trainer(other, ps, 7)) {
        trainer.initialize(PAIR);
        assertThatThrownBy(() -> misfit.initialize(PAIR))
            .isInstanceOf(PsInvalidCallException.class);
      }
      for (var named : again.getBlock().getParameters()) {
        Parameter trained = model.getBlock().getParameters().get(named.getKey());
        assertThat(named.getValue().getArray()).isEqualTo(trained.getArray());
      }
      assertThat(ps.denseTable("net.statistics").lookup(0, 2)).doesNotContain(0);
    }
  }

  @Test
  void aBatchThatDivergesIsDroppedAndStepsLeaveNoArraysBehind() {
    model.setBlock(Linear.builder().setUnits(1).optBias(false).build());
    try (Trainer trainer = trainer(model, ps, 1)) {
      trainer.initialize(PAIR);
      assertThatIllegalArgumentException().isThrownBy(() -> learn(trainer, Float.NaN, 1));
      learn(trainer, 2, 3);
      assertThat(ps.denseTable("net").lookup(0, 2)).containsExactly(-1, -2);
    }
    model.setBlock(Worker.network(new PsEmbedding(ps.sparseTable(Worker.IDS))));
    try (Trainer trainer = new PsTrainer(model, Worker.config(), ps, "more", Worker.OPTIMIZER)) {
      trainer.initialize(PAIR);
      int arrays = manager.getManagedArrays().size();
      try (NDManager batch = manager.newSubManager();
          GradientCollector collector = trainer.newGradientCollector()) {
        collector.backward(trainer.forward(new NDList(Clicks.test(batch).head())).head().mean());
      }
      trainer.step();
      assertThat(manager.getManagedArrays()).hasSize(arrays);
    }
  }

  @Test
  void aBatchThatDivergesLeavesTheStatisticsSound() {
    model.setBlock(normalised());
    try (Trainer trainer = trainer(model, ps, 1)) {
      trainer.initialize(PAIR);
      assertThatIllegalArgumentException().isThrownBy(() -> learn(trainer, Float.NaN, 1, 2, 3));
      learn(trainer, 1, 2, 3, 5);
      assertThat(ps.denseTable("net.statistics").lookup(0, 2)[0]).isBetween(0.1f, 2f);
    }
  }

  @Test
  void aStepThatTimedOutGoesOnAndPushesOnce() {
    model.setBlock(Linear.builder().setUnits(1).optBias(false).build());
    try (Trainer first = trainer(model, ps, 1)) {
      first.initialize(PAIR);
    }
    var builder = PsClient.builder(cluster.servers()).mode(Mode.sync());
    try (PsClient late = builder.worker(1, 2).build();
        PsClient worker = builder.worker(0, 2).timeout(Duration.ofSeconds(2)).build();
        Trainer trainer = trainer(model, worker, 1)) {
      trainer.initialize(PAIR);
      assertThatThrownBy(() -> learn(trainer, 2, 3)).isInstanceOf(PsTimeoutException.class);
      late.step();
      trainer.step();

      assertThat(worker.round()).isEqualTo(1);
      assertThat(model.getBlock().getParameters().valueAt(0).getArray().toFloatArray())
          .containsExactly(-1, -2);
    }
  }

  @Test
  void onlyTablesThatAreBlankOrHalfFilledGetThisModelsValues() {
    model.setBlock(normalised());
    try (Trainer trainer = trainer(model, ps, 1)) {
      trainer.initialize(PAIR);
      float[] marked = {9, 9, 9, 9, 9, 9, 9};
      ps.denseTable("net").set(marked);
      ps.dropTable("net.statistics");
      trainer.initialize(PAIR);
      assertThat(ps.denseTable("net").lookup(0, 7)).containsOnly(9);
      assertThat(ps.denseTable("net.statistics").lookup(0, 4)).containsExactly(0, 0, 1, 1);

      ps.denseTable("net.statistics").set(new float[] {5, 0, 0, 0});
      ps.denseTable("net.filling").set(new float[] {0, 0, 1});
      trainer.initialize(PAIR);
      assertThat(ps.denseTable("net.statistics").lookup(0, 4)).containsExactly(0, 0, 1, 1);
    }
  }

  @ParameterizedTest
  @CsvSource({"1, 0", "0, 1"})
  void workersAndAReplacementFollowWorker0ThoughOneModelIsAllZeros(float first, float second) {
    var other = CompletableFuture.supplyAsync(() -> startAs(1, second));

    assertThat(startAs(0, first)).containsOnly(first);
    assertThat(other.join()).containsOnly(first);
    assertThat(startAs(1, 7)).containsOnly(first);
  }

  private float[] startAs(int rank) {
    return startAs(rank, 10 + rank);
  }

  /** Returns the weights that it has after initializing. */
  private float[] startAs(int rank, float ownWeight) {
    Block frozen = Linear.builder().setUnits(2).optBias(false).build();
    frozen.freezeParameters(true);
    var builder = PsClient.builder(cluster.servers()).worker(rank, 2).mode(Mode.sync());
    try (PsClient worker = builder.build();
        Model own = Model.newInstance("own")) {
      Block trained = Linear.builder().setUnits(2).optBias(false).build();
      own.setBlock(new SequentialBlock().add(frozen).add(trained));
      try (Trainer trainer = trainer(own, worker, ownWeight)) {
        trainer.initialize(PAIR);
        var parameters = own.getBlock().getParameters();
        return parameters
            .valueAt(0)
            .getArray()
            .concat(parameters.valueAt(1).getArray())
            .toFloatArray();
      }
    }
  }

  private static Block normalised() {
    return new SequentialBlock()
        .add(BatchNorm.builder().build())
        .add(Linear.builder().setUnits(1).build());
  }

  private static Trainer trainer(Model model, PsClient ps, float initialWeight) {
    var config =
        new DefaultTrainingConfig(Loss.l2Loss())
            .optInitializer(new ConstantInitializer(initialWeight), Parameter.Type.WEIGHT);
    return new PsTrainer(model, config, ps, "net", Optimizer.sgd(1));
  }

  private void learn(Trainer trainer, float... inputs) {
    try (GradientCollector collector = trainer.newGradientCollector()) {
      NDArray batch = manager.create(inputs, new Shape(inputs.length / 2, 2));
      collector.backward(trainer.forward(new NDList(batch)).head().sum());
    }
    trainer.step();
  }
}
