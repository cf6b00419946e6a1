package io.ps4j.client.internal;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.netty.NettyChannelBuilder;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.ChannelOption;
import io.netty.channel.WriteBufferWaterMark;
import io.ps4j.client.internal.security.Credentials;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.internal.Wire;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import java.net.UnknownHostException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * One gRPC stream on a channel of its own. A new channel for each attempt looks the name up again,
 * and escapes gRPC's reconnect backoff, which grows to two minutes and has no setting.
 */
final class GrpcConnection implements Connection {
  private static final long GOODBYE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final ManagedChannel channel;
  private final Credentials credentials;
  private final PsRequestMessage hello;
  private final Listener listener;
  private ClientCall<Frame<PsRequestMessage>, Frame<PsResponseMessage>> call;

  /** By request id. Only a reply shows that gRPC has read a request's bytes. */
  private final Map<Long, Frame<PsRequestMessage>> unanswered = new ConcurrentHashMap<>();

  private boolean closed;

  private GrpcConnection(
      Address address, Credentials credentials, PsRequestMessage hello, Listener listener) {
    this.credentials = credentials;
    this.hello = hello;
    this.listener = listener;
    channel =
        NettyChannelBuilder.forAddress(address.host(), address.port(), credentials.forChannel())
            .directExecutor()
            .disableRetry()
            .disableServiceConfigLookUp()
            .proxyDetector(target -> null)
            .keepAliveTime(1, TimeUnit.MINUTES)
            .flowControlWindow(Wire.FLOW_CONTROL_BYTES)
            .withOption(
                ChannelOption.WRITE_BUFFER_WATER_MARK,
                new WriteBufferWaterMark(Wire.SOCKET_WRITE_BYTES / 2, Wire.SOCKET_WRITE_BYTES))
            .withOption(
                ChannelOption.RECVBUF_ALLOCATOR,
                new AdaptiveRecvByteBufAllocator(64, 2048, Wire.SOCKET_READ_BYTES))
            .maxInboundMessageSize(Wire.MAX_MESSAGE_BYTES)
            .build();
    call = channel.newCall(Wire.STREAM, CallOptions.DEFAULT);
  }

  /** Nothing but the hello may be sent until that has been answered. */
  static Connection.Opener opener(Credentials credentials) {
    return (address, hello, listener) -> {
      var connection = new GrpcConnection(address, credentials, hello, listener);
      // Without TLS a token waits to be asked for, or forgetting --tls-ca would give it away.
      connection.greet(credentials.hasToken() && !credentials.usesTls());
      return connection;
    };
  }

  private synchronized void greet(boolean withholdsToken) {
    call.start(new Relay(withholdsToken), withholdsToken ? new Metadata() : credentials.headers());
    // The client's bound on bytes in flight already limits what can arrive.
    call.request(Integer.MAX_VALUE);
    call.sendMessage(Frame.of(hello));
  }

  private synchronized void greetWithToken() {
    if (!closed) {
      call = channel.newCall(Wire.STREAM, CallOptions.DEFAULT);
      greet(false);
    }
  }

  @Override
  public synchronized void send(Frame<PsRequestMessage> request, int bodyBytes) {
    if (!closed) {
      // The reply to an earlier copy says nothing of this one, which is left to the collector.
      unanswered.putIfAbsent(request.head().getRequestId(), request);
      call.sendMessage(request);
    }
  }

  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      call.halfClose();
      channel.shutdown();
      Future<?> unused = Threads.schedule(this::abort, GOODBYE_NANOS);
    }
  }

  @Override
  public void abort() {
    channel.shutdownNow();
  }

  private static String describe(Status status) {
    if (status.getCode() == Status.Code.UNIMPLEMENTED) {
      return "what listens there is not a ps4j server";
    }
    Throwable cause = status.getCause();
    while (cause != null && cause.getCause() != null) {
      cause = cause.getCause();
    }
    if (cause instanceof UnknownHostException) {
      return "unknown host"; // its message may be the bare name
    }
    if (cause != null && cause.getMessage() != null) {
      return cause.getMessage();
    }
    return status.getDescription() != null ? status.getDescription() : "the server hung up";
  }

  private final class Relay extends ClientCall.Listener<Frame<PsResponseMessage>> {
    private final boolean withholdsToken;
    private boolean wasAnswered;

    Relay(boolean withholdsToken) {
      this.withholdsToken = withholdsToken;
    }

    @Override
    public void onMessage(Frame<PsResponseMessage> reply) {
      wasAnswered = true;
      Frame<PsRequestMessage> request = unanswered.remove(reply.message().getRequestId());
      if (request != null) {
        request.close();
      }
      listener.onReply(reply);
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
      if (withholdsToken && Credentials.areAskedFor(trailers)) {
        Threads.CALLBACKS.execute(GrpcConnection.this::greetWithToken);
        return;
      }
      abort();
      Optional<String> rejection = wasAnswered ? Optional.empty() : Rejections.in(status);
      if (rejection.isPresent()) {
        var refusal = Answers.error(ErrorKind.UNAUTHENTICATED, rejection.get()).toBuilder();
        listener.onReply(Frame.of(refusal.setRequestId(hello.getRequestId()).build()));
      } else {
        listener.onBroken(describe(status));
      }
    }
  }
}
