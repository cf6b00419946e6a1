package io.ps4j.cli.bench;

import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/**
 * The far end of {@link BareSocket}, in a JVM of its own. A connection starts with the lengths of
 * the requests and replies that will follow in turn, so those need no header and no second read.
 */
final class EchoPeer {
  static final int MAX_MESSAGE_BYTES = 64 << 20;
  private static final int MAX_TURNS = 64;

  private EchoPeer() {}

  /** Serves on a free loopback port until standard input ends, as it does when the parent dies. */
  public static void main(String[] arguments) throws IOException {
    var anyPort = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    try (var listener = ServerSocketChannel.open().bind(anyPort)) {
      startDaemon(() -> accept(listener));
      System.err.println("ready on localhost:" + listener.socket().getLocalPort());
      System.in.transferTo(OutputStream.nullOutputStream());
    }
  }

  /** Reads until the buffer is full. */
  static void read(SocketChannel channel, ByteBuffer buffer) throws IOException {
    while (buffer.hasRemaining()) {
      if (channel.read(buffer) < 0) {
        throw new EOFException("the bare socket's other end has gone");
      }
    }
  }

  static void write(SocketChannel channel, ByteBuffer buffer) throws IOException {
    while (buffer.hasRemaining()) {
      channel.write(buffer);
    }
  }

  private static void accept(ServerSocketChannel listener) throws IOException {
    while (true) {
      SocketChannel channel = listener.accept();
      startDaemon(() -> answer(channel));
    }
  }

  private static void answer(SocketChannel channel) throws IOException {
    try (channel) {
      channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
      ByteBuffer[] turns = new ByteBuffer[readLength(channel, MAX_TURNS)];
      for (int turn = 0; turn < turns.length; turn++) {
        turns[turn] = ByteBuffer.allocateDirect(readLength(channel, MAX_MESSAGE_BYTES));
      }
      for (int turn = 0; ; turn = (turn + 2) % turns.length) {
        read(channel, turns[turn].clear());
        write(channel, turns[turn + 1].clear());
      }
    }
  }

  private static int readLength(SocketChannel channel, int most) throws IOException {
    ByteBuffer buffer = ByteBuffer.allocate(Integer.BYTES);
    read(channel, buffer);
    int length = buffer.getInt(0);
    if (length < 1 || length > most) {
      throw new IOException("a length must be from 1 to " + most + ", got " + length);
    }
    return length;
  }

  private static void startDaemon(Loop loop) {
    Thread thread =
        new Thread(
            () -> {
              try {
                loop.run();
              } catch (EOFException | ClosedChannelException finished) {
                // Closing is how every loop ends.
              } catch (IOException failure) {
                System.err.println(failure);
              }
            });
    thread.setDaemon(true);
    thread.start();
  }

  private interface Loop {
    void run() throws IOException;
  }
}
