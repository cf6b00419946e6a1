package io.ps4j.client;

import io.ps4j.client.internal.Arguments;
import io.ps4j.client.internal.JobClient;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.DoubleConsumer;

/** How to load. Immutable: each {@code with} method returns a copy. */
public final class LoadOptions {
  private static final LoadOptions DEFAULTS =
      new LoadOptions(List.of(), false, JobClient.DEFAULT_TIMEOUT, any -> {});

  final List<String> tables;
  final boolean follows;
  final Duration timeout;
  final DoubleConsumer progress;

  private LoadOptions(
      List<String> tables, boolean follows, Duration timeout, DoubleConsumer progress) {
    this.tables = tables;
    this.follows = follows;
    this.timeout = timeout;
    this.progress = Objects.requireNonNull(progress, "progress");
  }

  /** Every table of the checkpoint, within 3 hours. */
  public static LoadOptions defaults() {
    return DEFAULTS;
  }

  /** Loads only these tables; none means all. */
  public LoadOptions withTables(String... names) {
    return new LoadOptions(List.of(names), follows, timeout, progress);
  }

  /**
   * For a cluster that serves what another trains, and loads again and again. It applies only the
   * deltas that a table lacks, and does nothing if there is no new checkpoint. Lookups and dense
   * pulls go on meanwhile, and see each row either old or new. They wait only if a table has to be
   * read whole, and the memory budget has no room for it twice.
   */
  public LoadOptions withFollowing(boolean follows) {
    return new LoadOptions(tables, follows, timeout, progress);
  }

  /** Sets how long the load may take. A server that dies is noticed well before. */
  public LoadOptions withTimeout(Duration timeout) {
    return new LoadOptions(tables, follows, Arguments.checkTimeout(timeout), progress);
  }

  /** Reports the share that is done, from 0 to 1, a few times a second on the loading thread. */
  public LoadOptions withProgress(DoubleConsumer progress) {
    return new LoadOptions(tables, follows, timeout, progress);
  }
}
