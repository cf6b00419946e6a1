package io.ps4j.client.internal.security;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ServerChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import io.ps4j.proto.internal.Preface;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.SocketChannel;
import java.util.List;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An accepted connection that speaks TLS beneath gRPC or frames. gRPC's own TLS has one context for
 * life and takes a whole port; this has the current certificates, and leaves the port to plain
 * probes too.
 */
public final class TlsChannel extends NioSocketChannel {
  private static final byte HANDSHAKE = 0x16;

  private static final Logger LOG = LoggerFactory.getLogger(TlsChannel.class);

  private final SslHandler tls;

  private TlsChannel(Channel port, SocketChannel socket, SslContext context) {
    super(port, socket);
    tls = context.newHandler(config().getAllocator());
    pipeline().addLast(tls, new FailureLogger());
  }

  /**
   * For a server's connection. With TLS only gRPC stays plain, and is then good for health alone.
   */
  public static Channel accept(Channel port, SocketChannel socket, byte first, Guard guard) {
    if (guard.usesTls() && first == HANDSHAKE) {
      return new TlsChannel(port, socket, guard.grpcContext());
    }
    if (guard.usesTls() && first == Preface.FIRST_BYTE) {
      return new TlsChannel(port, socket, guard.httpContext().orElseThrow());
    }
    return new NioSocketChannel(port, socket);
  }

  /** A listening socket whose connections all speak TLS, if the guard uses it. */
  public static ServerChannel newPort(Guard guard) {
    if (!guard.usesTls()) {
      return new NioServerSocketChannel();
    }
    return new NioServerSocketChannel() {
      @Override
      protected int doReadMessages(List<Object> accepted) throws IOException {
        SocketChannel socket = javaChannel().accept();
        if (socket == null) {
          return 0;
        }
        accepted.add(new TlsChannel(this, socket, guard.grpcContext()));
        return 1;
      }
    };
  }

  /** Null unless the address is that of such a channel's caller. */
  static @Nullable SSLSession sessionAt(@Nullable SocketAddress remote) {
    return remote instanceof CallerAddress caller ? caller.engine.getSession() : null;
  }

  @Override
  protected SocketAddress remoteAddress0() {
    SocketAddress plain = super.remoteAddress0();
    return plain instanceof InetSocketAddress known
        ? new CallerAddress(known, tls.engine())
        : plain;
  }

  /** The address is all that gRPC passes from a channel to its calls, so it carries the session. */
  private static final class CallerAddress extends InetSocketAddress {
    private static final long serialVersionUID = 1;

    private final transient SSLEngine engine;

    CallerAddress(InetSocketAddress plain, SSLEngine engine) {
      super(plain.getAddress(), plain.getPort());
      this.engine = engine;
    }
  }

  /** The caller reports a failed handshake, and a stranger must not fill this side's log. */
  private static final class FailureLogger extends ChannelInboundHandlerAdapter {
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
      if (failure.getCause() instanceof SSLException cause) {
        LOG.debug(
            "TLS with {} has failed: {}", context.channel().remoteAddress(), cause.toString());
        ChannelFuture unused = context.close();
      } else {
        context.fireExceptionCaught(failure);
      }
    }
  }
}
