package io.ps4j.client;

import java.util.List;

/** What a save has written. Immutable, and implemented only by ps4j. */
public interface SaveResult {
  /** The checkpoint's own directory on the servers, such as {@code /data/day-1/gen-000003}. */
  String checkpoint();

  /** The names of the tables that were saved. */
  List<String> tables();

  /** The rows written from sparse tables. */
  long rows();

  /** The elements written from dense tables. Blocks that were never used are not written. */
  long denseElements();

  /** The size of the servers' files. */
  long bytes();

  /** Whether some table was saved as a delta. */
  boolean isDelta();
}
