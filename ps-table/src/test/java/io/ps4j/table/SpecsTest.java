package io.ps4j.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SpecsTest {
  @Test
  void toBuilderKeepsEveryPartThatIsNotChanged() {
    SparseSpec.Builder plain =
        SparseSpec.builder("t", 4)
            .initializer(Initializer.constant(1))
            .optimizer(Optimizer.adam(0.1f))
            .seed(7)
            .weightType(WeightType.BFLOAT16)
            .mixKeys(true)
            .admission(Admission.afterSightings(2))
            .whenFull(WhenFull.EVICT)
            .expireAfter(Duration.ofHours(1));
    Ctr rules = Ctr.of(CtrRule.naive(0.1f), CtrRule.adam(0.1f));
    SparseSpec ctr = SparseSpec.builder("c", 4).ctr(rules).keepAges(true).build();
    DenseSpec dense =
        DenseSpec.builder("d", 9)
            .initializer(Initializer.constant(1))
            .optimizer(Optimizer.adam(0.1f))
            .seed(7)
            .weightType(WeightType.BFLOAT16)
            .build();
    SparseSpec sparse = plain.build();

    assertThat(sparse.toBuilder().build()).isEqualTo(sparse);
    assertThat(ctr.toBuilder().build()).isEqualTo(ctr);
    assertThat(dense.toBuilder().build()).isEqualTo(dense);
    assertThat(sparse.toBuilder().seed(8).build()).isEqualTo(plain.seed(8).build());
  }

  @Test
  void defaultsAreZerosAndSum() {
    for (TableSpec spec :
        List.of(SparseSpec.builder("t", 4).build(), DenseSpec.builder("t", 4).build())) {
      assertThat(spec.initializer()).isEqualTo(Initializer.zeros());
      assertThat(spec.optimizer()).isEqualTo(Optimizer.sum());
    }
  }

  @Test
  void everyPartCountsForEqualityAndShowsInTheText() {
    List<TableSpec> specs =
        List.of(
            SparseSpec.builder("t", 4).build(),
            SparseSpec.builder("u", 4).build(),
            SparseSpec.builder("t", 5).build(),
            SparseSpec.builder("t", 4).seed(1).build(),
            SparseSpec.builder("t", 4).mixKeys(true).build(),
            SparseSpec.builder("t", 4).initializer(Initializer.constant(1)).build(),
            SparseSpec.builder("t", 4).optimizer(Optimizer.sgd(1)).build(),
            SparseSpec.builder("t", 4).optimizer(Optimizer.sgd(1).withMomentum(0.5f)).build(),
            DenseSpec.builder("t", 4).build(),
            DenseSpec.builder("u", 4).build(),
            DenseSpec.builder("t", 5).build(),
            DenseSpec.builder("t", 4).seed(1).build(),
            DenseSpec.builder("t", 4).initializer(Initializer.constant(1)).build(),
            DenseSpec.builder("t", 4).optimizer(Optimizer.sgd(1)).build());

    assertThat(specs).doesNotHaveDuplicates();
    assertThat(specs).extracting(Object::toString).doesNotHaveDuplicates();
    assertThat(SparseSpec.builder("t", 4).build())
        .isEqualTo(specs.get(0))
        .hasSameHashCodeAs(specs.get(0));
  }

  @Test
  void tablesOfDifferentNamesStartFromDifferentSeeds() {
    assertThat(SparseSpec.builder("users", 4).build().seed())
        .isNotEqualTo(SparseSpec.builder("items", 4).build().seed());
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "..", ".hidden", "-flag", "a/b", "a b", "line\n", "é"})
  void namesThatCouldHarmAPathOrALogAreRefused(String name) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> SparseSpec.builder(name, 4))
        .withMessageContaining("table name")
        .withMessageNotContaining("\n");
  }

  @Test
  void shapesOutOfRangeAreRefusedWithTheValue() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> SparseSpec.builder("t", 0))
        .withMessage("table t: dim must be from 1 to 65536, got 0");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> SparseSpec.builder("t", SparseSpec.MAX_DIM + 1))
        .withMessageContaining("65537");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> DenseSpec.builder("t", -3))
        .withMessageContaining("got -3");
  }

  @Test
  void optimizersDefaultAsInPyTorchAndTensorFlow() {
    assertThat(Optimizer.adagrad(1).settings())
        .containsAllEntriesOf(Map.of("epsilon", 1e-10f, "initialAccumulator", 0f));
    assertThat(Optimizer.rmsprop(1).settings())
        .containsAllEntriesOf(Map.of("alpha", 0.99f, "epsilon", 1e-8f, "momentum", 0f));
    assertThat(Optimizer.adam(1).settings())
        .containsAllEntriesOf(Map.of("beta1", 0.9f, "beta2", 0.999f, "weightDecay", 0f));
    assertThat(Optimizer.adamW(1).settings()).containsEntry("weightDecay", 0.01f);
    assertThat(Optimizer.ftrl(1).settings()).containsEntry("initialAccumulator", 0.1f);
  }

  @Test
  void aChangedOptimizerIsACopy() {
    Optimizer plain = Optimizer.sgd(0.1f);

    assertThat(plain.withMomentum(0.9f)).isNotEqualTo(plain);
    assertThat(plain.withMomentum(0.9f).withMomentum(-0f)).isEqualTo(plain);
    assertThat(plain).isEqualTo(Optimizer.sgd(0.1f));
  }

  @Test
  void aSettingThatDoesNotApplyIsRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Optimizer.adagrad(1).withMomentum(0.9f))
        .withMessageContainingAll("adagrad", "momentum", "epsilon");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Optimizer.sum().withLearningRate(1))
        .withMessageContaining("sum has no setting");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Optimizer.of("lamb", Map.of()))
        .withMessageContainingAll("lamb", "adamW");
  }

  @ParameterizedTest
  @ValueSource(floats = {-1, Float.NaN, Float.POSITIVE_INFINITY})
  void settingsOutOfRangeAreRefused(float value) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Optimizer.sgd(value))
        .withMessageContainingAll("rate", "got " + value);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Optimizer.adam(1).withBetas(0.9f, value))
        .withMessageContaining("beta2");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Initializer.normal(0, value))
        .withMessageContaining("std=" + value);
  }

  @Test
  void settingsThatWouldDivideByZeroOrOverflowAreRefused() {
    assertThatIllegalArgumentException().isThrownBy(() -> Optimizer.adagrad(1).withEpsilon(0));
    assertThatIllegalArgumentException().isThrownBy(() -> Optimizer.adam(1).withBetas(1, 0.9f));
    assertThatIllegalArgumentException().isThrownBy(() -> Optimizer.ftrl(0));
    assertThatIllegalArgumentException().isThrownBy(() -> Initializer.uniform(1, -1));
    assertThatIllegalArgumentException().isThrownBy(() -> Initializer.normal(0, 1e38f));
  }
}
