package io.ps4j.client.internal.security;

import io.grpc.Metadata;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** How a token travels in gRPC's metadata and in HTTP. */
final class Bearer {
  static final String SCHEME = "Bearer";

  static final Metadata.Key<String> AUTHORIZATION =
      Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);

  /** In the trailers of a refusal that a token could lift. */
  static final Metadata.Key<String> CHALLENGE =
      Metadata.Key.of("www-authenticate", Metadata.ASCII_STRING_MARSHALLER);

  private Bearer() {}

  /** Empty if the header has none. */
  static String tokenIn(@Nullable String header) {
    String start = SCHEME + " ";
    return header != null && header.regionMatches(true, 0, start, 0, start.length())
        ? header.substring(start.length()).strip()
        : "";
  }

  /** gRPC logs whole frames at that level, and has no setting to leave a header out. */
  static void warnIfLogged(String frameLogger) {
    if (LoggerFactory.getLogger(frameLogger).isDebugEnabled()) {
      LoggerFactory.getLogger(Bearer.class)
          .warn("{} is at DEBUG, where gRPC logs tokens; set io.grpc.netty to INFO", frameLogger);
    }
  }
}
