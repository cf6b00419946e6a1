package io.ps4j.table.internal.checkpoint;

import io.ps4j.table.internal.Capture;
import io.ps4j.table.internal.RowBlock;
import io.ps4j.table.internal.RowBlock.Plane;
import io.ps4j.table.internal.checkpoint.Manifest.Part;
import io.ps4j.table.internal.checkpoint.Manifest.Section;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Writes one server's part of a checkpoint, a shard at a time. Its sinks, totals and {@link
 * #endSection} run under the lock of that shard, and the rest on the saving thread, outside it.
 */
public final class PartWriter implements AutoCloseable {
  /** Small enough for a block to stay in the cache between its copies. */
  private static final int BLOCK_BYTES = 120 << 10;

  private static final int ROW_BYTES = 2 * Long.BYTES + 1;

  private final PartFile file;
  private final long generationId;
  private final int rank;
  private final List<Section> sections = new ArrayList<>();
  private final RowBlock rows = new RowBlock();
  private int rowsTable;
  private boolean rowsHaveAges;
  private long sectionStart = Blocks.FILE_HEADER_BYTES;
  private long rowsWritten;
  private long elementsWritten;

  PartWriter(Path path, long generationId, int rank, long maxBufferedBytes) {
    this.file = new PartFile(path, maxBufferedBytes);
    this.generationId = generationId;
    this.rank = rank;
    file.room(Blocks.FILE_HEADER_BYTES).put(Blocks.fileHeader(generationId, rank));
  }

  public Capture.Sink sinkFor(int tableId) {
    return new TableSink(tableId);
  }

  /** For a delta of CTR rows, which does not tell a new embedding from a changed one. */
  public void totals(int tableId, int rowCount, int embeddings) {
    block(Blocks.TOTALS, tableId, rowCount, Integer.BYTES, payload -> payload.putInt(embeddings));
  }

  /** Writes what has been gathered, and throws if the disk has failed. */
  public void drain() {
    file.drain();
  }

  /** Call once the shard's captures have ended. */
  public void endSection(int shard) {
    flushRows();
    sections.add(new Section(shard, file.position() - sectionStart));
    sectionStart = file.position();
  }

  /** Returns once the file is on the disk. */
  public Part finish() {
    file.finish();
    return new Part(List.copyOf(sections));
  }

  /** The sparse rows written. */
  public long rows() {
    return rowsWritten;
  }

  public long denseElements() {
    return elementsWritten;
  }

  @Override
  public void close() {
    file.close();
  }

  private void flushRows() {
    int count = rows.count;
    if (count == 0) {
      return;
    }
    int keyBytes = count * Long.BYTES;
    int floatsAt = keyBytes * (rowsHaveAges ? 2 : 1) + Blocks.padded(count);
    block(
        rows.plane == Plane.ROWS ? Blocks.ROWS : Blocks.SIGHTINGS,
        rowsTable,
        count,
        floatsAt + rows.floatCount() * Float.BYTES,
        payload -> {
          payload
              .asLongBuffer()
              .put(rows.keys, 0, count)
              .put(rows.ages, 0, rowsHaveAges ? count : 0);
          payload.putInt(floatsAt - Integer.BYTES, 0); // the padding
          payload.put(floatsAt - Blocks.padded(count), rows.flags, 0, count);
          payload.position(floatsAt).asFloatBuffer().put(rows.floats, 0, rows.floatCount());
        });
    rowsWritten += rows.plane == Plane.ROWS ? count : 0;
    rows.count = 0;
  }

  private void block(int type, int table, int count, int payloadBytes, Consumer<ByteBuffer> fill) {
    int checked = Blocks.HEADER_BYTES + payloadBytes;
    ByteBuffer out = file.room(checked + Integer.BYTES);
    long position = file.position();
    int start = out.position();
    out.putInt(payloadBytes).putInt(type).putInt(table).putInt(count);
    fill.accept(out.slice(out.position(), payloadBytes).order(out.order()));
    out.position(start + checked)
        .putInt(Blocks.checksum(generationId, rank, position, out.slice(start, checked)));
  }

  private final class TableSink implements Capture.Sink {
    private final int table;

    TableSink(int table) {
      this.table = table;
    }

    @Override
    public void expect(int rowCount) {
      if (rowCount > 0) {
        block(Blocks.EXPECT, table, rowCount, 0, payload -> {});
      }
    }

    @Override
    public void sources(Map<String, Long> sequences) {
      sequences.forEach(
          (source, sequence) -> {
            byte[] name = source.getBytes(StandardCharsets.UTF_8);
            byte[] padded = Arrays.copyOf(name, Blocks.padded(name.length));
            block(
                Blocks.SOURCE,
                table,
                name.length,
                Long.BYTES + padded.length,
                payload -> payload.putLong(sequence).put(padded));
          });
    }

    @Override
    public void removed(Plane plane, long[] keys, int count) {
      int type = plane == Plane.ROWS ? Blocks.REMOVED_ROWS : Blocks.REMOVED_SIGHTINGS;
      for (int done = 0; done < count; done += BLOCK_BYTES / Long.BYTES) {
        int from = done;
        int some = Math.min(count - done, BLOCK_BYTES / Long.BYTES);
        block(
            type, table, some, some * Long.BYTES, out -> out.asLongBuffer().put(keys, from, some));
      }
    }

    @Override
    public RowBlock blockWithRoom(Plane plane, boolean hasAges, int count, int floats) {
      int floatsAfter = rows.floatCount() + count * floats;
      if (rowsTable != table
          || rows.plane != plane
          || (rows.count + count - 1) * ROW_BYTES + floatsAfter * Float.BYTES > BLOCK_BYTES) {
        flushRows();
        rowsTable = table;
        rows.plane = plane;
      }
      rowsHaveAges = hasAges;
      rows.reserve(rows.count + count, rows.floatCount() + count * floats);
      return rows;
    }

    @Override
    public void dense(long start, int width, float[] row, int floats) {
      block(
          Blocks.DENSE,
          table,
          width,
          Long.BYTES + floats * Float.BYTES,
          payload -> payload.putLong(start).asFloatBuffer().put(row, 0, floats));
      elementsWritten += width;
    }
  }
}
