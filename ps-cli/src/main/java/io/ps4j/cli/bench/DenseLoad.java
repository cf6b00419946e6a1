package io.ps4j.cli.bench;

import io.ps4j.cli.bench.Workload.Call;
import io.ps4j.client.DenseTable;
import io.ps4j.client.PsClient;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.Optimizer;
import java.util.Arrays;

/** The timed calls on a dense table, which are all pulls or all pushes. */
final class DenseLoad implements Target.Checked {
  /** Weights are multiples of this, so SGD is exact in floats for 16 million pushes. */
  private static final float RATE = 0x1p-10f;

  private final DenseTable table;
  private final float[] weights;
  private final float[] gradients;
  private long pushes;

  DenseLoad(DenseTable table) {
    this.table = table;
    weights = new float[(int) table.length()];
    gradients = new float[weights.length];
    for (int i = 0; i < weights.length; i++) {
      gradients[i] = i % 2 == 0 ? 1 : -1;
      weights[i] = expected(i);
    }
    table.set(weights);
    Arrays.fill(weights, Float.NaN); // fails the check unless a pull fills it
  }

  static DenseTable createTable(PsClient ps, String name, int bytes) {
    return ps.denseTable(
        DenseSpec.builder(name, bytes / Float.BYTES).optimizer(Optimizer.sgd(RATE)).build());
  }

  @Override
  public void start(int slot, Call call) {
    if (call == Call.PULL) {
      table.pull(weights);
    } else {
      table.push(gradients);
      pushes++;
    }
  }

  @Override
  public void check() {
    if (pushes > 0) {
      table.pull(weights);
    }
    for (int i = 0; i < weights.length; i++) {
      if (weights[i] != expected(i)) {
        throw new WrongResultException(
            "after %d pushes, element %d should be %s, got %s"
                .formatted(pushes, i, expected(i), weights[i]));
      }
    }
  }

  /** The period is a prime, so that a misplaced chunk shows. */
  private float expected(int i) {
    return (i % 1021 - pushes * (long) gradients[i]) * RATE;
  }
}
