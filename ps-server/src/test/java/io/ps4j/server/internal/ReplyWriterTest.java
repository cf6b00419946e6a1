package io.ps4j.server.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ReplyWriterTest {
  private static final int LIMIT = 8 << 20;

  /** No power of two, so that the socket fills up in the middle of one. */
  private static final int REPLY_BYTES = 3001;

  private final Traffic traffic =
      new Traffic(new Bounds(LIMIT, LIMIT, 8, 8, 8, 8, LIMIT, LIMIT, LIMIT, Duration.ofDays(1)));
  private final EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
  private final Socket client = new Socket();
  private final CompletableFuture<Void> loopMayGoOn = new CompletableFuture<>();
  private Channel channel;
  private ReplyWriter writer;

  @BeforeEach
  void connect() throws IOException {
    try (var port = ServerSocketChannel.open()) {
      port.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      client.setSoTimeout(20_000);
      client.connect(port.getLocalAddress());
      SocketChannel accepted = port.accept();
      accepted.setOption(StandardSocketOptions.SO_SNDBUF, 16 << 10);
      channel = new NioSocketChannel(accepted);
    }
    loop.register(channel).syncUninterruptibly();
    writer = new ReplyWriter(channel, traffic.openDirect());
  }

  @AfterEach
  void close() throws IOException {
    loopMayGoOn.complete(null);
    client.close();
    loop.shutdownGracefully(0, 1, TimeUnit.SECONDS).syncUninterruptibly();
    traffic.close();
  }

  @Test
  void aShortReplyFromAnotherThreadDoesNotWaitForTheLoop() throws IOException {
    loop.execute(loopMayGoOn::join);

    writer.write(replyOf(7));

    assertThat(read(1)).containsExactly(7);
  }

  @Test
  void theRestOfAReplyGoesBeforeOneThatTheLoopHadInHand() throws IOException {
    loop.execute(
        () -> {
          loopMayGoOn.join();
          writer.write(replyOf(2));
        });
    for (int i = 0; i < 1000; i++) { // far more than the socket takes
      writer.write(replyOf(1));
    }
    loopMayGoOn.complete(null);

    assertThat(read(1001)).containsOnly(1, 2).containsOnlyOnce(2);
  }

  @Test
  void repliesOfSeveralThreadsStayWhole() throws IOException {
    Runnable inTwoParts =
        () ->
            writer.write(
                replyOf(3).limit(100), Unpooled.wrappedBuffer(replyOf(3).position(100)), () -> {});

    for (int round = 0; round < 200; round++) {
      CompletableFuture.runAsync(() -> writer.write(replyOf(1)));
      loop.execute(() -> writer.write(replyOf(2)));
      CompletableFuture.runAsync(inTwoParts);
      loop.execute(inTwoParts);
      writer.write(replyOf(4));

      assertThat(read(5)).containsExactlyInAnyOrder(1, 2, 3, 3, 4);
    }
  }

  @Test
  void aBodyIsGivenBackThoughTheConnectionHasEnded() {
    channel.close().syncUninterruptibly();
    var givenBack = new CompletableFuture<Boolean>();

    writer.write(replyOf(1));
    writer.write(replyOf(2), Unpooled.wrappedBuffer(replyOf(2)), () -> givenBack.complete(true));

    assertThat(givenBack).succeedsWithin(Duration.ofSeconds(20));
  }

  /** Its first byte is 0, and all others are the mark. */
  private static ByteBuffer replyOf(int mark) {
    byte[] bytes = new byte[REPLY_BYTES];
    Arrays.fill(bytes, 1, bytes.length, (byte) mark);
    return ByteBuffer.wrap(bytes);
  }

  private List<Integer> read(int count) throws IOException {
    var in = new DataInputStream(client.getInputStream());
    List<Integer> marks = new ArrayList<>();
    byte[] reply = new byte[REPLY_BYTES];
    for (int i = 0; i < count; i++) {
      in.readFully(reply);
      assertThat(reply).isEqualTo(replyOf(reply[1]).array());
      marks.add((int) reply[1]);
    }
    return marks;
  }
}
