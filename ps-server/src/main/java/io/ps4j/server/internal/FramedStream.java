package io.ps4j.server.internal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;
import io.ps4j.client.internal.security.TlsChannel;
import io.ps4j.proto.internal.Buffer;
import io.ps4j.proto.internal.BufferPool;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.internal.FrameHead;
import io.ps4j.proto.internal.FrameReader;
import io.ps4j.proto.internal.Framing;
import io.ps4j.proto.internal.Preface;
import io.ps4j.proto.internal.SharedMemory;
import io.ps4j.proto.internal.Wire;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One framed connection. Its event loop runs all of it. It takes the next request only while
 * replies drain, so a slow reader cannot fill the memory.
 */
final class FramedStream extends ChannelInboundHandlerAdapter {
  private static final Logger LOG = LoggerFactory.getLogger(FramedStream.class);
  private static final long FAREWELL_SECONDS = 2;

  /** Checks a preface, and gives the memory that the connection shares from then on. */
  interface Gate {
    ByteBuffer admit(Preface preface) throws IOException;
  }

  private final Channel channel;
  private final Line line;
  private final Turn turn;
  private final Gate gate;
  private final ByteBuffer preface = ByteBuffer.allocate(Preface.BYTES);
  private final Dispatcher dispatcher;
  private final FrameReader reader = new FrameReader();
  private final ReplyWriter writer;
  private final Caller caller;
  private ByteBuffer shared = SharedMemory.NONE;
  private int heldBytes;
  private boolean draining;
  private boolean resting;
  private boolean refused;
  private boolean saidGoodbye;

  /** The shared memory that the current request has set aside for its reply, until it is taken. */
  private ByteBuffer room = SharedMemory.NONE;

  private Buffer takenRoom = Buffer.NONE;

  FramedStream(
      Channel channel, Line line, boolean firstByteTaken, Gate gate, Dispatcher dispatcher) {
    this.channel = channel;
    this.dispatcher = dispatcher;
    this.gate = gate;
    this.line = line;
    turn = new Turn(channel, System::nanoTime);
    writer = new ReplyWriter(channel, line);
    if (firstByteTaken) {
      preface.put(Preface.FIRST_BYTE);
    }
    caller = dispatcher.newCaller(this::replyBuffer, line);
    channel
        .config()
        .setRecvByteBufAllocator(
            channel instanceof TlsChannel
                ? new AdaptiveRecvByteBufAllocator(64, 2048, Wire.SOCKET_READ_BYTES)
                : new IntoReader());
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) throws IOException {
    ByteBuf bytes = (ByteBuf) message;
    try {
      if (channel instanceof TlsChannel) {
        copyIn(bytes);
      } else {
        arrived(bytes.readableBytes());
      }
    } finally {
      bytes.release();
    }
  }

  /** What TLS has decrypted is not yet in its place. */
  private void copyIn(ByteBuf bytes) throws IOException {
    while (bytes.isReadable() && channel.isOpen()) {
      ByteBuffer place = nextPlace();
      int count = Math.min(place.remaining(), bytes.readableBytes());
      bytes.readBytes(place.limit(count));
      arrived(count);
    }
  }

  private ByteBuffer nextPlace() {
    return preface.hasRemaining() ? preface.slice() : reader.room();
  }

  private void arrived(int count) throws IOException {
    if (refused) {
      return;
    }
    if (!preface.hasRemaining()) {
      reader.advance(count);
      drain();
    } else if (!preface.position(preface.position() + count).hasRemaining()) {
      shared = gate.admit(Preface.decode(preface.duplicate().flip()));
    }
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext context) throws IOException {
    drain();
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    caller.hangUp(saidGoodbye);
    SharedMemoryHome.unmap(shared);
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    if (cause instanceof IOException) {
      LOG.debug("a framed connection has ended: {}", cause.getMessage());
    } else {
      LOG.warn("a framed connection has failed", cause);
    }
    draining = true; // for good
    ChannelFuture unused = channel.close();
  }

