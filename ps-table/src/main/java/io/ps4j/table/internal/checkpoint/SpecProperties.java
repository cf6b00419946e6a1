package io.ps4j.table.internal.checkpoint;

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
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/** A spec as named strings. A later release can add names, which take defaults in older files. */
public final class SpecProperties {
  private final Map<String, String> unread;

  private SpecProperties(Map<String, String> properties) {
    unread = new HashMap<>(properties);
  }

  public static Map<String, String> encode(TableSpec spec) {
    Map<String, String> out = new TreeMap<>();
    out.put("name", spec.name());
    out.put("seed", Long.toString(spec.seed()));
    out.put("weightType", spec.weightType().name());
    put(out, "initializer", spec.initializer().name(), spec.initializer().settings());
    put(out, "optimizer", spec.optimizer().name(), spec.optimizer().settings());
    if (spec instanceof SparseSpec sparse) {
      out.put("dim", Integer.toString(sparse.dim()));
      out.put("mixKeys", Boolean.toString(sparse.mixKeys()));
      out.put("admissionSightings", Integer.toString(sparse.admission().sightings()));
      out.put("admissionProbability", Float.toString(sparse.admission().probability()));
      out.put("whenFull", sparse.whenFull().name());
      out.put("keepAges", Boolean.toString(sparse.keepAges()));
      sparse.expireAfter().ifPresent(life -> out.put("expireAfterMillis", "" + life.toMillis()));
      sparse.ctr().ifPresent(ctr -> putCtr(out, ctr));
    } else {
      out.put("length", Long.toString(((DenseSpec) spec).length()));
    }
    return out;
  }

  /** Throws {@link IllegalArgumentException} for what is missing, wrong or unknown. */
  public static TableSpec decode(Map<String, String> properties) {
    var in = new SpecProperties(properties);
    TableSpec spec = properties.containsKey("dim") ? in.sparse() : in.dense();
    if (!in.unread.isEmpty()) {
      throw new IllegalArgumentException(
          "table %s has the settings %s, which need a later version of ps4j"
              .formatted(spec.name(), in.unread.keySet()));
    }
    return spec;
  }

  private static void putCtr(Map<String, String> out, Ctr ctr) {
    put(out, "ctr", "paddle", ctr.settings());
    put(out, "weightRule", ctr.weightRule().name(), ctr.weightRule().settings());
    put(out, "embeddingRule", ctr.embeddingRule().name(), ctr.embeddingRule().settings());
  }

  private static void put(
      Map<String, String> out, String part, String name, Map<String, Float> settings) {
    out.put(part, name);
    settings.forEach((setting, value) -> out.put(part + "." + setting, value.toString()));
  }

  private DenseSpec dense() {
    return DenseSpec.builder(take("name"), Long.parseLong(take("length")))
        .seed(Long.parseLong(take("seed")))
        .weightType(WeightType.valueOf(take("weightType")))
        .initializer(Initializer.of(take("initializer"), settingsOf("initializer")))
        .optimizer(Optimizer.of(take("optimizer"), settingsOf("optimizer")))
        .build();
  }

  private SparseSpec sparse() {
    int sightings = Integer.parseInt(take("admissionSightings"));
    float probability = Float.parseFloat(take("admissionProbability"));
    var spec =
        SparseSpec.builder(take("name"), Integer.parseInt(take("dim")))
            .seed(Long.parseLong(take("seed")))
            .weightType(WeightType.valueOf(take("weightType")))
            .initializer(Initializer.of(take("initializer"), settingsOf("initializer")))
            .optimizer(Optimizer.of(take("optimizer"), settingsOf("optimizer")))
            .mixKeys(Boolean.parseBoolean(take("mixKeys")))
            .admission(
                sightings == 1
                    ? Admission.byProbability(probability)
                    : Admission.afterSightings(sightings))
            .whenFull(WhenFull.valueOf(take("whenFull")))
            .keepAges(Boolean.parseBoolean(take("keepAges")));
    if (unread.containsKey("expireAfterMillis")) {
      spec.expireAfter(Duration.ofMillis(Long.parseLong(take("expireAfterMillis"))));
    }
    if (unread.remove("ctr", "paddle")) {
      spec.ctr(Ctr.of(rule("weightRule"), rule("embeddingRule"), settingsOf("ctr")));
    }
    return spec.build();
  }

  private CtrRule rule(String part) {
    return CtrRule.of(take(part), settingsOf(part));
  }

  private Map<String, Float> settingsOf(String part) {
    Map<String, Float> settings = new HashMap<>();
    for (String name : unread.keySet().stream().filter(n -> n.startsWith(part + ".")).toList()) {
      settings.put(name.substring(part.length() + 1), Float.valueOf(take(name)));
    }
    return settings;
  }

  private String take(String name) {
    String value = unread.remove(name);
    if (value == null) {
      throw new IllegalArgumentException("a table's " + name + " is missing");
    }
    return value;
  }
}
