package io.ps4j.client.internal;

import io.grpc.Channel;
import io.grpc.ClientInterceptors;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.stub.MetadataUtils;
import io.grpc.stub.StreamObserver;
import io.ps4j.client.internal.security.Credentials;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.HelloRequest;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.PsServiceGrpc;
import io.ps4j.proto.v1.RouteOffer;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One caller on one carrier, which goes on sending whatever it is told, also once refused. */
final class Way implements Connection.Listener, AutoCloseable {
  enum Carrier {
    UNARY,
    STREAM,
    FRAMES,
    SHARED_MEMORY,
    DIRECT
  }

  private final BlockingQueue<PsResponseMessage> replies = new LinkedBlockingQueue<>();
  private final Poller poller = new Poller();
  private final Carrier carrier;
  private final Channel channel;
  private final @Nullable Connection connection;
  private @Nullable PsResponseMessage greeting;

  /** The token is empty for none. */
  Way(
      Carrier carrier,
      ManagedChannel grpc,
      Address server,
      Credentials trust,
      RouteOffer offer,
      String token)
      throws IOException, InterruptedException {
    this.carrier = carrier;
    channel = bearing(grpc, token);
    poller.beginUnattended();
    connection =
        switch (carrier) {
          case UNARY, STREAM -> null;
          case FRAMES ->
              FramedConnection.overTcp(
                  server, trust.engineFor(server), offer.getToken(), 10_000, poller, this);
          case SHARED_MEMORY -> FramedConnection.overSharedMemory(offer.getToken(), poller, this);
          case DIRECT -> LocalServers.open(offer.getToken(), this);
        };
    if (connection != null) {
      var hello = HelloRequest.newBuilder().setIncarnation(7).setPass(offer.getPass());
      greeting =
          ask(
              Request.message(PsCmdID.PS_HELLO)
                  .setData(hello.setToken(token).build().toByteString()));
    }
  }

  /** On a faster route, the reply to its hello. */
  PsResponseMessage greeting() {
    return Objects.requireNonNull(greeting);
  }

  /** As a plain stub in any language sends its token. */
  static Channel bearing(ManagedChannel channel, String token) {
    var headers = new Metadata();
    if (!token.isEmpty()) {
      headers.put(
          Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), "Bearer " + token);
    }
    return ClientInterceptors.intercept(
        channel, MetadataUtils.newAttachHeadersInterceptor(headers));
  }

  /** gRPC's refusal of the whole call comes back as a reply too. */
  PsResponseMessage ask(PsRequestMessage.Builder request) throws InterruptedException {
    if (connection != null) {
      connection.send(Frame.of(request.clone().setRequestId(1).build()), 0);
      return next();
    }
    if (carrier == Carrier.UNARY) {
      PsServiceGrpc.newStub(channel).service(request.build(), new Observer());
      return next();
    }
    StreamObserver<PsRequestMessage> stream = PsServiceGrpc.newStub(channel).stream(new Observer());
    stream.onNext(request.build());
    PsResponseMessage reply = next();
    stream.onCompleted();
    return reply;
  }

  @Override
  public void onReply(Frame<PsResponseMessage> reply) {
    try (reply) {
      replies.add(PsResponseMessage.parseFrom(reply.message().toByteArray()));
    } catch (IOException impossible) {
      throw new AssertionError(impossible);
    }
  }

  @Override
  public void onBroken(String cause) {
    replies.add(Answers.error(ErrorKind.UNREACHABLE, cause));
  }

  @Override
  public void close() {
    if (connection != null) {
      connection.abort();
    }
    poller.close();
  }

  private PsResponseMessage next() throws InterruptedException {
    return Objects.requireNonNull(replies.poll(30, TimeUnit.SECONDS), "no reply");
  }

  private final class Observer implements StreamObserver<PsResponseMessage> {
    @Override
    public void onNext(PsResponseMessage reply) {
      replies.add(reply);
    }

    @Override
    public void onError(Throwable failure) {
      boolean refused = Status.fromThrowable(failure).getCode() == Status.Code.UNAUTHENTICATED;
      replies.add(
          Answers.error(
              refused ? ErrorKind.UNAUTHENTICATED : ErrorKind.UNREACHABLE, failure.toString()));
    }

    @Override
    public void onCompleted() {}
  }
}
