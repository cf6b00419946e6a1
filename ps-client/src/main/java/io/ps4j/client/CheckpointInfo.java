package io.ps4j.client;

import java.util.List;
import java.util.Map;

/** What a checkpoint says of itself. Immutable, and implemented only by ps4j. */
public interface CheckpointInfo {
  /** Its own directory on the servers, such as {@code /data/day-1/gen-000003}. */
  String checkpoint();

  /** The names of its tables. */
  List<String> tables();

  /** What was given to {@link SaveOptions#withMetadata}. */
  Map<String, String> metadata();
}
