package io.ps4j.table.internal.checkpoint;

import io.ps4j.table.DenseSpec;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import io.ps4j.table.internal.DenseStore;
import io.ps4j.table.internal.MemoryBudget;
import io.ps4j.table.internal.RowBlock;
import io.ps4j.table.internal.RowBlock.Plane;
import io.ps4j.table.internal.Sources;
import io.ps4j.table.internal.SparseContents;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** Reads one table's blocks for its {@link TableReader}. Thread-safe. */
final class BlockDecoder {
  private final TableSpec spec;
  private final Manifest manifest;
  private final int shardCount;
  private final TableReader reader;

  /** Empty, and asked only for the shapes of rows. */
  private final @Nullable SparseContents shapes;

  BlockDecoder(TableSpec spec, Manifest manifest, TableReader reader) {
    this.manifest = manifest;
    this.shardCount = manifest.founders().size();
    this.spec = spec;
    this.reader = reader;
    this.shapes =
        spec instanceof SparseSpec sparse
            ? new SparseContents(sparse, MemoryBudget.unbounded())
            : null;
  }

  /** False, with nothing passed on, if the table cannot have such a block. */
  boolean decode(int shard, int type, int count, ByteBuffer payload, RowBlock scratch) {
    if (type == Blocks.SOURCE) {
      return source(shard, count, payload);
    }
    if (shapes == null) {
      return type == Blocks.DENSE && dense((DenseSpec) spec, count, payload, scratch);
    }
    if (type == Blocks.EXPECT) {
      reader.expect(shard, shardCount, count);
      return true;
    }
    if (type == Blocks.TOTALS && payload.remaining() == Integer.BYTES) {
      reader.totals(shard, shardCount, count, payload.getInt());
      return true;
    }
    scratch.plane =
        type == Blocks.ROWS || type == Blocks.REMOVED_ROWS ? Plane.ROWS : Plane.SIGHTINGS;
    if (count < 0 || count > payload.remaining() / Long.BYTES || !shapes.has(scratch.plane)) {
      return false;
    }
    scratch.reserve(count, payload.remaining() / Float.BYTES);
    scratch.count = count;
    payload.asLongBuffer().get(scratch.keys, 0, count);
    payload.position(count * Long.BYTES);
    if (type == Blocks.REMOVED_ROWS || type == Blocks.REMOVED_SIGHTINGS) {
      reader.removed(scratch);
      return true;
    }
    return (type == Blocks.ROWS || type == Blocks.SIGHTINGS) && rows(shapes, payload, scratch);
  }

  private boolean source(int shard, int nameBytes, ByteBuffer payload) {
    if (nameBytes < 0 || payload.remaining() - Long.BYTES != Blocks.padded(nameBytes)) {
      return false;
    }
    long sequence = payload.getLong();
    String source = StandardCharsets.UTF_8.decode(payload.slice(Long.BYTES, nameBytes)).toString();
    try {
      Sources.check(source, sequence);
    } catch (IllegalArgumentException unsound) {
      return false;
    }
    reader.source(manifest, shard, source, sequence);
    return true;
  }

  private boolean rows(SparseContents table, ByteBuffer payload, RowBlock block) {
    int ages = table.hasAges(block.plane) ? block.count : 0;
    int flagsAt = payload.position() + ages * Long.BYTES;
    int floatsAt = flagsAt + Blocks.padded(block.count);
    if (floatsAt > payload.limit()) {
      return false;
    }
    payload.asLongBuffer().get(block.ages, 0, ages);
    payload.get(flagsAt, block.flags, 0, block.count);
    int plain = table.savedFloats(block.plane, false);
    int extended = table.savedFloats(block.plane, true);
    long floats = 0;
    for (int i = 0; i < block.count; i++) {
      floats += (block.flags[i] & RowBlock.EXTENDED) != 0 ? extended : plain;
      block.starts[i + 1] = (int) floats;
    }
    boolean sound = readFloats(payload.position(floatsAt), floats, block);
    if (sound) {
      reader.rows(block);
    }
    return sound;
  }

  private boolean dense(DenseSpec table, int count, ByteBuffer payload, RowBlock scratch) {
    if (count < 1 || count > DenseStore.BLOCK || payload.remaining() < Long.BYTES) {
      return false;
    }
    long first = payload.getLong();
    boolean sound =
        first >= 0
            && first <= table.length() - count
            && readFloats(payload, DenseStore.savedFloats(table, count), scratch);
    if (sound) {
      reader.dense(first, count, scratch.floats);
    }
    return sound;
  }

  private static boolean readFloats(ByteBuffer payload, long count, RowBlock into) {
    if (payload.remaining() != count * Float.BYTES) {
      return false;
    }
    into.reserve(0, (int) count);
    payload.asFloatBuffer().get(into.floats, 0, (int) count);
    return true;
  }
}
