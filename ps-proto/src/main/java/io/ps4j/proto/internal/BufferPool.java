package io.ps4j.proto.internal;

import java.util.ArrayDeque;
import java.util.List;
import java.util.stream.Stream;

/**
 * Message buffers for the whole JVM, so that steady traffic makes no garbage for each byte. A
 * buffer that is never given back is simply collected. Thread-safe.
 */
public final class BufferPool {
  private static final int MIN_POOLED_BYTES = 1 << 10;
  private static final int MAX_POOLED_BYTES = 4 << 20;
  private static final int MAX_IDLE_BYTES_PER_SIZE = 16 << 20;
  private static final int MAX_IDLE_BUFFERS_PER_SIZE = 256;

  /** By the log of the size. Last in, first out, so that a buffer is likely to be in the cache. */
  private static final List<ArrayDeque<byte[]>> IDLE =
      Stream.generate(ArrayDeque<byte[]>::new).limit(Integer.SIZE).toList();

  private BufferPool() {}

  /** A buffer of at least this size, with any contents. */
  public static byte[] take(int bytes) {
    if (bytes < MIN_POOLED_BYTES || bytes > MAX_POOLED_BYTES) {
      return new byte[bytes];
    }
    int log = Integer.SIZE - Integer.numberOfLeadingZeros(bytes - 1);
    ArrayDeque<byte[]> idle = IDLE.get(log);
    byte[] buffer;
    synchronized (idle) {
      buffer = idle.pollLast();
    }
    return buffer != null ? buffer : new byte[1 << log];
  }

  /** Takes back a buffer from {@link #take}, which nothing may use afterwards. */
  public static void give(byte[] buffer) {
    if (buffer.length >= MIN_POOLED_BYTES && buffer.length <= MAX_POOLED_BYTES) {
      ArrayDeque<byte[]> idle = IDLE.get(Integer.numberOfTrailingZeros(buffer.length));
      synchronized (idle) {
        if (idle.size()
            < Math.min(MAX_IDLE_BUFFERS_PER_SIZE, MAX_IDLE_BYTES_PER_SIZE / buffer.length)) {
          idle.addLast(buffer);
        }
      }
    }
  }
}
