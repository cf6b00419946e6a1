package io.ps4j.examples.train;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Where a run saves and resumes. The directories are paths on the servers.
 *
 * @param save gets a checkpoint at the start, after each epoch and at the end
 * @param interval saves within an epoch too, whenever this long has passed since the last save
 * @param resume holds the checkpoint to go on from; it may hold none only if it is also {@code
 *     save}
 */
public record Checkpointing(
    @Nullable String save, @Nullable Duration interval, @Nullable String resume) {
  /** Neither saves nor resumes. */
  public static final Checkpointing NONE = new Checkpointing(null, null, null);

  /** Tells whether the run saves or resumes. */
  public boolean isOn() {
    return save != null || resume != null;
  }
}
