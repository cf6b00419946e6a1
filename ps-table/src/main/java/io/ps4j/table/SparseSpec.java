package io.ps4j.table;

import io.ps4j.table.internal.RowWidths;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Describes an embedding table: a row of floats for any 64-bit key, made when first used. */
public final class SparseSpec implements TableSpec {
  /** The widest row. */
  public static final int MAX_DIM = 1 << 16;

  private static final Duration LONGEST_EXPIRY = Duration.ofDays(36_500);

  private final String name;
  private final int dim;
  private final Initializer initializer;
  private final Optimizer optimizer;
  private final long seed;
  private final WeightType weightType;
  private final boolean mixKeys;
  private final Admission admission;
  private final WhenFull whenFull;
  private final @Nullable Duration expireAfter;
  private final boolean keepAges;
  private final @Nullable Ctr ctr;
  private final int pullDim;

  private SparseSpec(Builder builder) {
    name = builder.name;
    dim = builder.dim;
    initializer = builder.initializer;
    optimizer = builder.optimizer;
    seed = builder.seed;
    weightType = builder.weightType;
    mixKeys = builder.mixKeys;
    admission = builder.admission;
    whenFull = builder.whenFull;
    expireAfter = builder.expireAfter;
    keepAges = builder.keepAges || whenFull == WhenFull.EVICT || expireAfter != null;
    ctr = builder.ctr;
    pullDim = ctr == null ? dim : RowWidths.ctrPull(ctr, dim);
  }

  /**
   * Starts a spec with zero initial values and {@link Optimizer#sum()}.
   *
   * @param name 1 to 128 ASCII letters, digits, {@code _}, {@code .} or {@code -}; the last two
   *     cannot come first
   * @param dim weights in a row, from 1 to {@link #MAX_DIM}
   */
  public static Builder builder(String name, int dim) {
    return new Builder(name, dim);
  }

  /**
   * Starts a spec that is equal to this one until it is changed. If eviction or expiry has turned
   * {@link #keepAges()} on, it is set there too.
   */
  public Builder toBuilder() {
    var builder = new Builder(name, dim);
    builder.initializer = initializer;
    builder.optimizer = optimizer;
    builder.seed = seed;
    builder.weightType = weightType;
    builder.mixKeys = mixKeys;
    builder.admission = admission;
    builder.whenFull = whenFull;
    builder.expireAfter = expireAfter;
    builder.keepAges = keepAges;
    builder.ctr = ctr;
    return builder;
  }

  @Override
  public String name() {
    return name;
  }

  /** The number of weights in a row. */
  public int dim() {
    return dim;
  }

  /** The floats for each key of a pull or a set: {@link #dim()}, except for {@link Ctr} rows. */
  public int pullDim() {
    return pullDim;
  }

  /** The floats for each key of a push: {@link #dim()}, except for {@link Ctr} rows. */
  public int pushDim() {
    return ctr == null ? dim : RowWidths.ctrPush(dim);
  }

  /** The floats in a row with its optimizer state. {@code docs/tables.md} gives their order. */
  public int dimWithState() {
    return RowWidths.withState(this);
  }

  @Override
  public Initializer initializer() {
    return initializer;
  }

  @Override
  public Optimizer optimizer() {
    return optimizer;
  }

  @Override
  public long seed() {
    return seed;
  }

  @Override
  public WeightType weightType() {
    return weightType;
  }

  /** Whether keys are hashed before they are split among the servers. */
  public boolean mixKeys() {
    return mixKeys;
  }

  /** When a key gets its row. */
  public Admission admission() {
    return admission;
  }

  /** What becomes of a new key at the memory bound. */
  public WhenFull whenFull() {
    return whenFull;
  }

  /** How long a row may go unused before it is removed. */
  public Optional<Duration> expireAfter() {
    return Optional.ofNullable(expireAfter);
  }

  /** Whether rows remember when they were last used, as eviction, expiry and shrinking need. */
  public boolean keepAges() {
    return keepAges;
  }

  /** Present if the table has Paddle's CTR rows. */
  public Optional<Ctr> ctr() {
    return Optional.ofNullable(ctr);
  }

  private List<Object> parts() {
    return List.of(
        name,
        dim,
        initializer,
        optimizer,
        seed,
        weightType,
        mixKeys,
        admission,
        whenFull,
        expireAfter(),
        keepAges,
        ctr());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SparseSpec that && parts().equals(that.parts());
  }

  @Override
  public int hashCode() {
    return parts().hashCode();
  }

