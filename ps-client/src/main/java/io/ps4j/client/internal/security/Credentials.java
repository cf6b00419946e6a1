package io.ps4j.client.internal.security;

import com.google.protobuf.InvalidProtocolBufferException;
import io.grpc.ChannelCredentials;
import io.grpc.InsecureChannelCredentials;
import io.grpc.Metadata;
import io.grpc.netty.NettySslContextChannelCredentials;
import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.SslContext;
import io.ps4j.client.Security.Role;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.v1.HelloRequest;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.RouteOffer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;

/** What a caller shows and whom it trusts, as its files have it now. Thread-safe. */
public final class Credentials {
  public static final Credentials NONE = ofClient(new SecuritySettings());

  final SecuritySettings settings;
  private final @Nullable Reloading<SslContext> tls;
  private final @Nullable Reloading<String> token;

  private Credentials(SecuritySettings settings, @Nullable TokenSource source) {
    this.settings = settings;
    tls = settings.usesTls() ? TlsContexts.forCalling(settings) : null;
    if (source == null) {
      token = null;
    } else {
      Bearer.warnIfLogged("io.grpc.netty.NettyClientHandler");
      token =
          new Reloading<>(
              "the token to send", source.files(), texts -> source.tokens(texts).get(0));
    }
  }

  /** Throws an {@link IllegalArgumentException} for a file that cannot be used. */
  public static Credentials ofClient(SecuritySettings settings) {
    return new Credentials(settings, settings.token);
  }

  /** The same for a server's calls to the others. */
  public static Credentials ofServer(SecuritySettings settings) {
    return new Credentials(settings, settings.accepted.get(Role.ADMIN));
  }

  public boolean usesTls() {
    return tls != null;
  }

  public boolean hasToken() {
    return token != null;
  }

  public ChannelCredentials forChannel() {
    return tls == null
        ? InsecureChannelCredentials.create()
        : NettySslContextChannelCredentials.create(tls.get());
  }

  /**
   * Null without TLS. The certificate must name the server as it is known, whatever link leads
   * there.
   */
  public @Nullable SSLEngine engineFor(Address server) {
    if (tls == null) {
      return null;
    }
    SSLEngine engine = tls.get().newEngine(ByteBufAllocator.DEFAULT, server.host(), server.port());
    SSLParameters parameters = engine.getSSLParameters();
    parameters.setEndpointIdentificationAlgorithm("HTTPS");
    engine.setSSLParameters(parameters);
    return engine;
  }

  public Metadata headers() {
    var headers = new Metadata();
    if (token != null) {
      headers.put(Bearer.AUTHORIZATION, Bearer.SCHEME + " " + token.get());
    }
    return headers;
  }

  /** Whether a refusal with these trailers asks for a token. */
  public static boolean areAskedFor(Metadata trailers) {
    return trailers.containsKey(Bearer.CHALLENGE);
  }

  /** The hello for a route that has no headers. Only a guarded server gets the token. */
  public PsRequestMessage sign(PsRequestMessage hello, RouteOffer offer) {
    if (offer.getPass().isEmpty()) {
      return hello;
    }
    try {
      var signed = HelloRequest.parseFrom(hello.getData()).toBuilder().setPass(offer.getPass());
      if (token != null) {
        signed.setToken(token.get());
      }
      return hello.toBuilder().setData(signed.build().toByteString()).build();
    } catch (InvalidProtocolBufferException notOurs) {
      throw new IllegalArgumentException("the hello cannot be read", notOurs);
    }
  }
}
