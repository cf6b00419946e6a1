package io.ps4j.table.internal;

import io.ps4j.table.DenseSpec;
import java.nio.FloatBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One shard's piece of a dense table. Offsets count from the start of the piece, and a range covers
 * whole blocks.
 */
public final class DenseStore extends Store {
  /*
   * The piece is cut into blocks, each laid out like a sparse row, with its own step count. A block
   * is made when it is first used, so creating or clearing a table of any size is instant.
   */

  /** The elements in a block. The last block of a piece may be shorter. */
  public static final int BLOCK = 4096;

  private final long start;
  private final long length;
  private final float[] @Nullable [] blocks;
  private long bytes;

  /** Holds {@code length} elements, the first of which has index {@code start} in the table. */
  public DenseStore(DenseSpec spec, long start, long length) {
    super(spec);
    this.start = start;
    this.length = length;
    this.blocks = new float[Math.toIntExact((length + BLOCK - 1) / BLOCK)][];
  }

  /** The memory that {@code length} elements take once all are in use. */
  public static long bytesFor(DenseSpec spec, long length) {
    int blockFloats = new Updater(spec.optimizer(), Kernels.best()).rowFloats(BLOCK);
    return (long) Math.ceil((double) length / BLOCK * blockFloats * Float.BYTES);
  }

  /** Appends {@code count} weights to {@code into}. */
  public void pull(long offset, int count, FloatBuffer into) {
    for (int done = 0; done < count; done += BLOCK) {
      into.put(blockAt(offset + done), 0, widthAt(offset + done));
    }
  }

  /** Takes one step with {@code count} gradients. */
  public void push(long offset, int count, float[] gradients, int at) {
    materialize(offset, count);
    for (int done = 0; done < count; done += BLOCK) {
      updater.step(blockAt(offset + done), 0, widthAt(offset + done), gradients, at + done);
    }
  }

  /** Overwrites {@code count} weights, and keeps optimizer state. */
  public void set(long offset, int count, float[] values, int at) {
    materialize(offset, count);
    for (int done = 0; done < count; done += BLOCK) {
      System.arraycopy(values, at + done, blockAt(offset + done), 0, widthAt(offset + done));
    }
  }

  @Override
  public void clear() {
    Arrays.fill(blocks, null);
    bytes = 0;
  }

  @Override
  public long rows() {
    return length;
  }

  @Override
  public long bytes() {
    return bytes;
  }

  /** Done before any change, so that running out of memory changes no weight. */
  private void materialize(long offset, int count) {
    for (int done = 0; done < count; done += BLOCK) {
      blockAt(offset + done);
    }
  }

  private float[] blockAt(long offset) {
    int number = (int) (offset / BLOCK);
    float[] block = blocks[number];
    if (block == null) {
      int width = widthAt(offset);
      block = new float[updater.rowFloats(width)];
      initialValues.fill(0, start + offset, block, 0, width);
      updater.resetState(block, 0, width);
      blocks[number] = block;
      bytes += (long) block.length * Float.BYTES;
    }
    return block;
  }

  private int widthAt(long offset) {
    return (int) Math.min(BLOCK, length - offset);
  }
}
