package io.ps4j.server.internal;

import io.ps4j.client.internal.security.Grant;
import io.ps4j.proto.internal.Buffer;
import io.ps4j.proto.v1.HelloRequest;
import io.ps4j.proto.v1.PushIdentity;
import org.jspecify.annotations.Nullable;

/** What the server remembers about one stream or unary call. One thread uses it at a time. */
final class Caller {
  /** The best memory for the body of the reply to the current request. */
  final Buffer.Source replies;

  final Line line;

  /** gRPC sets it from its metadata, and a hello on the other routes. Unused if unguarded. */
  @Nullable Grant grant;

  /** A single call can send nothing after a hello, so a session would only wait out its lease. */
  boolean isSingleCall;

  private final Sessions sessions;
  private Sessions.@Nullable Session session;

  Caller(Sessions sessions, Buffer.Source replies, Line line) {
    this.line = line;
    this.replies = replies;
    this.sessions = sessions;
  }

  void greet(HelloRequest hello) {
    if (session != null) {
      throw Refusal.invalid("this stream has already said hello");
    }
    session = isSingleCall ? null : sessions.join(hello);
    line.belongTo(hello.getIncarnation());
  }

  void check(PushIdentity identity) {
    session().check(identity);
  }

  /** False if what the client sent from this sequence on may have been lost with a session. */
  boolean isKnownSince(long sequence) {
    return session().knowsSince(sequence);
  }

  long incarnation() {
    return session().incarnation;
  }

  /** The carrier calls this when the stream has ended, however it did. */
  void hangUp(boolean saidGoodbye) {
    if (session != null) {
      sessions.leave(session, saidGoodbye);
      session = null;
    }
  }

  private Sessions.Session session() {
    if (session == null) {
      throw Refusal.invalid("this request needs a stream that began with PS_HELLO");
    }
    return session;
  }
}
