package io.ps4j.proto.internal;

import org.jspecify.annotations.Nullable;

/**
 * A message whose byte fields may point into a pooled buffer. Its one owner closes it once, after
 * the last use of the message.
 */
public final class Frame<T> implements AutoCloseable {
  private static final byte[] NO_BUFFER = new byte[0];

  private final @Nullable T message;
  private final String flaw;
  private final byte[] buffer;

  private Frame(@Nullable T message, String flaw, byte[] buffer) {
    this.message = message;
    this.flaw = flaw;
    this.buffer = buffer;
  }

  public static <T> Frame<T> of(T message) {
    return of(message, NO_BUFFER);
  }

  /** Takes over a buffer from {@link BufferPool}. */
  public static <T> Frame<T> of(T message, byte[] buffer) {
    return new Frame<>(message, "", buffer);
  }

  static <T> Frame<T> malformed(String flaw) {
    return new Frame<>(null, flaw, NO_BUFFER);
  }

  /** Throws {@link IllegalArgumentException} if the bytes that arrived were no message. */
  public T message() {
    if (message == null) {
      throw new IllegalArgumentException("the message cannot be read: " + flaw);
    }
    return message;
  }

  @Override
  public void close() {
    BufferPool.give(buffer);
  }
}
