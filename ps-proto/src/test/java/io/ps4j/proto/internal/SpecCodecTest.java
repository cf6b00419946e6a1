package io.ps4j.proto.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.ps4j.proto.v1.Rule;
import io.ps4j.proto.v1.TableDefinition;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import java.io.IOException;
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
            DenseSpec.builder("b", 1L << 33)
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
  void aDefinitionWithoutAShapeIsRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> SpecCodec.decode(TableDefinition.newBuilder().setName("t").build()))
        .withMessageContainingAll("dim", "length");
  }
}
