package io.ps4j.proto.internal;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Little-endian views of the raw bytes in which keys, floats and counts travel. */
public final class Payloads {
  private Payloads() {}

  /** Reads without copying. */
  public static ByteBuffer reader(ByteString bytes) {
    return bytes.asReadOnlyByteBuffer().slice().order(ByteOrder.LITTLE_ENDIAN);
  }

  public static ByteBuffer writer(byte[] buffer) {
    return ByteBuffer.wrap(buffer).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Shares the buffer, which must not change while the result is in use. */
  public static ByteString wrap(byte[] buffer, int length) {
    return UnsafeByteOperations.unsafeWrap(buffer, 0, length);
  }

  /** Paddle's count parameter: a binary u32. */
  public static ByteString count(int count) {
    return wrap(writer(new byte[Integer.BYTES]).putInt(count).array(), Integer.BYTES);
  }

  public static ByteString oneFloat(float value) {
    return count(Float.floatToRawIntBits(value));
  }
}
