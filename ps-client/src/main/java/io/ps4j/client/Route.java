package io.ps4j.client;

/** How a client's pulls and pushes reach one server. Immutable, and implemented only by ps4j. */
public interface Route {
  /** The routes, fastest first. */
  enum Kind {
    /** Direct calls inside this JVM. */
    DIRECT("direct calls"),

    /** Memory that this process shares with the server's, and a Unix socket. */
    SHARED_MEMORY("shared memory"),

    /** Frames over TCP, on the server's usual port. */
    TCP("TCP frames"),

    /** A gRPC stream. */
    GRPC("gRPC");

    private final String words;

    Kind(String words) {
      this.words = words;
    }

    @Override
    public String toString() {
      return words;
    }
  }

  /** Its {@code HOST:PORT} in the cluster. */
  String server();

  /** The route that was taken. */
  Kind kind();

  /** The local interfaces that carry it, separated by commas; empty for a route that uses none. */
  String networkInterface();

  /** Why each faster route was not taken; empty if there is none. */
  String remark();
}
