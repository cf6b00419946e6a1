package io.ps4j.server.internal;

import io.ps4j.proto.v1.HelloRequest;
import io.ps4j.proto.v1.PushIdentity;
import org.jspecify.annotations.Nullable;

/** What the server remembers about one stream or unary call. One thread uses it at a time. */
final class Caller {
  private final Sessions sessions;
  private Sessions.@Nullable Session session;

  Caller(Sessions sessions) {
    this.sessions = sessions;
  }

  void greet(HelloRequest hello) {
    if (session != null) {
      throw Refusal.invalid("this stream has already said hello");
    }
    session = sessions.join(hello);
  }

  void check(PushIdentity identity) {
    if (session == null) {
      throw Refusal.invalid("a request with an identity needs a stream that began with PS_HELLO");
    }
    session.check(identity);
  }

  /** The carrier calls this when the stream has ended, however it did. */
  void hangUp(boolean saidGoodbye) {
    if (session != null) {
      sessions.leave(session, saidGoodbye);
      session = null;
    }
  }
}
