package io.ps4j.client;

import io.ps4j.client.internal.ModeSettings;
import org.jspecify.annotations.Nullable;

/**
 * When a worker's pushes reach the servers, and what {@link PsClient#step()} waits for. Immutable:
 * each {@code with} method returns a copy, and throws {@link IllegalArgumentException} for a value
 * out of range or a setting that this mode does not have.
 *
 * <p>A loop of pull, push and step runs unchanged in every mode.
 */
public final class Mode {
  final ModeSettings settings;

  private Mode(ModeSettings settings) {
    this.settings = settings;
  }

  /** Each push goes out at once, unmerged, and a step only flushes. This is the default. */
  public static Mode direct() {
    return new Mode(new ModeSettings.Direct());
  }

  /**
   * A push only stages its gradients. Once every worker that has not left has called {@code step},
   * the servers sum the round's gradients in rank order and take one step, and the calls return.
   * The same workers and batches give the same bits on any number of servers.
   */
  public static Mode sync() {
    return new Mode(new ModeSettings.Sync(false));
  }

  /**
   * Each push goes out at once, and a step returns only when it leaves this worker at most {@code
   * steps} ahead of the slowest. With 0, each step is a barrier.
   */
  public static Mode boundedStaleness(int steps) {
    require(steps >= 0, "staleness must not be negative", steps);
    return new Mode(new ModeSettings.BoundedStaleness(steps));
  }

  /** For sync: divides a round's sum by the number of workers in the round. The default is off. */
  public Mode withMean(boolean mean) {
    as(ModeSettings.Sync.class, "mean");
    return new Mode(new ModeSettings.Sync(mean));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Mode that && settings.equals(that.settings);
  }

  @Override
  public int hashCode() {
    return settings.hashCode();
  }

  @Override
  public String toString() {
    return settings.toString();
  }

  private <T extends ModeSettings> T as(Class<T> kind, String setting) {
    if (!kind.isInstance(settings)) {
      throw new IllegalArgumentException("the mode " + this + " has no setting for " + setting);
    }
    return kind.cast(settings);
  }

  private static void require(boolean holds, String rule, Object given) {
    if (!holds) {
      throw new IllegalArgumentException(rule + ", got " + given);
    }
  }
}