  private void drain() throws IOException {
    if (takesRequests() && !draining) {
      draining = true;
      reader.drain(this::onFrame);
      draining = false;
      checkArriving();
    }
    hold(reader.heldBytes());
    channel.config().setAutoRead(takesRequests() || refused);
  }

  private boolean takesRequests() {
    return channel.isWritable() && !resting && !refused;
  }

  private void resume() {
    resting = false;
    try {
      drain();
    } catch (IOException | RuntimeException | OutOfMemoryError failure) {
      channel.pipeline().fireExceptionCaught(failure);
    }
  }

  private void hold(int bytes) {
    line.hold(bytes - heldBytes);
    heldBytes = bytes;
  }

  /** The refusal has no request_id, and ends the connection once the client has had time for it. */
  private void checkArriving() {
    try {
      if (reader.unfinishedBytes() > 0) {
        hold(reader.heldBytes());
        line.bounds.checkRequest(reader.unfinishedBytes());
        line.checkArriving(heldBytes);
      }
    } catch (Refusal refusal) {
      refused = true;
      line.noteCut();
      reader.clear();
      send(Replies.error(PsRequestMessage.getDefaultInstance(), refusal), 0, 0, Buffer.NONE);
      Future<?> unused =
          channel.eventLoop().schedule(line::hangUp, FAREWELL_SECONDS, TimeUnit.SECONDS);
    }
  }

  private boolean onFrame(FrameHead head, ByteBuffer frame) throws IOException {
    if (head.equals(FrameHead.GOODBYE)) {
      saidGoodbye = true;
      ChannelFuture unused = channel.close();
      return false;
    }
    line.beginServing();
    try {
      hold(0);
      serve(head, frame);
    } finally {
      line.endServing();
    }
    return takesRequests();
  }

  private void serve(FrameHead head, ByteBuffer frame) throws IOException {
    turn.begin();
    room = SharedMemory.range(shared, head.roomAt(), head.roomBytes());
    CompletableFuture<Frame<PsResponseMessage>> reply;
    try (Frame<PsRequestMessage> request = Framing.REQUESTS.join(head, frame, shared)) {
      reply = dispatcher.dispatch(request, caller);
    }
    Buffer inRoom = takenRoom;
    room = SharedMemory.NONE;
    takenRoom = Buffer.NONE;
    CompletableFuture<?> unused =
        reply.thenAccept(ready -> send(ready, head.ticket(), head.roomAt(), inRoom));
    resting = turn.yieldIfOver(this::resume);
  }

  private Buffer replyBuffer(int bytes) {
    if (bytes < Framing.MIN_BODY_BYTES || bytes > room.capacity()) {
      return BufferPool.DIRECT.take(bytes);
    }
    takenRoom = new Buffer(room, null);
    room = SharedMemory.NONE;
    return takenRoom;
  }

  /** On any thread, for a reply that took a while. */
  private void send(Frame<PsResponseMessage> reply, int ticket, int roomAt, Buffer inRoom) {
    Framing.Parts parts = Framing.REPLIES.split(reply);
    boolean isShared = parts.startsBuffer() && reply.buffer() == inRoom;
    ByteBuffer start = parts.start(isShared ? roomAt : FrameHead.INLINE, ticket, 0, 0);
    if (isShared || !parts.body().hasRemaining()) {
      reply.close();
      writer.write(start);
    } else if (parts.startsBuffer()) {
      writer.write(start, Unpooled.wrappedBuffer(parts.body()), reply::close);
    } else {
      writer.write(start, writer.copyOf(parts.body()), reply::close);
    }
  }

  /** Has Netty read straight into the frame that is being gathered, and not copy it there. */
  private final class IntoReader extends DefaultMaxMessagesRecvByteBufAllocator {
    private static final int READS_IN_A_ROW = 16;

    IntoReader() {
      super(READS_IN_A_ROW);
    }

    @Override
    public ExtendedHandle newHandle() {
      return new MaxMessageHandle() {
        @Override
        public ByteBuf allocate(ByteBufAllocator unused) {
          return Unpooled.wrappedBuffer(nextPlace()).clear();
        }

        @Override
        public int guess() {
          return 0;
        }
      };
    }
  }
}
