package io.ps4j.cli.bench;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Everything that a run reports. */
record Results(
    Machine machine,
    Servers servers,
    Settings settings,
    List<Comparison> comparisons,
    @Nullable Footprint footprint,
    @Nullable CheckpointFigures checkpoint) {

  /** The servers that were measured. Their flags are known only if this run started them. */
  record Servers(boolean startedHere, int count, String kernels, List<String> flags) {}
}
