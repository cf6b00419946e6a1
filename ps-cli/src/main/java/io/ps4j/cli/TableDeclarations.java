package io.ps4j.cli;

import io.ps4j.client.internal.config.Setting;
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
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

/** Reads one entry under {@code tables} in a server's file. */
final class TableDeclarations {
  private static final List<String> KEYS =
      List.of(
          "dim",
          "length",
          "initializer",
          "optimizer",
          "seed",
          "weight-type",
          "mix-keys",
          "admission",
          "when-full",
          "expire-after",
          "keep-ages",
          "ctr");

  /** These stand for 0 and 1 among the numbers. */
  private static final Set<String> SWITCHES =
      Set.of("nesterov", "showScale", "zeroInit", "statisticsInPull");

  private static final Family<Initializer> INITIALIZERS =
      new Family<>(
          "initializer",
          List.of(
              Initializer.zeros(),
              Initializer.constant(0),
              Initializer.uniform(0, 1),
              Initializer.normal(0, 1),
              Initializer.truncatedNormal(0, 1)),
          Initializer::name,
          Initializer::settings,
          Initializer::of);
  private static final Family<Optimizer> OPTIMIZERS =
      new Family<>(
          "optimizer",
          List.of(
              Optimizer.sum(),
              Optimizer.sgd(1),
              Optimizer.adagrad(1),
              Optimizer.rmsprop(1),
              Optimizer.adam(1),
              Optimizer.adamW(1),
              Optimizer.ftrl(1)),
          Optimizer::name,
          Optimizer::settings,
          Optimizer::of);
  private static final Family<CtrRule> RULES =
      new Family<>(
          "CTR rule",
          List.of(
              CtrRule.naive(1),
              CtrRule.adagrad(1),
              CtrRule.stdAdagrad(1),
              CtrRule.adam(1),
              CtrRule.sharedAdam(1)),
          CtrRule::name,
          CtrRule::settings,
          CtrRule::of);

  /** Things with a name and numbers. A sample of each tells which numbers it has. */
  private record Family<T>(
      String what,
      List<T> samples,
      Function<T, String> nameOf,
      Function<T, Map<String, Float>> settingsOf,
      BiFunction<String, Map<String, Float>, T> factory) {

    T read(Setting setting) {
      T sample = setting.kind().oneOf(what, samples, nameOf);
      List<String> keys = List.copyOf(settingsOf.apply(sample).keySet());
      return withNumbers(
          setting,
          setting.partsOfKind(keys).values(),
          numbers -> factory.apply(nameOf.apply(sample), numbers));
    }
  }

  private TableDeclarations() {}

  static TableSpec read(Setting table) {
    Map<String, Setting> parts = table.parts(KEYS);
    Setting dim = parts.remove("dim");
    Setting length = parts.remove("length");
    // The name is checked alone, so that its own line gets the blame.
    SparseSpec.Builder unused = table.check(() -> SparseSpec.builder(table.key(), 1));
    if (dim != null && length == null) {
      SparseSpec.Builder spec = dim.check(() -> SparseSpec.builder(table.key(), dim.count()));
      parts.values().forEach(part -> part.check(() -> set(spec, part)));
      return table.check(spec::build);
    }
    if (length != null && dim == null) {
      var spec = length.check(() -> DenseSpec.builder(table.key(), length.longCount()));
      parts.values().forEach(part -> part.check(() -> set(spec, part)));
      return spec.build();
    }
    throw table.fault(
        "table %s needs either dim, if it is sparse, or length, if it is dense"
            .formatted(table.key()));
  }

  private static SparseSpec.Builder set(SparseSpec.Builder spec, Setting part) {
    return switch (part.key()) {
      case "initializer" -> spec.initializer(INITIALIZERS.read(part));
      case "optimizer" -> spec.optimizer(OPTIMIZERS.read(part));
      case "seed" -> spec.seed(part.bits());
      case "weight-type" -> spec.weightType(part.oneOf(WeightType.class));
      case "mix-keys" -> spec.mixKeys(part.bool());
      case "admission" -> spec.admission(admission(part));
      case "when-full" -> spec.whenFull(part.oneOf(WhenFull.class));
      case "expire-after" -> spec.expireAfter(part.duration());
      case "keep-ages" -> spec.keepAges(part.bool());
      case "ctr" -> spec.ctr(ctr(part));
      default -> throw new IllegalStateException(part.key());
    };
  }

  private static DenseSpec.Builder set(DenseSpec.Builder spec, Setting part) {
    return switch (part.key()) {
      case "initializer" -> spec.initializer(INITIALIZERS.read(part));
      case "optimizer" -> spec.optimizer(OPTIMIZERS.read(part));
      case "seed" -> spec.seed(part.bits());
      case "weight-type" -> spec.weightType(part.oneOf(WeightType.class));
      default -> throw part.fault(part.key() + " is for sparse tables, and this one has a length");
    };
  }

  private static Admission admission(Setting setting) {
    if (!setting.isNested() && setting.text().equalsIgnoreCase("always")) {
      return Admission.always();
    }
    Collection<Setting> parts =
        setting.isNested() ? setting.parts(List.of("sightings", "probability")).values() : Set.of();
    if (parts.size() != 1) {
      throw setting.fault("write admission as always, {sightings: 3} or {probability: 0.1}");
    }
    Setting rule = parts.iterator().next();
    return rule.check(
        () ->
            rule.key().equals("sightings")
                ? Admission.afterSightings(rule.count())
                : Admission.byProbability(rule.real()));
  }

  private static Ctr ctr(Setting setting) {
    Set<String> numbers = Ctr.of(CtrRule.naive(1), CtrRule.naive(1)).settings().keySet();
    Map<String, Setting> parts =
        setting.parts(
            Stream.concat(Stream.of("weight-rule", "embedding-rule"), numbers.stream()).toList());
    Setting weight = parts.remove("weight-rule");
    Setting embedding = parts.remove("embedding-rule");
    if (weight == null) {
      throw setting.fault("ctr needs a weight-rule, such as adagrad");
    }
    CtrRule weightRule = RULES.read(weight);
    CtrRule embeddingRule = embedding == null ? weightRule : RULES.read(embedding);
    return withNumbers(setting, parts.values(), given -> Ctr.of(weightRule, embeddingRule, given));
  }

  private static <T> T withNumbers(
      Setting whole, Collection<Setting> parts, Function<Map<String, Float>, T> factory) {
    Map<String, Float> numbers = new HashMap<>();
    for (Setting part : parts) {
      numbers.put(part.key(), SWITCHES.contains(part.key()) ? (part.bool() ? 1 : 0) : part.real());
    }
    try {
      return factory.apply(numbers);
    } catch (IllegalArgumentException wrong) {
      String cause = String.valueOf(wrong.getMessage());
      throw parts.stream()
          .filter(part -> cause.contains(": " + part.key() + " must"))
          .findAny()
          .orElse(whole)
          .fault(cause);
    }
  }
}