  @Override
  public String toString() {
    StringJoiner text = new StringJoiner(", ", "sparse " + name + " [", "]").add("dim " + dim);
    text.add(ctr != null ? ctr.toString() : initializer + ", " + optimizer).add("seed " + seed);
    if (weightType == WeightType.BFLOAT16) {
      text.add("bfloat16");
    }
    if (mixKeys) {
      text.add("mixed keys");
    }
    if (!admission.equals(Admission.always())) {
      text.add(admission.toString());
    }
    if (keepAges) {
      text.add(whenFull == WhenFull.EVICT ? "evicts" : "keeps ages");
    }
    if (expireAfter != null) {
      text.add("expires after " + expireAfter);
    }
    return text.toString();
  }

  /** Collects the parts of a {@link SparseSpec}. Not thread-safe. */
  public static final class Builder {
    private final String name;
    private final int dim;
    private Initializer initializer = Initializer.zeros();
    private Optimizer optimizer = Optimizer.sum();
    private long seed;
    private WeightType weightType = WeightType.FLOAT32;
    private boolean mixKeys;
    private Admission admission = Admission.always();
    private WhenFull whenFull = WhenFull.REFUSE;
    private @Nullable Duration expireAfter;
    private boolean keepAges;
    private @Nullable Ctr ctr;

    private Builder(String name, int dim) {
      this.name = TableNames.check(name);
      if (dim < 1 || dim > MAX_DIM) {
        throw new IllegalArgumentException(
            "table " + name + ": dim must be from 1 to " + MAX_DIM + ", got " + dim);
      }
      this.dim = dim;
      this.seed = TableNames.defaultSeed(name);
    }

    /** Sets the first values of the weights. The default is {@link Initializer#zeros()}. */
    public Builder initializer(Initializer initializer) {
      this.initializer = Objects.requireNonNull(initializer, "initializer");
      return this;
    }

    /** Sets what a push does. The default is {@link Optimizer#sum()}. */
    public Builder optimizer(Optimizer optimizer) {
      this.optimizer = Objects.requireNonNull(optimizer, "optimizer");
      return this;
    }

    /** Seeds every random choice. The default is derived from the table's name. */
    public Builder seed(long seed) {
      this.seed = seed;
      return this;
    }

    /** Sets how weights are stored. The default is {@link WeightType#FLOAT32}. */
    public Builder weightType(WeightType weightType) {
      this.weightType = Objects.requireNonNull(weightType, "weightType");
      return this;
    }

    /**
     * Hashes keys before they are split among the servers. Turn this on if ids share a stride, such
     * as multiples of 1,000, which a plain modulo sends to few servers. The default is off.
     */
    public Builder mixKeys(boolean mixKeys) {
      this.mixKeys = mixKeys;
      return this;
    }

    /** Keeps rare keys out of the table. The default is {@link Admission#always()}. */
    public Builder admission(Admission admission) {
      this.admission = Objects.requireNonNull(admission, "admission");
      return this;
    }

    /** Sets what happens at the memory bound. The default is {@link WhenFull#REFUSE}. */
    public Builder whenFull(WhenFull whenFull) {
      this.whenFull = Objects.requireNonNull(whenFull, "whenFull");
      return this;
    }

    /**
     * Removes a row that has not been pulled, pushed or set for this long, in whole milliseconds
     * and at most 100 years. Time spent in a checkpoint does not count. By default rows stay.
     */
    public Builder expireAfter(Duration unused) {
      if (unused.compareTo(Duration.ofMillis(1)) < 0 || unused.compareTo(LONGEST_EXPIRY) > 0) {
        throw new IllegalArgumentException(
            "table " + name + ": expireAfter must be from 1 ms to 100 years, got " + unused);
      }
      this.expireAfter = Duration.ofMillis(unused.toMillis());
      return this;
    }

    /**
     * Keeps each row's age, at 8 bytes a row, so that the table can be shrunk. Eviction and expiry
     * turn this on by themselves. The default is off.
     */
    public Builder keepAges(boolean keepAges) {
      this.keepAges = keepAges;
      return this;
    }

    /** Gives the table Paddle's CTR rows, which bring their own initial values and update rules. */
    public Builder ctr(Ctr ctr) {
      this.ctr = Objects.requireNonNull(ctr, "ctr");
      return this;
    }

    /**
     * Returns the spec.
     *
     * @throws IllegalArgumentException if CTR rows are combined with what they replace
     */
    public SparseSpec build() {
      if (ctr != null
          && !(initializer.equals(Initializer.zeros())
              && optimizer.equals(Optimizer.sum())
              && admission.equals(Admission.always())
              && weightType == WeightType.FLOAT32)) {
        throw new IllegalArgumentException(
            "table "
                + name
                + ": CTR rows have rules and thresholds of their own, so leave out initializer,"
                + " optimizer, admission and weightType");
      }
      return new SparseSpec(this);
    }
  }
}
