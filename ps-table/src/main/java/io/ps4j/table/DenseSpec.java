package io.ps4j.table;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Describes a vector of fixed length, such as the weights of a network. */
public final class DenseSpec implements TableSpec {
  /** The longest vector. The servers' memory is the limit that counts in practice. */
  private static final long MAX_LENGTH = 1L << 40;

  private final String name;
  private final long length;
  private final Initializer initializer;
  private final Optimizer optimizer;
  private final long seed;
  private final WeightType weightType;

  private DenseSpec(Builder builder) {
    name = builder.name;
    length = builder.length;
    initializer = builder.initializer;
    optimizer = builder.optimizer;
    seed = builder.seed;
    weightType = builder.weightType;
  }

  /**
   * Starts a spec with zero initial values and {@link Optimizer#sum()}.
   *
   * @param name 1 to 128 ASCII letters, digits, {@code _}, {@code .} or {@code -}; the last two
   *     cannot come first
   * @param length weights in the vector, from 1 to 2^40
   */
  public static Builder builder(String name, long length) {
    return new Builder(name, length);
  }

  /** Starts a spec that is equal to this one until it is changed. */
  public Builder toBuilder() {
    var builder = new Builder(name, length);
    builder.initializer = initializer;
    builder.optimizer = optimizer;
    builder.seed = seed;
    builder.weightType = weightType;
    return builder;
  }

  @Override
  public String name() {
    return name;
  }

  /** The number of weights in the vector. */
  public long length() {
    return length;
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

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof DenseSpec that
        && name.equals(that.name)
        && length == that.length
        && initializer.equals(that.initializer)
        && optimizer.equals(that.optimizer)
        && seed == that.seed
        && weightType == that.weightType;
  }

  @Override
  public int hashCode() {
    return Objects.hash(name, length, initializer, optimizer, seed, weightType);
  }

  @Override
  public String toString() {
    return "dense "
        + name
        + " [length "
        + length
        + ", "
        + initializer
        + ", "
        + optimizer
        + ", seed "
        + seed
        + (weightType == WeightType.BFLOAT16 ? ", bfloat16]" : "]");
  }

  /** Collects the parts of a {@link DenseSpec}. Not thread-safe. */
  public static final class Builder {
    private final String name;
    private final long length;
    private Initializer initializer = Initializer.zeros();
    private Optimizer optimizer = Optimizer.sum();
    private long seed;
    private WeightType weightType = WeightType.FLOAT32;

    private Builder(String name, long length) {
      this.name = TableNames.check(name);
      if (length < 1 || length > MAX_LENGTH) {
        throw new IllegalArgumentException(
            "table " + name + ": length must be from 1 to " + MAX_LENGTH + ", got " + length);
      }
      this.length = length;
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

    /** Sets how weights are stored. The default is {@link WeightType#FLOAT32}. */
    public Builder weightType(WeightType weightType) {
      this.weightType = Objects.requireNonNull(weightType, "weightType");
      return this;
    }

    /** Returns the spec. */
    public DenseSpec build() {
      return new DenseSpec(this);
    }
  }
}
