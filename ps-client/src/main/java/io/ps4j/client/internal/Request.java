package io.ps4j.client.internal;

import io.ps4j.proto.internal.BufferPool;
import io.ps4j.proto.internal.Wire;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import java.util.function.Consumer;

/** One message of a call to one server, and what to do with its reply. */
final class Request {
  private static final byte[] NO_BUFFER = new byte[0];

  final PsRequestMessage.Builder message;
  private byte[] buffer = NO_BUFFER;
  private Consumer<PsResponseMessage> reader = reply -> {};
  private boolean waitsForStart = true;
  private boolean counted;

  Request(PsRequestMessage.Builder message) {
    this.message = message;
  }

  static PsRequestMessage.Builder message(PsCmdID command) {
    return PsRequestMessage.newBuilder().setCmdId(command.getNumber()).setTableId(Wire.NO_TABLE);
  }

  /** Takes over the pooled buffer that the message points into. */
  Request owning(byte[] pooled) {
    buffer = pooled;
    return this;
  }

  /** The reader runs on a connection's thread, and may not keep the reply's bytes. */
  Request onReply(Consumer<PsResponseMessage> replyReader) {
    reader = replyReader;
    return this;
  }

  /** Takes a server that was never reached for dead, and not for one that is still starting. */
  Request notWaitingForStart() {
    waitsForStart = false;
    return this;
  }

  /** Gives a read an identity, for what it counts on the side. */
  Request countedOnce() {
    counted = true;
    return this;
  }

  boolean isCounted() {
    return counted;
  }

  boolean waitsForStart() {
    return waitsForStart;
  }

  void read(PsResponseMessage reply) {
    reader.accept(reply);
  }

  /** Only for when no connection can still be reading the message. */
  void recycle() {
    BufferPool.give(buffer);
  }
}
