package io.ps4j.proto.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.ps4j.proto.v1.Rule;
import io.ps4j.proto.v1.TableDefinition;
import io.ps4j.table.Admission;
import io.ps4j.table.Ctr;
import io.ps4j.table.CtrRule;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import io.ps4j.table.WeightType;
import io.ps4j.table.WhenFull;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class SpecCodecTest {
  @Test
  void specsSurviveTheWire() throws IOException {
    for (TableSpec spec :
        List.of(
            SparseSpec.builder("a", 3)
                .initializer(Initializer.uniform(-0f, 1))
                .optimizer(Optimizer.sgd(0.1f).withMomentum(0.9f).withNesterov(true))
                .seed(0)
                .mixKeys(true)
                .build(),
            SparseSpec.builder("c", 3)
                .weightType(WeightType.BFLOAT16)
                .admission(Admission.afterSightings(3))
                .whenFull(WhenFull.EVICT)
                .build(),
            SparseSpec.builder("d", 3)
                .admission(Admission.byProbability(0.1f))
                .expireAfter(Duration.ofDays(36_500))
                .build(),
            SparseSpec.builder("e", 3)
                .keepAges(true)
                .ctr(
                    Ctr.of(CtrRule.adagrad(1).withInitialG2Sum(0), CtrRule.sharedAdam(2))
                        .withStatisticsInPull(false)
                        .withDeletion(0, 7))
                .build(),
            DenseSpec.builder("b", 1L << 33)
                .weightType(WeightType.BFLOAT16)
                .initializer(Initializer.constant(-0f))
                .optimizer(Optimizer.ftrl(1).withInitialAccumulator(0))
                .seed(-1)
                .build())) {
      byte[] bytes = SpecCodec.encode(spec).toByteArray();
      assertThat(SpecCodec.decode(TableDefinition.parseFrom(bytes))).isEqualTo(spec);
    }
  }

  @Test
  void whatAStubLeavesOutTakesTheBuildersDefaults() {
    var adam = Rule.newBuilder().setName("adam").putSettings("rate", 0.5f);
    var definition = TableDefinition.newBuilder().setName("t").setDim(2).setOptimizer(adam);

    assertThat(SpecCodec.decode(definition.build()))
        .isEqualTo(SparseSpec.builder("t", 2).optimizer(Optimizer.adam(0.5f)).build());
  }

  @Test
  void optionsThatDoNotGoTogetherAreRefused() {
    var table = TableDefinition.newBuilder().setName("t").setAdmissionSightings(2);

    assertThatIllegalArgumentException()
        .isThrownBy(() -> SpecCodec.decode(table.setLength(5).build()))
        .withMessageContaining("with dim only");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> SpecCodec.decode(table.setDim(5).setAdmissionProbability(0.5f).build()))
        .withMessageContaining("not both");
  }

  @Test
  void aDefinitionWithoutAShapeIsRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> SpecCodec.decode(TableDefinition.newBuilder().setName("t").build()))
        .withMessageContainingAll("dim", "length");
  }
}
