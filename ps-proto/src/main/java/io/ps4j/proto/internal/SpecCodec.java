package io.ps4j.proto.internal;

import io.ps4j.proto.v1.CtrDefinition;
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
import java.time.Duration;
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
            .setSeed(spec.seed())
            .setBfloat16(spec.weightType() == WeightType.BFLOAT16);
    if (!(spec instanceof SparseSpec sparse)) {
      return definition.setLength(((DenseSpec) spec).length()).build();
    }
    if (sparse.admission().sightings() > 1) {
      definition.setAdmissionSightings(sparse.admission().sightings());
    } else if (sparse.admission().probability() < 1) {
      definition.setAdmissionProbability(sparse.admission().probability());
    }
    sparse.expireAfter().map(Duration::toMillis).ifPresent(definition::setExpireAfterMillis);
    sparse.ctr().map(SpecCodec::encodeCtr).ifPresent(definition::setCtr);
    return definition
        .setDim(sparse.dim())
        .setMixKeys(sparse.mixKeys())
        .setEvict(sparse.whenFull() == WhenFull.EVICT)
        .setKeepAges(sparse.keepAges())
        .build();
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
    WeightType type = definition.getBfloat16() ? WeightType.BFLOAT16 : WeightType.FLOAT32;
    if (definition.hasDim()) {
      var sparse =
          sparse(definition).initializer(initializer).optimizer(optimizer).weightType(type);
      return (definition.hasSeed() ? sparse.seed(definition.getSeed()) : sparse).build();
    }
    if (definition.hasLength() && !hasSparseSettings(definition)) {
      var dense = DenseSpec.builder(definition.getName(), definition.getLength());
      dense.initializer(initializer).optimizer(optimizer).weightType(type);
      return (definition.hasSeed() ? dense.seed(definition.getSeed()) : dense).build();
    }
    throw new IllegalArgumentException(
        "a table needs either dim (sparse) or length (dense); mix_keys, admission, ages and ctr go"
            + " with dim only");
  }

  private static boolean hasSparseSettings(TableDefinition definition) {
    return definition.getMixKeys()
        || definition.hasAdmissionSightings()
        || definition.hasAdmissionProbability()
        || definition.getEvict()
        || definition.hasExpireAfterMillis()
        || definition.getKeepAges()
        || definition.hasCtr();
  }

  private static SparseSpec.Builder sparse(TableDefinition definition) {
    var sparse =
        SparseSpec.builder(definition.getName(), definition.getDim())
            .mixKeys(definition.getMixKeys())
            .whenFull(definition.getEvict() ? WhenFull.EVICT : WhenFull.REFUSE)
            .keepAges(definition.getKeepAges());
    if (definition.hasAdmissionSightings() && definition.hasAdmissionProbability()) {
      throw new IllegalArgumentException("a table admits by sightings or by probability, not both");
    } else if (definition.hasAdmissionSightings()) {
      sparse.admission(Admission.afterSightings(definition.getAdmissionSightings()));
    } else if (definition.hasAdmissionProbability()) {
      sparse.admission(Admission.byProbability(definition.getAdmissionProbability()));
    }
    if (definition.hasExpireAfterMillis()) {
      sparse.expireAfter(Duration.ofMillis(definition.getExpireAfterMillis()));
    }
    return definition.hasCtr() ? sparse.ctr(decodeCtr(definition.getCtr())) : sparse;
  }

  private static CtrDefinition encodeCtr(Ctr ctr) {
    return CtrDefinition.newBuilder()
        .putAllSettings(ctr.settings())
        .setWeightRule(rule(ctr.weightRule().name(), ctr.weightRule().settings()))
        .setEmbeddingRule(rule(ctr.embeddingRule().name(), ctr.embeddingRule().settings()))
        .build();
  }

  private static Ctr decodeCtr(CtrDefinition ctr) {
    return Ctr.of(
        CtrRule.of(ctr.getWeightRule().getName(), ctr.getWeightRule().getSettingsMap()),
        CtrRule.of(ctr.getEmbeddingRule().getName(), ctr.getEmbeddingRule().getSettingsMap()),
        ctr.getSettingsMap());
  }

  private static Rule rule(String name, Map<String, Float> settings) {
    return Rule.newBuilder().setName(name).putAllSettings(settings).build();
  }
}
