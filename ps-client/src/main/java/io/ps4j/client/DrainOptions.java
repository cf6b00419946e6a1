package io.ps4j.client;

import io.ps4j.client.internal.Arguments;
import io.ps4j.client.internal.JobClient;
import java.time.Duration;
import java.util.Objects;
import java.util.function.DoubleConsumer;

/** How to drain a server. Immutable: each {@code with} method returns a copy. */
public final class DrainOptions {
  private static final DrainOptions DEFAULTS =
      new DrainOptions(false, JobClient.DEFAULT_TIMEOUT, any -> {});

  final boolean force;
  final Duration timeout;
  final DoubleConsumer progress;

  private DrainOptions(boolean force, Duration timeout, DoubleConsumer progress) {
    this.force = force;
    this.timeout = timeout;
    this.progress = Objects.requireNonNull(progress, "progress");
  }

  /** Without force, within 3 hours. */
  public static DrainOptions defaults() {
    return DEFAULTS;
  }

  /**
   * Gives up a server that is down, although it has the only copy of some shards. One that still
   * answers is drained as without force, so its later pause loses nothing.
   */
  public DrainOptions withForce(boolean force) {
    return new DrainOptions(force, timeout, progress);
  }

  /** Sets how long to wait for the server to leave. The drain itself goes on after that. */
  public DrainOptions withTimeout(Duration timeout) {
    return new DrainOptions(force, Arguments.checkTimeout(timeout), progress);
  }

  /** Reports the share that has moved, from 0 to 1, a few times a second on the waiting thread. */
  public DrainOptions withProgress(DoubleConsumer progress) {
    return new DrainOptions(force, timeout, progress);
  }
}
