package io.ps4j.client;

import io.ps4j.client.internal.Arguments;
import io.ps4j.client.internal.JobClient;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.DoubleConsumer;

/** How to save. Immutable: each {@code with} method returns a copy. */
public final class SaveOptions {
  private static final SaveOptions DEFAULTS =
      new SaveOptions(SaveMode.FULL, List.of(), Map.of(), 1, JobClient.DEFAULT_TIMEOUT, any -> {});

  final SaveMode mode;
  final List<String> tables;
  final Map<String, String> metadata;
  final int keep;
  final Duration timeout;
  final DoubleConsumer progress;

  private SaveOptions(
      SaveMode mode,
      List<String> tables,
      Map<String, String> metadata,
      int keep,
      Duration timeout,
      DoubleConsumer progress) {
    this.mode = Objects.requireNonNull(mode, "mode");
    this.tables = tables;
    this.metadata = metadata;
    this.keep = keep;
    this.timeout = timeout;
    this.progress = Objects.requireNonNull(progress, "progress");
  }

  /** Every table in full, in place of the directory's earlier checkpoints, within 3 hours. */
  public static SaveOptions defaults() {
    return DEFAULTS;
  }

  /** Chooses the rows. */
  public SaveOptions withMode(SaveMode mode) {
    return new SaveOptions(mode, tables, metadata, keep, timeout, progress);
  }

  /**
   * Saves only these tables; none means all. The checkpoint keeps the other tables and the metadata
   * of the one before it.
   */
  public SaveOptions withTables(String... names) {
    return new SaveOptions(mode, List.of(names), metadata, keep, timeout, progress);
  }

  /** Stores up to 1 MiB of the caller's own text, such as the position in the data. */
  public SaveOptions withMetadata(Map<String, String> metadata) {
    return new SaveOptions(
        mode, tables, Arguments.checkMetadata(metadata), keep, timeout, progress);
  }

  /**
   * Sets how many checkpoints stay in the directory, this one included, with what they build on.
   */
  public SaveOptions withKeep(int checkpoints) {
    if (checkpoints < 1) {
      throw new IllegalArgumentException("at least 1 checkpoint must be kept, got " + checkpoints);
    }
    return new SaveOptions(mode, tables, metadata, checkpoints, timeout, progress);
  }

  /** Sets how long the save may take. A server that dies is noticed well before. */
  public SaveOptions withTimeout(Duration timeout) {
    return new SaveOptions(mode, tables, metadata, keep, Arguments.checkTimeout(timeout), progress);
  }

  /** Reports the share that is done, from 0 to 1, a few times a second on the saving thread. */
  public SaveOptions withProgress(DoubleConsumer progress) {
    return new SaveOptions(mode, tables, metadata, keep, timeout, progress);
  }
}
