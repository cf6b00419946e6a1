package io.ps4j.client;

import io.ps4j.client.internal.Cluster;
import io.ps4j.client.internal.PageReader;
import io.ps4j.client.internal.TableRef;
import java.util.Iterator;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * The rows of a sparse table, a page at a time and in no useful order. Immutable: each {@code with}
 * method returns a copy, and each iterator starts anew.
 *
 * <p>A scan changes nothing, and training goes on beside it. A row that exists from its start to
 * its end comes exactly once, as it is at that moment; any other comes at most once. An iterator
 * blocks for each page and fails as any call does, and may then be asked again.
 */
public final class Scan implements Iterable<RowPage> {
  private final Cluster cluster;
  private final TableRef table;
  private final int pageRows;
  private final boolean withState;
  private final int partition;
  private final int partitions;

  Scan(Cluster cluster, TableRef table) {
    this(cluster, table, 1 << 14, false, 0, 1);
  }

  private Scan(
      Cluster cluster,
      TableRef table,
      int pageRows,
      boolean withState,
      int partition,
      int partitions) {
    this.cluster = cluster;
    this.table = table;
    this.pageRows = pageRows;
    this.withState = withState;
    this.partition = partition;
    this.partitions = partitions;
  }

  /** Sets the most rows in a page. The default is 16,384, and no page exceeds 4 MiB. */
  public Scan withPageRows(int rows) {
    if (rows < 1) {
      throw table.misuse("a page needs at least 1 row, got " + rows);
    }
    return new Scan(cluster, table, rows, withState, partition, partitions);
  }

  /** Gives each row with its optimizer state, as {@link SparseTable#setWithState} takes it. */
  public Scan withState() {
    return new Scan(cluster, table, pageRows, true, partition, partitions);
  }

  /**
   * Gives only one of {@code count} parts, made of whole shards, for readers that share the work.
   */
  public Scan withPartition(int index, int count) {
    if (index < 0 || index >= count) {
      throw table.misuse("a partition is from 0 to count - 1, got " + index + " of " + count);
    }
    return new Scan(cluster, table, pageRows, withState, index, count);
  }

  @Override
  public Iterator<RowPage> iterator() {
    return new PageReader(cluster, table, partition, partitions, pageRows, withState);
  }

  /** As {@link #forEach}, on another thread. Returns the number of rows. */
  public CompletableFuture<Long> forEachAsync(Consumer<RowPage> action) {
    return cluster
        .calls()
        .startReadingSteps(
            () -> {
              long rows = 0;
              for (RowPage page : this) {
                action.accept(page);
                rows += page.keys().length;
              }
              return rows;
            });
  }
}
