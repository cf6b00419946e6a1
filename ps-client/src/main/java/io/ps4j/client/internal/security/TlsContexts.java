package io.ps4j.client.internal.security;

import io.grpc.netty.GrpcSslContexts;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.nio.file.Path;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import javax.net.ssl.SSLException;

/** Makes Netty's TLS contexts from one reading of the files that the settings name. */
final class TlsContexts {
  /** They differ in that the first agrees on HTTP/2 with its caller. */
  record Listening(SslContext grpc, SslContext http) {}

  private record Own(PrivateKey key, List<X509Certificate> chain) {}

  private final SecuritySettings settings;
  private final Map<Path, String> texts;

  private TlsContexts(SecuritySettings settings, Map<Path, String> texts) {
    this.settings = settings;
    this.texts = texts;
  }

  static Reloading<SslContext> forCalling(SecuritySettings settings) {
    return reloading("the certificates for calling", settings, TlsContexts::calling);
  }

  /** The settings have a certificate. */
  static Reloading<Listening> forListening(SecuritySettings settings) {
    return reloading(
        "the certificates for listening",
        settings,
        files ->
            new Listening(
                files.build(GrpcSslContexts.configure(files.listening())),
                files.build(files.listening())));
  }

  private static <T> Reloading<T> reloading(
      String name, SecuritySettings settings, Function<TlsContexts, T> maker) {
    List<Path> files = new ArrayList<>();
    if (settings.identity != null) {
      files.addAll(List.of(settings.identity.chain(), settings.identity.key()));
    }
    if (settings.authorities != null) {
      files.add(settings.authorities);
    }
    return new Reloading<>(name, files, texts -> maker.apply(new TlsContexts(settings, texts)));
  }

  private SslContext calling() {
    SslContextBuilder builder = GrpcSslContexts.forClient();
    if (settings.identity != null) {
      Own own = own();
      builder.keyManager(own.key, own.chain);
    }
    return build(builder);
  }

  /**
   * A caller's certificate is optional here, and {@link Guard} insists on it. Probes then get
   * through, and a caller without one is told so in words.
   */
  private SslContextBuilder listening() {
    Own own = own();
    return SslContextBuilder.forServer(own.key, own.chain)
        .clientAuth(settings.isMutual() ? ClientAuth.OPTIONAL : ClientAuth.NONE);
  }

  private SslContext build(SslContextBuilder builder) {
    if (settings.authorities != null) {
      builder.trustManager(pem(settings.authorities).certificates());
    }
    try {
      return builder.protocols("TLSv1.3", "TLSv1.2").build();
    } catch (SSLException failure) {
      Throwable cause = Objects.requireNonNullElse(failure.getCause(), failure);
      throw new IllegalArgumentException(
          "cannot set up TLS from " + texts.keySet() + ": " + cause.getMessage(), failure);
    }
  }

  private Own own() {
    SecuritySettings.Identity files = Objects.requireNonNull(settings.identity);
    List<X509Certificate> chain = pem(files.chain()).chain();
    return new Own(pem(files.key()).keyOf(chain.get(0), files.chain()), chain);
  }

  private Pem pem(Path file) {
    return new Pem(file, Objects.requireNonNull(texts.get(file)));
  }
}
