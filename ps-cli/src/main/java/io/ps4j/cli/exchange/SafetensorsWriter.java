package io.ps4j.cli.exchange;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import io.ps4j.table.internal.checkpoint.SpecProperties;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** Writes the tensors {@code keys} and {@code weights}, with the table's spec as metadata. */
final class SafetensorsWriter implements RowWriter {
  /*
   * The number of rows is known only at the end. So the header gets room for any number, and is
   * padded with spaces, as the format allows. One tensor goes straight into the file and the other
   * waits in a scratch file. The larger, the weights, goes first if that keeps the keys aligned.
   */

  private static final int ROOM_FOR_DIGITS = 6 * 19;

  private final TableSpec spec;
  private final boolean sparse;
  private final boolean keysFirst;
  private final FileChannel file;
  private final FileChannel later;
  private final int headerBytes;
  private long rows;

  SafetensorsWriter(PendingFile target, TableSpec spec) throws IOException {
    this.spec = spec;
    sparse = spec instanceof SparseSpec;
    keysFirst = sparse && Shapes.width(spec) % 2 != 0;
    headerBytes = (header().length + ROOM_FOR_DIGITS + Long.BYTES) / Long.BYTES * Long.BYTES;
    file = target.channel().position((long) Long.BYTES + headerBytes);
    later = PendingFile.scratchIn(target.directory());
  }

  @Override
  public void write(long[] keys, float[] values) throws IOException {
    if (sparse) {
      ByteBuffer bytes = Disk.buffer(keys.length * Long.BYTES);
      bytes.asLongBuffer().put(keys);
      Disk.write(keysFirst ? file : later, bytes);
    }
    ByteBuffer bytes = Disk.buffer(values.length * Float.BYTES);
    bytes.asFloatBuffer().put(values);
    Disk.write(keysFirst ? later : file, bytes);
    rows += keys.length;
  }

  @Override
  public void finish() throws IOException {
    for (long done = 0; done < later.size(); ) {
      done += later.transferTo(done, later.size() - done, file);
    }
    ByteBuffer start = Disk.buffer(Long.BYTES + headerBytes).putLong(headerBytes).put(header());
    while (start.hasRemaining()) {
      start.put((byte) ' ');
    }
    Disk.write(file.position(0), start.flip());
  }

  @Override
  public void close() throws IOException {
    later.close();
  }

  private byte[] header() {
    ObjectNode header = JsonNodeFactory.instance.objectNode();
    ObjectNode metadata = header.putObject(Safetensors.METADATA);
    SpecProperties.encode(spec)
        .forEach((name, value) -> metadata.put(Safetensors.SPEC_PREFIX + name, value));
    int width = Shapes.width(spec);
    long keyBytes = rows * Long.BYTES;
    long weightBytes = rows * width * Float.BYTES;
    ArrayNode shape =
        addTensor(header, Safetensors.WEIGHTS, Dtype.F32, keysFirst ? keyBytes : 0, weightBytes);
    if (sparse) {
      shape.add(width);
      // NumPy loads U64 too, but PyTorch only since 2.3, and can do little with it.
      addTensor(header, Safetensors.KEYS, Dtype.I64, keysFirst ? 0 : weightBytes, keyBytes);
    }
    return header.toString().getBytes(UTF_8);
  }

  /** Returns the tensor's shape, which so far holds the number of rows. */
  private ArrayNode addTensor(ObjectNode header, String name, Dtype dtype, long start, long bytes) {
    ObjectNode tensor = header.putObject(name).put("dtype", dtype.name());
    tensor.putArray("data_offsets").add(start).add(start + bytes);
    return tensor.putArray("shape").add(rows);
  }
}
