package io.ps4j.proto.internal;

import io.ps4j.proto.v1.Rule;
import io.ps4j.proto.v1.TableDefinition;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import java.util.Map;

/** Converts between specs and their messages. */
public final class SpecCodec {
  private SpecCodec() {}

  public static TableDefinition encode(TableSpec spec) {
    var definition =
        TableDefinition.newBuilder()
            .setName(spec.name())
            .setInitializer(rule(spec.initializer().name(), spec.initializer().settings()))
            .setOptimizer(rule(spec.optimizer().name(), spec.optimizer().settings()))
            .setSeed(spec.seed());
    if (spec instanceof SparseSpec sparse) {
      return definition.setDim(sparse.dim()).setMixKeys(sparse.mixKeys()).build();
    }
    return definition.setLength(((DenseSpec) spec).length()).build();
  }

  /** Throws {@link IllegalArgumentException} for a definition that the builders would refuse. */
  public static TableSpec decode(TableDefinition definition) {
    Rule start = definition.getInitializer();
    Rule update = definition.getOptimizer();
    Initializer initializer =
        definition.hasInitializer()
            ? Initializer.of(start.getName(), start.getSettingsMap())
            : Initializer.zeros();
    Optimizer optimizer =
        definition.hasOptimizer()
            ? Optimizer.of(update.getName(), update.getSettingsMap())
            : Optimizer.sum();
    if (definition.hasDim()) {
      var sparse = SparseSpec.builder(definition.getName(), definition.getDim());
      sparse.initializer(initializer).optimizer(optimizer).mixKeys(definition.getMixKeys());
      return (definition.hasSeed() ? sparse.seed(definition.getSeed()) : sparse).build();
    }
    if (definition.hasLength() && !definition.getMixKeys()) {
      var dense = DenseSpec.builder(definition.getName(), definition.getLength());
      dense.initializer(initializer).optimizer(optimizer);
      return (definition.hasSeed() ? dense.seed(definition.getSeed()) : dense).build();
    }
    throw new IllegalArgumentException(
        "a table needs either dim (sparse) or length (dense), and mix_keys goes with dim only");
  }

  private static Rule rule(String name, Map<String, Float> settings) {
    return Rule.newBuilder().setName(name).putAllSettings(settings).build();
  }
}
