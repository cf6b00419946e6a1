package io.ps4j.cli.exchange;

import io.ps4j.table.Ctr;
import io.ps4j.table.CtrRule;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import io.ps4j.table.WeightType;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What a file cannot tell about a new table. Each option replaces that part of a spec. */
final class TableOptions {
  @Option(names = "--dense", description = "Make a dense table of all the values, in order.")
  private boolean dense;

  @Option(
      names = "--optimizer",
      paramLabel = "NAME:SETTINGS",
      converter = NamedSettings.ToOptimizer.class,
      description = "Such as adagrad:rate=0.05. Default: the file's, or sum.")
  private @Nullable Optimizer optimizer;

  @Option(
      names = "--initializer",
      paramLabel = "NAME:SETTINGS",
      converter = NamedSettings.ToInitializer.class,
      description = "For new keys, such as normal:mean=0,std=0.01. Default: the file's, or zeros.")
  private @Nullable Initializer initializer;

  @Option(names = "--seed", paramLabel = "N", description = "The seed of the initializer.")
  private @Nullable Long seed;

  @Option(names = "--bfloat16", description = "Store the weights as bfloat16.")
  private boolean bfloat16;

  @Option(names = "--mix-keys", description = "Hash keys before they are split among servers.")
  private boolean mixKeys;

  @Option(
      names = "--dim",
      paramLabel = "N",
      description = "Weights in a row. For Paddle's part files, 1 + embedx_dim.")
  private @Nullable Integer dim;

  @Option(
      names = "--ctr-rule",
      paramLabel = "NAME[:SETTINGS]",
      converter = NamedSettings.ToCtrRule.class,
      description = "Make CTR rows with this rule: naive, adagrad, stdAdagrad, adam or sharedAdam.")
  private @Nullable CtrRule weightRule;

  @Option(
      names = "--embedding-rule",
      paramLabel = "NAME[:SETTINGS]",
      converter = NamedSettings.ToCtrRule.class,
      description = "The rule of a CTR row's embedding. Default: --ctr-rule.")
  private @Nullable CtrRule embeddingRule;

  @Option(
      names = "--ctr",
      paramLabel = "SETTING=NUMBER",
      split = ",",
      description = "Settings of CTR rows, such as embeddingThreshold=0,decay=1.")
  private Map<String, Float> ctrSettings = new HashMap<>();

  boolean dense() {
    return dense;
  }

  boolean namesOptimizer() {
    return optimizer != null;
  }

  TableSpec denseTable(String name, long length) {
    return applyTo(DenseSpec.builder(name, length).build(), name);
  }

  /** A table whose pulls have {@code width} floats a row. */
  TableSpec sparseTable(String name, long width) {
    long weights = width - Shapes.statistics(sparse(SparseSpec.builder(name, 1).build(), name));
    if (weights < 1 || weights > SparseSpec.MAX_DIM) {
      throw new IllegalArgumentException(
          "a row has 1 to %d weights, not %d".formatted(SparseSpec.MAX_DIM, weights));
    }
    return applyTo(SparseSpec.builder(name, (int) weights).build(), name);
  }

  /** Empty unless the options say all that Paddle's part files leave unsaid. */
  Optional<TableSpec> ctrTable(String name) {
    return dim == null || weightRule == null
        ? Optional.empty()
        : Optional.of(applyTo(SparseSpec.builder(name, dim).build(), name));
  }

  /** The spec under this name, with the options in place of its own parts. */
  TableSpec applyTo(TableSpec base, String name) {
    if (base instanceof SparseSpec sparse) {
      require(!dense, "--dense", base);
      require(dim == null || dim == sparse.dim(), "--dim " + dim, base);
      return sparse(sparse, name);
    }
    require(dim == null, "--dim", base);
    require(!mixKeys, "--mix-keys", base);
    require(!namesCtr(), "a CTR option", base);
    return DenseSpec.builder(name, ((DenseSpec) base).length())
        .optimizer(Objects.requireNonNullElse(optimizer, base.optimizer()))
        .initializer(Objects.requireNonNullElse(initializer, base.initializer()))
        .seed(Objects.requireNonNullElse(seed, base.seed()))
        .weightType(bfloat16 ? WeightType.BFLOAT16 : base.weightType())
        .build();
  }

  private SparseSpec sparse(SparseSpec base, String name) {
    SparseSpec.Builder spec =
        SparseSpec.builder(name, base.dim())
            .optimizer(Objects.requireNonNullElse(optimizer, base.optimizer()))
            .initializer(Objects.requireNonNullElse(initializer, base.initializer()))
            .seed(Objects.requireNonNullElse(seed, base.seed()))
            .weightType(bfloat16 ? WeightType.BFLOAT16 : base.weightType())
            .mixKeys(mixKeys || base.mixKeys())
            .admission(base.admission())
            .whenFull(base.whenFull())
            .keepAges(base.keepAges());
    base.expireAfter().ifPresent(spec::expireAfter);
    Optional<Ctr> ctr =
        base.ctr().or(() -> Optional.ofNullable(weightRule).map(rule -> Ctr.of(rule, rule)));
    if (ctr.isEmpty() && namesCtr()) {
      throw new IllegalArgumentException("--ctr and --embedding-rule need --ctr-rule");
    }
    ctr.map(this::changed).ifPresent(spec::ctr);
    return spec.build();
  }

  private Ctr changed(Ctr base) {
    Map<String, Float> settings = new HashMap<>(base.settings());
    settings.putAll(ctrSettings);
    return Ctr.of(
        Objects.requireNonNullElse(weightRule, base.weightRule()),
        embeddingRule != null
            ? embeddingRule
            : Objects.requireNonNullElse(weightRule, base.embeddingRule()),
        settings);
  }

  private boolean namesCtr() {
    return weightRule != null || embeddingRule != null || !ctrSettings.isEmpty();
  }

  private static void require(boolean fits, String option, TableSpec base) {
    if (!fits) {
      throw new IllegalArgumentException(option + " does not fit " + base);
    }
  }
}
