package io.ps4j.client.internal.security;

import io.netty.handler.ssl.SslContext;
import io.ps4j.client.Security.Role;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/** Decides who the callers of a server or a worker are, as its files have it now. Thread-safe. */
public final class Guard {
  /** Lets everyone do everything. */
  public static final Guard OPEN = new Guard(new SecuritySettings(), Map.of());

  private static final String NEEDS_CERTIFICATE =
      "TLS needs a certificate to listen with: pass --tls-cert and --tls-key (in Java,"
          + " Security.withCertificate)";

  private final @Nullable Reloading<TlsContexts.Listening> tls;
  private final boolean mutual;
  private final @Nullable Reloading<AcceptedTokens> tokens;

  private Guard(SecuritySettings settings, Map<Role, TokenSource> accepted) {
    mutual = settings.isMutual();
    if (mutual && settings.authorities == null) {
      throw new IllegalArgumentException(
          "mutual TLS needs the authorities of its callers' certificates: pass --tls-ca (in Java,"
              + " Security.withAuthorities)");
    }
    tls = settings.usesTls() ? TlsContexts.forListening(settings) : null;
    tokens = accepted.isEmpty() ? null : AcceptedTokens.from(accepted);
    if (tokens != null) {
      Bearer.warnIfLogged("io.grpc.netty.NettyServerHandler");
    }
  }

  /** Throws an {@link IllegalArgumentException} for settings or files that cannot be used. */
  public static Guard ofServer(SecuritySettings settings) {
    if (settings.usesTls() && settings.identity == null) {
      throw new IllegalArgumentException(NEEDS_CERTIFICATE);
    }
    if (!settings.accepted.isEmpty() && !settings.accepted.containsKey(Role.ADMIN)) {
      throw new IllegalArgumentException(
          "a server with tokens needs one for the admin role, which it sends to the other servers:"
              + " pass --admin-token-file or set PS4J_ADMIN_TOKEN");
    }
    if (settings.token != null && settings.accepted.isEmpty()) {
      throw new IllegalArgumentException(
          "a server does not check callers by a client's token (PS4J_TOKEN, Security.withToken):"
              + " pass --admin-token-file (in Java, Security.withAcceptedTokenFile)");
    }
    return new Guard(settings, settings.accepted);
  }

  /** A worker takes its own tokens. With none, it asks for a certificate like its own. */
  public static Guard ofWorker(Credentials credentials) {
    SecuritySettings settings = credentials.settings;
    if (settings.usesTls() && settings.identity == null) {
      throw new IllegalArgumentException(
          "this client uses TLS, so its messenger needs a certificate to listen with: set"
              + " PS4J_TLS_CERT and PS4J_TLS_KEY (in Java, Security.withCertificate)");
    }
    SecuritySettings own = settings.copy();
    Map<Role, TokenSource> accepted = new EnumMap<>(Role.class);
    if (own.token != null) {
      accepted.put(Role.TRAIN, own.token);
    } else if (own.authorities != null) {
      own.mutualTls = true;
    }
    return new Guard(own, accepted);
  }

  public boolean isOpen() {
    return tls == null && tokens == null;
  }

  public boolean usesTls() {
    return tls != null;
  }

  /** Whether it both encrypts and knows its callers. */
  public boolean isEnoughBeyondLoopback() {
    return tls != null && (mutual || tokens != null);
  }

  /** With TLS, the context for the next connection of HTTP/1.1 or frames. Ask again for each. */
  public Optional<SslContext> httpContext() {
    return tls == null ? Optional.empty() : Optional.of(tls.get().http());
  }

  /** For an HTTP request. The session is null without TLS, and the token empty if none was sent. */
  public boolean mayRead(@Nullable SSLSession session, String token) {
    return flawOf(session).isEmpty() && grant(token).role() != null;
  }

  /** For a caller whose connection has no flaw. The token is empty if it has sent none. */
  public Grant grant(String token) {
    return new Grant(tokens, token);
  }

  SslContext grpcContext() {
    return Objects.requireNonNull(tls).get().grpc();
  }

  /** Why no call is taken on a connection with this session, or with none. */
  Optional<String> flawOf(@Nullable SSLSession session) {
    if (tls != null && session == null) {
      return Optional.of(
          "it takes only TLS; pass --tls-ca or set PS4J_TLS_CA (in Java, Security.withAuthorities)");
    }
    if (mutual && !hasCertificate(Objects.requireNonNull(session))) {
      return Optional.of(
          "it needs a client certificate from an authority that it trusts; pass --tls-cert and"
              + " --tls-key (in Java, Security.withCertificate)");
    }
    return Optional.empty();
  }

  private static boolean hasCertificate(SSLSession session) {
    try {
      return session.getPeerCertificates().length > 0;
    } catch (SSLPeerUnverifiedException none) {
      return false;
    }
  }
}
