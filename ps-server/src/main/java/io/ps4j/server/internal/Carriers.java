package io.ps4j.server.internal;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.channel.socket.nio.NioServerDomainSocketChannel;
import io.netty.util.concurrent.ImmediateEventExecutor;
import io.ps4j.client.internal.Connection;
import io.ps4j.client.internal.Interfaces;
import io.ps4j.client.internal.LocalServers;
import io.ps4j.client.internal.security.Guard;
import io.ps4j.proto.internal.Preface;
import io.ps4j.proto.internal.SharedMemory;
import io.ps4j.proto.internal.Wire;
import io.ps4j.proto.v1.RouteOffer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A server's routes that are faster than gRPC: direct calls, shared memory and frames over TCP. */
final class Carriers {
  static final String STOPPING = "the server is stopping";

  private static final Logger LOG = LoggerFactory.getLogger(Carriers.class);

  /** Tells this server from any other that a client might find at one of its addresses. */
  private final long token = new SecureRandom().nextLong() | 1;

  private final EventLoopGroup loops;
  private final Guard guard;
  private final Traffic traffic;
  private final Supplier<Dispatcher> dispatchers;
  private final ChannelGroup framed;
  private final Set<DirectConnection> direct = ConcurrentHashMap.newKeySet();
  private volatile @Nullable SharedMemoryHome home;
  private @Nullable Channel unixListener;
  private boolean closed;

  Carriers(EventLoopGroup loops, Guard guard, Traffic traffic, Supplier<Dispatcher> dispatchers) {
    this.traffic = traffic;
    this.loops = loops;
    this.guard = guard;
    this.dispatchers = dispatchers;
    framed = new DefaultChannelGroup(ImmediateEventExecutor.INSTANCE, true);
  }

  /** The listening socket for gRPC to bind. */
  ServerChannel newPort(BiConsumer<Channel, Line> onGrpc) {
    return new SharedPort(
        guard,
        traffic,
        onGrpc,
        (channel, line) -> {
          channel.config().setOption(ChannelOption.SO_KEEPALIVE, true);
          adopt(channel, line, true);
          ChannelFuture unused = loops.register(channel).addListener(done -> framed.add(channel));
        });
  }

  /** Opens the routes on this host, and returns what a hello's reply says of them all. */
  RouteOffer open(InetSocketAddress bound) {
    LocalServers.add(token, this::openDirect);
    var offer = RouteOffer.newBuilder().setToken(token).setSharedMemory(openHome());
    Interfaces.own(bound).forEach(address -> offer.addAddresses(address.toString()));
    return offer.build();
  }

  /** Gives replies this long to drain. */
  void close(long drainMillis) {
    synchronized (this) {
      closed = true;
    }
    LocalServers.remove(token);
    if (unixListener != null) {
      unixListener.close().awaitUninterruptibly(drainMillis);
    }
    direct.forEach(DirectConnection::stop);
    framed.writeAndFlush(Unpooled.EMPTY_BUFFER).awaitUninterruptibly(drainMillis);
    framed.close().awaitUninterruptibly(drainMillis);
    SharedMemoryHome made = home;
    if (made != null) {
      made.close();
    }
  }

  private synchronized Connection openDirect(Connection.Listener listener) {
    var connection =
        new DirectConnection(
            dispatchers.get(), traffic.openDirect(), loops.next(), listener, direct);
    if (closed) {
      connection.stop();
    } else {
      direct.add(connection);
    }
    return connection;
  }

  private boolean openHome() {
    try {
      var made = SharedMemoryHome.open(token);
      home = made;
      ChannelFuture binding =
          new ServerBootstrap()
              .group(loops)
              .channel(NioServerDomainSocketChannel.class)
              .childHandler(
                  new ChannelInitializer<Channel>() {
                    @Override
                    protected void initChannel(Channel channel) {
                      adoptLocal(channel);
                    }
                  })
              .bind(SharedMemory.socket(made.directory))
              .awaitUninterruptibly();
      if (!binding.isSuccess()) {
        throw new IOException(binding.cause());
      }
      unixListener = binding.channel();
      return true;
    } catch (IOException | UnsupportedOperationException failure) {
      LOG.info(
          "clients on this host will use TCP, for lack of shared memory: {}", failure.toString());
      return false;
    }
  }

  private void adoptLocal(Channel channel) {
    Line line =
        traffic.open(
            "this host",
            () -> {
              ChannelFuture unused = channel.close();
            });
    if (line == null) {
      ChannelFuture unused = channel.close();
      return;
    }
    ChannelFuture unused = channel.closeFuture().addListener(closed -> line.close());
    adopt(channel, line, false);
    framed.add(channel);
  }

  private void adopt(Channel channel, Line line, boolean overTcp) {
    channel
        .config()
        .setWriteBufferWaterMark(
            new WriteBufferWaterMark(Wire.SOCKET_WRITE_BYTES / 2, Wire.SOCKET_WRITE_BYTES));
    FramedStream.Gate gate = preface -> admit(preface, overTcp);
    channel.pipeline().addLast(new FramedStream(channel, line, overTcp, gate, dispatchers.get()));
  }

  private ByteBuffer admit(Preface preface, boolean overTcp) throws IOException {
    if (preface.token() != token) {
      throw new IOException("the connection is meant for another server");
    }
    SharedMemoryHome made = home;
    return overTcp || made == null ? SharedMemory.NONE : made.map(preface.memoryId());
  }
}
