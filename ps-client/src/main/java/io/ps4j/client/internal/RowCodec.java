package io.ps4j.client.internal;

import com.google.protobuf.ByteString;
import io.ps4j.proto.internal.Payloads;
import io.ps4j.proto.v1.RowChunk;
import java.nio.FloatBuffer;

/** How the rows of a dispatch or a combine travel. The one place that knows the encodings. */
final class RowCodec {
  private RowCodec() {}

  static long rowBytes(RowChunk.Encoding encoding, int dim) {
    return switch (encoding) {
      case FLOAT32 -> (long) dim * Float.BYTES;
      case UNRECOGNIZED -> throw new IllegalArgumentException("the rows' encoding is unknown here");
    };
  }

  /** Gathers the chunk's rows. The i-th of all is row {@code picks[i]} of the values. */
  static ByteString encode(RowChunk chunk, float[] values, int[] picks) {
    int dim = chunk.getDim();
    byte[] bytes = new byte[Math.toIntExact(chunk.getCount() * rowBytes(chunk.getEncoding(), dim))];
    FloatBuffer out = Payloads.writer(bytes).asFloatBuffer();
    for (int i = 0; i < chunk.getCount(); i++) {
      out.put(values, picks[chunk.getFirst() + i] * dim, dim);
    }
    return Payloads.wrap(bytes, bytes.length);
  }

  static void decode(RowChunk chunk, ByteString bytes, float[] into, int at) {
    int floats = chunk.getCount() * chunk.getDim();
    Payloads.floats(bytes, floats).get(into, at, floats);
  }
}
