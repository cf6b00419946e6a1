package io.ps4j.table.internal.checkpoint;

import io.ps4j.table.TableSpec;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What one save left in its directory, and where the rest of the checkpoint is.
 *
 * @param founders for each shard, the rank that founded it; equal lists route alike
 * @param parts by the rank of the server that wrote them
 */
public record Manifest(
    Generation generation,
    long savedAtMillis,
    Map<String, String> metadata,
    List<Integer> founders,
    List<Table> tables,
    List<Part> parts) {

  /** One save: its number in the directory, and a random id that no other save has. */
  public record Generation(long number, long id) {}

  /**
   * A table of the checkpoint.
   *
   * @param memoryBytes what the servers had charged for it
   * @param forServing whether it has only the CTR rows that scored high enough
   * @param storedIn an earlier generation if this one saved only other tables
   * @param previous what it is a delta to
   */
  public record Table(
      TableSpec spec,
      int id,
      long uid,
      float learningRate,
      long clockMicros,
      long memoryBytes,
      boolean forServing,
      Generation storedIn,
      Optional<Generation> previous) {}

  /** One server's file: a header, then these sections, end to end. */
  public record Part(List<Section> sections) {
    public long bytes() {
      return Blocks.FILE_HEADER_BYTES + sections.stream().mapToLong(Section::bytes).sum();
    }
  }

  /** One shard, as it was at one instant. */
  public record Section(int shard, long bytes) {}

  public Optional<Table> table(String name) {
    return tables.stream().filter(table -> table.spec().name().equals(name)).findAny();
  }
}
