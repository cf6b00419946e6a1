package io.ps4j.server.internal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.nio.AbstractNioChannel;
import io.ps4j.client.internal.security.TlsChannel;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/** Writes the replies of one framed connection, each whole. Thread-safe. */
final class ReplyWriter {
  /*
   * A reply that has waited, as a push does for its copies, is ready on another thread than the
   * connection's. To wake that thread costs more than the write, so a short reply goes
   * straight to the socket, unless Netty has yet to write an earlier one.
   */

  /** The JDK keeps a direct buffer of the largest size that a thread has written. */
  private static final int MAX_SHORT_BYTES = 4 << 10;

  private record Reply(ByteBuffer head, ByteBuf body, Runnable whenWritten) {}

  private final Channel channel;
  private final Line line;

  /** Null under TLS. */
  private final @Nullable SocketChannel socket;

  /** Not yet with Netty. The first may be the rest of one that the socket took in part. */
  private final Queue<Reply> queued = new ConcurrentLinkedQueue<>();

  private int unwritten;

  ReplyWriter(Channel channel, Line line) {
    this.channel = channel;
    this.line = line;
    socket =
        !(channel instanceof TlsChannel)
                && channel.unsafe() instanceof AbstractNioChannel.NioUnsafe nio
                && nio.ch() instanceof SocketChannel plain
            ? plain
            : null;
  }

  /** A reply that is all head. */
  void write(ByteBuffer head) {
    boolean mayGoAtOnce = head.remaining() <= MAX_SHORT_BYTES && !channel.eventLoop().inEventLoop();
    synchronized (this) {
      if (mayGoAtOnce && unwritten == 0 && writeAtOnce(head)) {
        return;
      }
      add(new Reply(head, Unpooled.EMPTY_BUFFER, () -> {}));
    }
    flush();
  }

  /** The body must stay as it is until {@code whenWritten} runs. */
  void write(ByteBuffer head, ByteBuf body, Runnable whenWritten) {
    add(new Reply(head, body, whenWritten));
    flush();
  }

  ByteBuf copyOf(ByteBuffer bytes) {
    return channel.alloc().directBuffer(bytes.remaining()).writeBytes(bytes);
  }

  private boolean writeAtOnce(ByteBuffer head) {
    try {
      return socket != null && socket.write(head) > 0 && !head.hasRemaining();
    } catch (IOException broken) {
      return false; // Netty meets the same, and ends the connection
    }
  }

  private synchronized void add(Reply reply) {
    queued.add(reply);
    unwritten++;
  }

  private void flush() {
    if (!channel.eventLoop().inEventLoop()) {
      channel.eventLoop().execute(this::flush);
      return;
    }
    for (Reply next = queued.poll(); next != null; next = queued.poll()) {
      try {
        handOver(next);
      } catch (OutOfMemoryError noBuffer) { // later replies must not follow half of this one
        channel.pipeline().fireExceptionCaught(noBuffer);
        next.body.release();
        finish(next);
      }
    }
  }

  /** Counts the bytes for as long as the socket does not take them. */
  private void handOver(Reply reply) {
    ByteBuf last = copyOf(reply.head);
    if (reply.body.isReadable()) {
      ChannelFuture unused = channel.write(last, channel.voidPromise());
      last = reply.body;
    }
    int count = last.readableBytes();
    ChannelFuture writing = channel.writeAndFlush(last);
    if (writing.isDone()) {
      finish(reply);
      return;
    }
    line.hold(count);
    ChannelFuture unused =
        writing.addListener(
            done -> {
              line.hold(-count);
              finish(reply);
            });
  }

  private void finish(Reply reply) {
    synchronized (this) {
      unwritten--;
    }
    reply.whenWritten.run();
  }
}
