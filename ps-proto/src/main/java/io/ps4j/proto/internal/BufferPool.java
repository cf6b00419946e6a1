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
    int log = logOf(bytes);
    if (bytes > sizeOf(log)) {
      log++;
    }
    ArrayDeque<byte[]> idle = IDLE.get(log);
    byte[] buffer;
    synchronized (idle) {
      buffer = idle.pollLast();
    }
    return buffer != null ? buffer : new byte[sizeOf(log)];
  }

  /** Takes back a buffer from {@link #take}, which nothing may use afterwards. */
  public static void give(byte[] buffer) {
    int log = logOf(Math.max(buffer.length, MIN_POOLED_BYTES));
    if (buffer.length == sizeOf(log) && log <= logOf(MAX_POOLED_BYTES)) {
      ArrayDeque<byte[]> idle = IDLE.get(log);
      synchronized (idle) {
        if (idle.size()
            < Math.min(MAX_IDLE_BUFFERS_PER_SIZE, MAX_IDLE_BYTES_PER_SIZE / buffer.length)) {
          idle.addLast(buffer);
        }
      }
    }
  }

  /** A chunk is a power of two of floats with its keys and header, so sizes lie a little above. */
  private static int sizeOf(int log) {
    return (1 << log) + (1 << (log - 3)) + (1 << 8);
  }

  private static int logOf(int bytes) {
    return Integer.SIZE - 1 - Integer.numberOfLeadingZeros(bytes);
  }
}
