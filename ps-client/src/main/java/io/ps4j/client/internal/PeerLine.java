package io.ps4j.client.internal;

import com.google.protobuf.ByteString;
import io.ps4j.client.Transport;
import io.ps4j.client.internal.security.Credentials;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.Buffer;
import io.ps4j.proto.internal.BufferPool;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.internal.Framing;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One server's requests to another, over one connection at a time. They arrive in the order in
 * which they were sent. It retries nothing and has no deadline: when the connection breaks, every
 * open request fails with an {@link IOException}, and the next one connects again. Thread-safe.
 */
public final class PeerLine implements Buffer.Source, AutoCloseable {
  /** The connection has failed over a token or a certificate. */
  public static final class RejectedException extends IOException {
    private static final long serialVersionUID = 1;

    RejectedException(String message) {
      super(message);
    }
  }

  private static final Logger LOG = LoggerFactory.getLogger(PeerLine.class);
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(4);
  private static final long HELLO_ID = 0;

  private final Address address;
  private final Poller poller = new Poller();
  private final Connection.Opener opener;
  private volatile Buffer.Source buffers = BufferPool.HEAP;
  private @Nullable Attempt attempt;
  private long lastId = HELLO_ID;
  private boolean closed;

  /** Its callers try again and again, so each cause is logged once. */
  private volatile String lastRejection = "";

  public PeerLine(Address address, Transport transport) {
    this(address, transport, Credentials.NONE);
  }

  /** With {@link Transport#GRPC} it has no thread of its own. */
  public PeerLine(Address address, Transport transport, Credentials credentials) {
    this.address = address;
    var routing = new RouteSettings(transport, 1, Interfaces.DEFAULT);
    opener =
        transport == Transport.GRPC
            ? GrpcConnection.opener(credentials)
            : new Router(address, routing, credentials, CONNECT_TIMEOUT, any -> poller).opener(0);
    poller.beginUnattended();
  }

  /** The memory from which it sends fastest. */
  @Override
  public Buffer take(int bytes) {
    return buffers.take(bytes);
  }

  /** The reply may be a refusal. It completes on a connection's thread, which must not block. */
  public CompletableFuture<PsResponseMessage> send(PsRequestMessage.Builder message) {
    var reply = new CompletableFuture<PsResponseMessage>();
    send(new Request(message), reply);
    return reply;
  }

  /**
   * The same with the buffer's first bytes as the attachment. It takes over the caller's hold. The
   * caller brings the future, since the reply may come before this returns.
   */
  public void send(
      PsRequestMessage.Builder message,
      Buffer attachment,
      int bytes,
      CompletableFuture<PsResponseMessage> reply) {
    send(new Request(message).carrying(Framing.ATTACHMENT, attachment, bytes), reply);
  }

  /** Drops the connection, which may be dead without knowing it. */
  public void reset(String cause) {
    Attempt current;
    synchronized (this) {
      current = attempt;
    }
    if (current != null) {
      current.onBroken(cause);
    }
  }

  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    reset("the connection is closed");
    poller.close();
  }

  private synchronized void send(Request request, CompletableFuture<PsResponseMessage> reply) {
    if (closed) {
      reply.completeExceptionally(new IOException("the connection is closed"));
    } else {
      Attempt known = attempt;
      Attempt current = known != null ? known : new Attempt();
      attempt = current;
      current.open.put(++lastId, reply);
      current.queued.add(request.frame(request.message.setRequestId(lastId).build()));
      if (known == null) {
        Threads.CALLBACKS.execute(current::start);
      }
      current.sendQueued();
    }
    request.recycle();
  }

  /** One connection. The line's lock guards it. */
  private final class Attempt implements Connection.Listener {
    final Map<Long, CompletableFuture<PsResponseMessage>> open = new ConcurrentHashMap<>();
    final Queue<Frame<PsRequestMessage>> queued = new ArrayDeque<>();
    private @Nullable Connection connection;
    private boolean greeted;

    void start() {
      var hello = Request.message(PsCmdID.PS_HELLO).setRequestId(HELLO_ID);
      Connection opened;
      try {
        hello.setData(new Incarnation().hello().toByteString());
        opened = opener.open(address, hello.build(), this);
      } catch (RuntimeException failure) {
        onBroken(String.valueOf(failure.getMessage()));
        return;
      }
      synchronized (PeerLine.this) {
        if (attempt == this) {
          connection = opened;
          sendQueued();
          return;
        }
      }
      opened.abort();
    }

    void sendQueued() {
      Connection ready = greeted && attempt == this ? connection : null;
      if (ready != null) {
        buffers = ready.buffers();
        for (var next = queued.poll(); next != null; next = queued.poll()) {
          ready.send(next, 0);
        }
      }
    }

    @Override
    public void onReply(Frame<PsResponseMessage> frame) {
      try (frame) {
        PsResponseMessage reply = frame.message();
        if (reply.getErrorKind() == ErrorKind.UNAUTHENTICATED) {
          onRejected(reply.getErrMsg());
          return;
        }
        CompletableFuture<PsResponseMessage> waiting = open.remove(reply.getRequestId());
        if (waiting != null) {
          waiting.complete(withOwnBytes(reply));
        } else if (reply.getRequestId() == HELLO_ID && reply.getErrCode() < 0) {
          onBroken(reply.getErrMsg());
        } else if (reply.getRequestId() == HELLO_ID) {
          synchronized (PeerLine.this) {
            greeted = true;
            lastRejection = "";
            sendQueued();
          }
        }
      }
    }

    @Override
    public void onBroken(String cause) {
      end(() -> new IOException(cause));
    }

    private void onRejected(String cause) {
      if (!cause.equals(lastRejection)) {
        lastRejection = cause;
        LOG.warn("cannot call server {}: {}", address, cause);
      }
      end(() -> new RejectedException(cause));
    }

    /** A send can end here, under its caller's locks, so the failures go to another thread. */
    private void end(Supplier<IOException> failure) {
      Connection broken;
      synchronized (PeerLine.this) {
        if (attempt != this) {
          return;
        }
        attempt = null;
        buffers = BufferPool.HEAP;
        broken = connection;
      }
      Threads.CALLBACKS.execute(
          () -> {
            if (broken != null) {
              broken.abort();
            }
            open.values().forEach(reply -> reply.completeExceptionally(failure.get()));
          });
    }
  }

  /** A frame's bytes go back to their pool when it is closed. */
  private static PsResponseMessage withOwnBytes(PsResponseMessage reply) {
    if (!reply.hasData() && !reply.hasAttachment()) {
      return reply;
    }
    var own = reply.toBuilder();
    if (reply.hasData()) {
      own.setData(ByteString.copyFrom(reply.getData().asReadOnlyByteBuffer()));
    }
    if (reply.hasAttachment()) {
      own.setAttachment(ByteString.copyFrom(reply.getAttachment().asReadOnlyByteBuffer()));
    }
    return own.build();
  }
}
