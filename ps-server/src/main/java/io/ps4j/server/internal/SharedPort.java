package io.ps4j.server.internal;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoRegistration;
import io.netty.channel.nio.NioIoOps;
import io.netty.channel.nio.NioSelectableChannelIoHandle;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.ps4j.client.internal.security.Guard;
import io.ps4j.client.internal.security.TlsChannel;
import io.ps4j.proto.internal.Preface;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * gRPC's listening socket, which also takes framed connections and tells them by their first byte.
 * One port thus serves both, through whatever firewall or TCP proxy leads to it. Its event loop
 * runs all of it.
 */
@SuppressWarnings("try") // Netty's handles may throw anything from close
final class SharedPort extends NioServerSocketChannel {
  /** As long as gRPC waits for a handshake. */
  private static final long SILENCE_SECONDS = 120;

  private final Guard guard;
  private final Traffic traffic;
  private final BiConsumer<Channel, Line> onGrpc;
  private final BiConsumer<Channel, Line> onFramed;
  private final Set<Newcomer> newcomers = new HashSet<>();

  /** {@code onFramed} registers the channel, whose first byte has been read. */
  SharedPort(
      Guard guard,
      Traffic traffic,
      BiConsumer<Channel, Line> onGrpc,
      BiConsumer<Channel, Line> onFramed) {
    this.traffic = traffic;
    this.onGrpc = onGrpc;
    this.guard = guard;
    this.onFramed = onFramed;
  }

  /** Hands gRPC nothing now, and each of its connections once that has spoken. */
  @Override
  protected int doReadMessages(List<Object> accepted) throws IOException {
    SocketChannel socket = javaChannel().accept();
    if (socket != null) {
      socket.configureBlocking(false);
      new Newcomer(socket).watch();
    }
    return 0;
  }

  @Override
  protected void doClose() throws Exception {
    List.copyOf(newcomers).forEach(Newcomer::drop);
    super.doClose();
  }

  private final class Newcomer extends NioSelectableChannelIoHandle<SocketChannel> {
    private final SocketChannel socket;
    private final Future<?> timeout;
    private @Nullable IoRegistration registration;
    private @Nullable Line line;
    private @Nullable Channel channel;

    Newcomer(SocketChannel socket) {
      super(socket);
      this.socket = socket;
      timeout = eventLoop().schedule(this::drop, SILENCE_SECONDS, TimeUnit.SECONDS);
    }

    void watch() {
      line = traffic.open(String.valueOf(socket.socket().getRemoteSocketAddress()), this::hangUp);
      if (line == null) {
        drop();
        return;
      }
      newcomers.add(this);
      registration = ((IoEventLoop) eventLoop()).register(this).getNow();
      if (registration == null) {
        drop();
      } else {
        registration.submit(NioIoOps.READ);
      }
    }

    @Override
    protected void handle(SocketChannel unused, SelectionKey key) {
      ByteBuffer first = ByteBuffer.allocate(1);
      try {
        if (socket.read(first) < 0) {
          drop();
        } else if (!first.hasRemaining()) {
          forget();
          eventLoop().execute(() -> admit(first.get(0))); // once this select is over
        }
      } catch (IOException broken) {
        drop();
      }
    }

    private void admit(byte first) {
      if (!isOpen() || !socket.isOpen()) {
        drop();
        return;
      }
      Line own = Objects.requireNonNull(line);
      Channel made = TlsChannel.accept(SharedPort.this, socket, first, guard);
      channel = made;
      ChannelFuture unused = made.closeFuture().addListener(closed -> own.close());
      if (first == Preface.FIRST_BYTE) {
        onFramed.accept(made, own);
      } else {
        made.pipeline().addFirst(new Replay(first));
        onGrpc.accept(made, own);
        pipeline().fireChannelRead(made);
      }
    }

    /** On any thread. It goes past gRPC, which would wait for the connection's calls. */
    private void hangUp() {
      eventLoop()
          .execute(
              () -> {
                Channel made = channel;
                if (made == null) {
                  drop();
                } else {
                  made.eventLoop().execute(() -> made.unsafe().close(made.voidPromise()));
                }
              });
    }

    void drop() {
      forget();
      if (line != null) {
        line.close();
      }
      try {
        socket.close();
      } catch (IOException alreadyBroken) {
        // There is nothing more to do for it.
      }
    }

    private void forget() {
      newcomers.remove(this);
      timeout.cancel(false);
      if (registration != null) {
        registration.cancel();
      }
    }
  }

  /** Gives gRPC the byte that was taken from it. */
  private static final class Replay extends ChannelInboundHandlerAdapter {
    private final byte first;

    Replay(byte first) {
      this.first = first;
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
      context.fireChannelActive();
      context.fireChannelRead(context.alloc().buffer(1).writeByte(first));
      context.pipeline().remove(this);
    }
  }
}
