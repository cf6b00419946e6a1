package io.ps4j.client.internal;

import io.grpc.InsecureServerCredentials;
import io.grpc.Server;
import io.grpc.netty.NettyServerBuilder;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.ps4j.client.Security.Role;
import io.ps4j.client.internal.security.GrpcGuard;
import io.ps4j.client.internal.security.Guard;
import io.ps4j.client.internal.security.TlsChannel;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.Wire;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.UnknownHostException;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** The port of a worker's own service, and the thread that reads from it. */
final class WorkerServer {
  /** Paddle's. */
  private static final int FIRST_PORT = 8500;

  private static final int PORTS_TRIED = 1000;
  private static final long DRAIN_MILLIS = 1500;

  /** Room for the other fields, and for the refusal of a payload that is just too large. */
  private static final int MAX_INBOUND_BYTES = Inbox.MAX_PAYLOAD_BYTES + (1 << 20);

  private final EventLoopGroup loop =
      new MultiThreadIoEventLoopGroup(
          1, new DefaultThreadFactory("ps4j-messenger", true), NioIoHandler.newFactory());
  private final Guard guard;
  private final WorkerService service;
  private final Server server;
  private final int port;

  WorkerServer(InetAddress host, MessengerSettings settings, Guard guard, WorkerService service) {
    this.guard = guard;
    this.service = service;
    boolean search = settings.port == MessengerSettings.FIRST_FREE_PORT;
    int first = search ? FIRST_PORT : settings.port;
    int last = search ? FIRST_PORT + PORTS_TRIED - 1 : first;
    try {
      if (search) {
        new ServerSocket(0, 1, host).close(); // tells a host that is not ours from a port in use
      }
      server = startOnFirstFree(host, first, last);
    } catch (IOException failure) {
      stopLoop();
      Throwable cause = failure.getCause() != null ? failure.getCause() : failure;
      throw new UncheckedIOException(
          "the messenger cannot listen on %s%s: %s"
              .formatted(
                  new Address(settings.host, first),
                  search ? " to " + last : "",
                  cause.getMessage()),
          failure);
    }
    port = server.getPort();
  }

  /** The address to listen on, if the settings allow it. */
  static InetAddress resolve(MessengerSettings settings, Guard guard) {
    InetAddress host;
    try {
      host = InetAddress.getByName(settings.host);
    } catch (UnknownHostException unknown) {
      throw new UncheckedIOException(
          "the messenger cannot listen on " + settings.host + ": unknown host", unknown);
    }
    if (!settings.insecure && !guard.isEnoughBeyondLoopback() && !host.isLoopbackAddress()) {
      throw new IllegalArgumentException(
          settings.host
              + " is beyond loopback, where anyone who can connect could run this worker's"
              + " handlers; give the client a certificate and a token, or use withInsecure(true)");
    }
    if (host.isAnyLocalAddress() && settings.advertise == null) {
      throw new IllegalArgumentException(
          "other workers cannot connect to "
              + settings.host
              + "; name this host with withAdvertise");
    }
    return host;
  }

  int port() {
    return port;
  }

  /** Gives replies a moment to drain, then cuts what is left. */
  void close() {
    server.shutdown();
    service.endStreams();
    try {
      if (!server.awaitTermination(DRAIN_MILLIS, TimeUnit.MILLISECONDS)) {
        server.shutdownNow().awaitTermination(DRAIN_MILLIS, TimeUnit.MILLISECONDS);
      }
    } catch (InterruptedException interrupt) {
      server.shutdownNow();
      Thread.currentThread().interrupt();
    }
    stopLoop();
  }

  private Server startOnFirstFree(InetAddress host, int first, int last) throws IOException {
    for (int tried = first; ; tried++) {
      try {
        return build(new InetSocketAddress(host, tried)).start();
      } catch (IOException taken) {
        if (tried == last) {
          throw taken;
        }
      }
    }
  }

  private Server build(InetSocketAddress listen) {
    var builder = NettyServerBuilder.forAddress(listen, InsecureServerCredentials.create());
    return GrpcGuard.protect(builder, guard, any -> Optional.of(Role.TRAIN))
        .channelFactory(() -> TlsChannel.newPort(guard))
        .bossEventLoopGroup(loop)
        .workerEventLoopGroup(loop)
        .directExecutor()
        .flowControlWindow(Wire.FLOW_CONTROL_BYTES)
        .withChildOption(
            ChannelOption.RECVBUF_ALLOCATOR,
            new AdaptiveRecvByteBufAllocator(64, 2048, Wire.SOCKET_READ_BYTES))
        .maxInboundMessageSize(MAX_INBOUND_BYTES)
        .keepAliveTime(5, TimeUnit.MINUTES)
        .permitKeepAliveTime(10, TimeUnit.SECONDS)
        .permitKeepAliveWithoutCalls(true)
        .addService(service)
        .build();
  }

  /** Waits for it, since a port is free only once its selector has let go of it. */
  private void stopLoop() {
    var stopped = loop.shutdownGracefully(0, DRAIN_MILLIS, TimeUnit.MILLISECONDS);
    if (!loop.next().inEventLoop()) {
      stopped.awaitUninterruptibly(DRAIN_MILLIS);
    }
  }
}
