package io.ps4j.client;

import io.ps4j.table.TableSpec;
import java.util.List;

/** A table's size when its servers were asked. Immutable, and implemented only by ps4j. */
public interface TableStats {
  /** The table's {@code table_id} on the wire. */
  int id();

  /** The spec that the table was created with. */
  TableSpec spec();

  /** Rows of a sparse table, or elements of a dense one, on all servers. */
  default long rows() {
    return rowsByServer().stream().mapToLong(Long::longValue).sum();
  }

  /** The same for each server, by rank. */
  List<Long> rowsByServer();

  /** The CTR rows that have their embedding: the second count of Paddle's table statistics. */
  long embeddings();

  /** The keys that have been seen, but not often enough to be admitted. */
  long awaitingAdmission();

  /** The memory that weights, optimizer state and index take on all servers. */
  long bytes();

  /** The learning rate now in force. */
  float learningRate();
}
