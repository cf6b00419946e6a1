package io.ps4j.client;

import java.util.List;
import java.util.Map;

/** What a load has brought in. Immutable, and implemented only by ps4j. */
public interface LoadResult {
  /** The checkpoint's own directory on the servers. Empty if a follower has found none. */
  String checkpoint();

  /** The names of the tables that were loaded. */
  List<String> tables();

  /** The rows that the sparse ones have now. */
  long rows();

  /** The elements of the dense ones. */
  long denseElements();

  /** What was given to {@link SaveOptions#withMetadata}. */
  Map<String, String> metadata();

  /** False if a follower has found nothing new. */
  boolean changed();
}
