package io.ps4j.server.internal;

import io.ps4j.proto.v1.ErrorKind;
import java.util.concurrent.atomic.AtomicInteger;

/** Holds back every change, so that a last checkpoint has all that was acknowledged. */
final class Seal {
  private final AtomicInteger holders = new AtomicInteger();

  void hold() {
    holders.incrementAndGet();
  }

  void release() {
    holders.decrementAndGet();
  }

  boolean isHeld() {
    return holders.get() > 0;
  }

  void check() {
    if (isHeld()) {
      throw new Refusal(ErrorKind.BUSY, "a server is stopping, and the tables are being saved");
    }
  }
}
