package io.ps4j.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** The options that bound a table, and those of CTR rows. */
class MemorySpecsTest {
  private static final CtrRule RULE = CtrRule.naive(1);
  private static final Ctr CTR = Ctr.of(RULE, RULE);

  @Test
  void eachOptionMakesAnotherSpecAndShowsInItsText() {
    List<SparseSpec> specs =
        Stream.<UnaryOperator<SparseSpec.Builder>>of(
                spec -> spec,
                spec -> spec.weightType(WeightType.BFLOAT16),
                spec -> spec.admission(Admission.afterSightings(2)),
                spec -> spec.admission(Admission.byProbability(0.5f)),
                spec -> spec.whenFull(WhenFull.EVICT),
                spec -> spec.keepAges(true),
                spec -> spec.expireAfter(Duration.ofDays(1)),
                spec -> spec.ctr(CTR),
                spec -> spec.ctr(CTR.withDecay(1)),
                spec -> spec.ctr(Ctr.of(RULE, RULE.withBounds(-1, 1))))
            .map(option -> option.apply(builder()).build())
            .toList();

    assertThat(specs).doesNotHaveDuplicates();
    assertThat(specs).map(SparseSpec::toString).doesNotHaveDuplicates();
  }

  @Test
  void optionsThatMeanTheSameAreEqual() {
    assertThat(Admission.afterSightings(1)).isEqualTo(Admission.always());
    assertThat(Admission.byProbability(1)).isEqualTo(Admission.always());
    assertThat(builder().whenFull(WhenFull.EVICT).keepAges(true).build())
        .isEqualTo(builder().whenFull(WhenFull.EVICT).build());
  }

  @Test
  void ctrRowsHaveWidthsOfTheirOwn() {
    SparseSpec spec = builder().ctr(Ctr.of(CtrRule.stdAdagrad(1), RULE)).build();

    assertThat(List.of(spec.pullDim(), spec.pushDim(), spec.dimWithState()))
        .containsExactly(11, 12, 16);
    assertThat(builder().ctr(CTR.withStatisticsInPull(false)).build().pullDim()).isEqualTo(9);
  }

  @Test
  void badValuesAreRefusedByName() {
    assertRefused("sightings", () -> Admission.afterSightings(0));
    assertRefused("probability", () -> Admission.byProbability(0));
    assertRefused("probability", () -> Admission.byProbability(Float.NaN));
    assertRefused("expireAfter", () -> builder().expireAfter(Duration.ofNanos(1)));
    assertRefused("expireAfter", () -> builder().expireAfter(Duration.ofSeconds(Long.MAX_VALUE)));
    assertRefused("decay", () -> CTR.withDecay(1.5f));
    assertRefused("embeddingThreshold", () -> CTR.withEmbeddingThreshold(Float.NaN));
    assertRefused("shows", () -> Ctr.of(RULE, RULE, Map.of("shows", 1f)));
    assertRefused("low", () -> RULE.withBounds(1, -1));
    assertRefused("epsilon", () -> RULE.withEpsilon(1));
    assertRefused("beta2", () -> CtrRule.adam(1).withBetas(0.9f, 1));
    assertRefused("sharedAdam", () -> CtrRule.of("lamb", Map.of()));
    assertRefused("optimizer", () -> builder().ctr(CTR).optimizer(Optimizer.sgd(1)).build());
  }

  private static void assertRefused(String word, ThrowingCallable call) {
    assertThatIllegalArgumentException().isThrownBy(call).withMessageContaining(word);
  }

  private static SparseSpec.Builder builder() {
    return SparseSpec.builder("t", 9);
  }
}
