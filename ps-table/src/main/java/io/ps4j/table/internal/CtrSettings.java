package io.ps4j.table.internal;

import io.ps4j.table.Ctr;
import java.util.Objects;

/** A {@link Ctr}'s settings as fields. */
final class CtrSettings {
  private final float nonClickCoefficient;
  private final float clickCoefficient;
  final float embeddingThreshold;
  final float baseThreshold;
  final float deltaThreshold;
  final float deltaKeepDays;
  final float decay;
  final float deleteThreshold;
  final float deleteAfterUnseenDays;
  final boolean showScale;
  final boolean zeroInit;

  /** The floats before the weights in a pulled row. */
  final int pulledStatistics;

  CtrSettings(Ctr ctr) {
    nonClickCoefficient = get(ctr, "nonClickCoefficient");
    clickCoefficient = get(ctr, "clickCoefficient");
    embeddingThreshold = get(ctr, "embeddingThreshold");
    baseThreshold = get(ctr, "baseThreshold");
    deltaThreshold = get(ctr, "deltaThreshold");
    deltaKeepDays = get(ctr, "deltaKeepDays");
    decay = get(ctr, "decay");
    deleteThreshold = get(ctr, "deleteThreshold");
    deleteAfterUnseenDays = get(ctr, "deleteAfterUnseenDays");
    showScale = get(ctr, "showScale") != 0;
    zeroInit = get(ctr, "zeroInit") != 0;
    pulledStatistics = get(ctr, "statisticsInPull") != 0 ? 2 : 0;
  }

  float score(float shows, float clicks) {
    return Kernels.finite(
        (float)
            (((double) shows - clicks) * nonClickCoefficient + (double) clicks * clickCoefficient));
  }

  private static float get(Ctr ctr, String setting) {
    return Objects.requireNonNull(ctr.settings().get(setting));
  }
}
