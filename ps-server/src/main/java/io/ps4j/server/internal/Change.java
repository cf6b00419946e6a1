package io.ps4j.server.internal;

import io.ps4j.proto.internal.Buffer;
import io.ps4j.proto.internal.BufferPool;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/**
 * One numbered step of a shard's history, on its way along the chain. It holds the shard's notes,
 * or a piece of them if they are long.
 */
record Change(
    long version, int flags, Buffer buffer, int offset, int length, List<Commit> waiting) {
  /**
   * Must rise with any change to the layout of notes, or to the bits that an optimizer gives, since
   * a copy that misread them would still acknowledge.
   */
  static final int FORMAT = 2;

  /** Only learners apply it. */
  static final int FOR_LEARNERS = 1;

  /** A learner starts here, empty. */
  static final int RESET = 2;

  /** The next piece continues these notes. */
  static final int MORE = 4;

  /** It continues the notes of the last piece. */
  static final int REST = 8;

  /** It is committed once the copies have it, whatever the learners have. */
  static final int LENIENT = 16;

  static final int MAX_BYTES = 2 << 20;

  /** On the wire: the shard, the term, the version, the flags and the length. */
  static final int HEAD_BYTES = 2 * Integer.BYTES + 2 * Long.BYTES + 1;

  /** One as it arrives. Its bytes are valid until the request's handler returns. */
  record Arrival(int shard, long term, long version, int flags, ByteBuffer bytes) {
    static Arrival readFrom(ByteBuffer in) {
      if (in.remaining() < HEAD_BYTES) {
        throw Refusal.invalid(
            "a change's head needs %d bytes, got %d".formatted(HEAD_BYTES, in.remaining()));
      }
      int shard = in.getInt();
      long term = in.getLong();
      long version = in.getLong();
      int flags = in.get();
      int length = Notes.countIn(in, 1);
      ByteBuffer bytes = in.slice(in.position(), length).order(ByteOrder.LITTLE_ENDIAN);
      in.position(in.position() + length);
      return new Arrival(shard, term, version, flags, bytes);
    }

    boolean has(int flag) {
      return (flags & flag) != 0;
    }

    Change toKeep() {
      int length = bytes.limit();
      Buffer copy = BufferPool.HEAP.take(length);
      copy.bytes().put(0, bytes, 0, length);
      return new Change(version, flags, copy, 0, length, new ArrayList<>());
    }
  }

  boolean waitsForLearners() {
    return (flags & (FOR_LEARNERS | LENIENT)) == FOR_LEARNERS;
  }

  void writeTo(ByteBuffer out, int shard, long term) {
    out.putInt(shard).putLong(term).putLong(version).put((byte) flags).putInt(length);
    out.put(buffer.bytes().slice(offset, length));
  }
}
