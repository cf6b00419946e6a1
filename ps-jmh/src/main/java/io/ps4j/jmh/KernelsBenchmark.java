package io.ps4j.jmh;

import io.ps4j.table.Optimizer;
import io.ps4j.table.internal.Kernels;
import io.ps4j.table.internal.Updater;
import java.util.Map;
import java.util.SplittableRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** One optimizer step on a row that is in the cache. */
@OperationsPerInvocation(KernelsBenchmark.ROWS)
@SuppressWarnings("NullAway.Init")
public class KernelsBenchmark extends PerItem {
  static final int ROWS = 64;
  private static final float RATE = 0.01f;

  /** After an array's header, this puts the first row on a cache line, as in a table's pages. */
  private static final int LEAD_FLOATS = 12;

  @Param({
    "sum",
    "sgd",
    "sgdMomentum",
    "adagrad",
    "rmsprop",
    "rmspropMomentum",
    "adam",
    "adamW",
    "ftrl"
  })
  String optimizer;

  @Param({"1", "16", "128"})
  int dim;

  @Param({"plain", "vector"})
  String kernels;

  /** Opposites, used by turns, so that weights stay in their usual range. */
  private final float[][] gradients = new float[2][];

  private Updater updater;
  private float[] rows;
  private int rowFloats;
  private int turn;

  @Setup
  public void prepare() {
    updater = new Updater(chosenOptimizer(), chosenKernels());
    rowFloats = updater.rowFloats(dim);
    rows = new float[LEAD_FLOATS + ROWS * rowFloats];
    for (int row = 0; row < ROWS; row++) {
      updater.resetState(rows, LEAD_FLOATS + row * rowFloats, dim);
    }
    var random = new SplittableRandom(1);
    gradients[0] = new float[ROWS * dim];
    gradients[1] = new float[ROWS * dim];
    for (int i = 0; i < ROWS * dim; i++) {
      gradients[0][i] = (float) random.nextGaussian();
      gradients[1][i] = -gradients[0][i];
    }
  }

  @Benchmark
  public float[] step() {
    turn ^= 1;
    for (int row = 0; row < ROWS; row++) {
      updater.step(rows, LEAD_FLOATS + row * rowFloats, dim, gradients[turn], row * dim);
    }
    return rows;
  }

  private Optimizer chosenOptimizer() {
    return switch (optimizer) {
      case "sum" -> Optimizer.sum();
      case "sgdMomentum" -> Optimizer.sgd(RATE).withMomentum(0.9f);
      case "rmspropMomentum" -> Optimizer.rmsprop(RATE).withMomentum(0.9f);
      default -> Optimizer.of(optimizer, Map.of("rate", RATE));
    };
  }

  private Kernels chosenKernels() {
    return switch (kernels) {
      case "plain" -> Kernels.plain();
      case "vector" ->
          Kernels.vector()
              .orElseThrow(() -> new IllegalStateException("this JVM has no vector kernels"));
      default -> throw new IllegalArgumentException("no kernels are named " + kernels);
    };
  }
}
