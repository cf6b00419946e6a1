package io.ps4j.cli.exchange;

import io.ps4j.cli.exchange.PaddleMeta.Slot;
import io.ps4j.table.SparseSpec;
import java.util.List;
import java.util.Optional;

/** Turns the slots of a {@code CommonSparseTable} row into a row of one of our tables. */
final class PaddleSlots {
  /** Paddle hard-codes it. */
  private static final double BETA2 = 0.999;

  /** For a power that was rounded to zero. By now Adam's corrections are 1 in floats. */
  private static final int MANY_STEPS = 20_000;

  private final PaddleMeta meta;
  private final SparseSpec spec;

  /** The weights and, if the state is taken, both moments: each of {@code dim} floats. */
  private final List<Slot> copied;

  private final Optional<Slot> power;
  private final float[] row;

  PaddleSlots(PaddleMeta meta, SparseSpec spec) {
    this.meta = meta;
    this.spec = spec;
    boolean adam = spec.optimizer().name().startsWith("adam") && hasAdam(meta);
    copied =
        adam
            ? List.of(
                meta.weights(),
                meta.slot("Moment1").orElseThrow(),
                meta.slot("Moment2").orElseThrow())
            : List.of(meta.weights());
    power = adam ? meta.slot("Beta2Pow") : Optional.empty();
    row = new float[adam ? spec.dimWithState() : spec.dim()];
  }

  static boolean hasAdam(PaddleMeta meta) {
    int dim = meta.weights().dim();
    return meta.slot("Moment1").filter(slot -> slot.dim() == dim).isPresent()
        && meta.slot("Moment2").filter(slot -> slot.dim() == dim).isPresent()
        && meta.slot("Beta2Pow").isPresent();
  }

  void noteLeftOut(Omissions omissions) {
    for (Slot slot : meta.slots()) {
      if (slot.name().equalsIgnoreCase("LearningRate")) {
        omissions.note("left out each row's LearningRate: the table has one rate for all rows");
      } else if (!copied.contains(slot)
          && !(power.isPresent() && slot.name().matches("(?i)Beta[12]Pow"))) {
        omissions.note(
            "left out %s: it does not fit the table's optimizer, %s"
                .formatted(slot.name(), spec.optimizer().name()));
      }
    }
  }

  /** The result is reused by the next call. */
  float[] convert(float[] values) {
    for (int i = 0; i < copied.size(); i++) {
      System.arraycopy(values, copied.get(i).offset(), row, i * spec.dim(), spec.dim());
    }
    if (power.isPresent()) {
      row[row.length - 1] = stepsFor(values[power.get().offset()]);
    }
    return row;
  }

  /** Our rows count their steps, where Paddle's keep beta to the power of that count. */
  private static float stepsFor(float power) {
    if (power < 0 || power > 1) {
      throw new Cells.BadLine("Beta2Pow must be from 0 to 1, but is " + power);
    }
    return power == 0 ? MANY_STEPS : (float) Math.round(Math.log(power) / Math.log(BETA2));
  }
}
