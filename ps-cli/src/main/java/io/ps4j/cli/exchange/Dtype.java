package io.ps4j.cli.exchange;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;

/** The safetensors element types that can hold weights or keys. */
enum Dtype {
  F64(8),
  F32(4),
  F16(2),
  BF16(2),
  I64(8),
  U64(8),
  I32(4),
  U32(4),
  I16(2),
  U16(2),
  I8(1),
  U8(1);

  final int bytes;

  Dtype(int bytes) {
    this.bytes = bytes;
  }

  static Optional<Dtype> named(String name) {
    return Arrays.stream(values()).filter(dtype -> dtype.name().equals(name)).findFirst();
  }

  boolean isFloat() {
    return name().contains("F");
  }

  double readFloat(ByteBuffer in) {
    return switch (this) {
      case F64 -> in.getDouble();
      case F32 -> in.getFloat();
      case F16 -> fromHalf(in.getShort());
      case BF16 -> Float.intBitsToFloat(in.getShort() << 16);
      default -> throw new IllegalStateException(this + " holds no floats");
    };
  }

  long readInteger(ByteBuffer in) {
    return switch (this) {
      case I64, U64 -> in.getLong();
      case I32 -> in.getInt();
      case U32 -> Integer.toUnsignedLong(in.getInt());
      case I16 -> in.getShort();
      case U16 -> Short.toUnsignedLong(in.getShort());
      case I8 -> in.get();
      case U8 -> Byte.toUnsignedLong(in.get());
      default -> throw new IllegalStateException(this + " holds no integers");
    };
  }

  /** {@code Float.float16ToFloat} came with Java 20. */
  private static double fromHalf(short bits) {
    int exponent = (bits >> 10) & 0x1f;
    int fraction = bits & 0x3ff;
    double magnitude =
        switch (exponent) {
          case 0 -> fraction * 0x1p-24;
          case 0x1f -> fraction == 0 ? Double.POSITIVE_INFINITY : Double.NaN;
          default -> Math.scalb(1024.0 + fraction, exponent - 25);
        };
    return bits < 0 ? -magnitude : magnitude;
  }
}
