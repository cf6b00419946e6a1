package io.ps4j.table;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Describes an embedding table: a row of floats for any 64-bit key, made when first used. */
public final class SparseSpec implements TableSpec {
  /** The widest row. */
  public static final int MAX_DIM = 1 << 16;

  private final String name;
  private final int dim;
  private final Initializer initializer;
  private final Optimizer optimizer;
  private final long seed;
  private final boolean mixKeys;

  private SparseSpec(Builder builder) {
    name = builder.name;
    dim = builder.dim;
    initializer = builder.initializer;
    optimizer = builder.optimizer;
    seed = builder.seed;
    mixKeys = builder.mixKeys;
  }

  /**
   * Starts a spec with zero initial values and {@link Optimizer#sum()}.
   *
   * @param name 1 to 128 ASCII letters, digits, {@code _}, {@code .} or {@code -}
   * @param dim weights in a row, from 1 to {@link #MAX_DIM}
   */
  public static Builder builder(String name, int dim) {
    return new Builder(name, dim);
  }

  @Override
  public String name() {
    return name;
  }

  /** The number of weights in a row. */
  public int dim() {
    return dim;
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

  /** Whether keys are hashed before they are split among the servers. */
  public boolean mixKeys() {
    return mixKeys;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SparseSpec that
        && name.equals(that.name)
        && dim == that.dim
        && initializer.equals(that.initializer)
        && optimizer.equals(that.optimizer)
        && seed == that.seed
        && mixKeys == that.mixKeys;
  }

  @Override
  public int hashCode() {
    return Objects.hash(name, dim, initializer, optimizer, seed, mixKeys);
  }

  @Override
  public String toString() {
    return "sparse "
        + name
        + " [dim "
        + dim
        + ", "
        + initializer
        + ", "
        + optimizer
        + ", seed "
        + seed
        + (mixKeys ? ", mixed keys]" : "]");
  }

  /** Collects the parts of a {@link SparseSpec}. Not thread-safe. */
  public static final class Builder {
    private final String name;
    private final int dim;
    private Initializer initializer = Initializer.zeros();
    private Optimizer optimizer = Optimizer.sum();
    private long seed;
    private boolean mixKeys;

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

    /** Seeds the initializer. The default is derived from the table's name. */
    public Builder seed(long seed) {
      this.seed = seed;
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

    /** Returns the spec. */
    public SparseSpec build() {
      return new SparseSpec(this);
    }
  }
}
