package io.ps4j.table.internal.checkpoint;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;

/**
 * Direct buffers that hold any block. They are reused from job to job, since only a collection
 * frees one, and a server that makes no garbage could run out of them first. Thread-safe.
 */
final class BlockBuffers {
  private static final int MAX_IDLE = 32;
  private static final Queue<ByteBuffer> IDLE = new ArrayBlockingQueue<>(MAX_IDLE);

  private BlockBuffers() {}

  /** A reader also needs room for the header of the next block. */
  static ByteBuffer take() {
    ByteBuffer idle = IDLE.poll();
    return idle != null
        ? idle.clear()
        : ByteBuffer.allocateDirect(Blocks.MAX_BLOCK_BYTES + Blocks.HEADER_BYTES)
            .order(ByteOrder.LITTLE_ENDIAN);
  }

  static void giveBack(ByteBuffer buffer) {
    IDLE.offer(buffer);
  }
}
