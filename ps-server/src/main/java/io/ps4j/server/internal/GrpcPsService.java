package io.ps4j.server.internal;

import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import io.grpc.Status;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.ps4j.client.internal.security.GrpcGuard;
import io.ps4j.proto.internal.BufferPool;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.internal.Wire;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.PsServiceGrpc;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** PsService's two methods. A server's gRPC writes a reply before it returns from sending it. */
final class GrpcPsService {
  private static final Status STOPPING = Status.UNAVAILABLE.withDescription(Carriers.STOPPING);

  private final Supplier<Dispatcher> dispatchers;
  private final Set<Stream> streams = ConcurrentHashMap.newKeySet();

  GrpcPsService(Supplier<Dispatcher> dispatchers) {
    this.dispatchers = dispatchers;
  }

  ServerServiceDefinition definition() {
    ServiceDescriptor descriptor =
        ServiceDescriptor.newBuilder(PsServiceGrpc.SERVICE_NAME)
            .setSchemaDescriptor(PsServiceGrpc.getServiceDescriptor().getSchemaDescriptor())
            .addMethod(Wire.UNARY)
            .addMethod(Wire.STREAM)
            .build();
    return ServerServiceDefinition.builder(descriptor)
        .addMethod(Wire.UNARY, ServerCalls.asyncUnaryCall(this::answer))
        .addMethod(Wire.STREAM, (call, headers) -> open(call))
        .build();
  }

  /** Streams never end by themselves, and a graceful shutdown would wait for them. */
  void endStreams() {
    streams.forEach(stream -> stream.end(STOPPING));
  }

  private void answer(
      Frame<PsRequestMessage> request, StreamObserver<Frame<PsResponseMessage>> out) {
    Dispatcher dispatcher = dispatchers.get();
    Caller caller = callerOf(dispatcher);
    caller.isSingleCall = true;
    try (request) {
      CompletableFuture<?> unused =
          dispatcher
              .dispatch(request, caller)
              .thenAccept(
                  reply -> {
                    try (reply) {
                      out.onNext(reply);
                      out.onCompleted();
                    }
                  });
    }
  }

  private static Caller callerOf(Dispatcher dispatcher) {
    Caller caller = dispatcher.newCaller(BufferPool.HEAP, MeteredCalls.link().line());
    caller.grant = GrpcGuard.currentGrant();
    return caller;
  }

  private Stream open(ServerCall<Frame<PsRequestMessage>, Frame<PsResponseMessage>> call) {
    Stream stream = new Stream(call);
    streams.add(stream);
    call.sendHeaders(new Metadata());
    call.request(1);
    return stream;
  }

  /** Reads the next request only while replies drain, so a slow reader cannot fill the heap. */
  private final class Stream extends ServerCall.Listener<Frame<PsRequestMessage>> {
    private final ServerCall<Frame<PsRequestMessage>, Frame<PsResponseMessage>> call;
    private final Dispatcher dispatcher = dispatchers.get();
    private final Caller caller = callerOf(dispatcher);
    private final Turn turn = new Turn(MeteredCalls.link().channel(), System::nanoTime);
    private boolean paused;
    private boolean ended;

    Stream(ServerCall<Frame<PsRequestMessage>, Frame<PsResponseMessage>> call) {
      this.call = call;
    }

    @Override
    public synchronized void onMessage(Frame<PsRequestMessage> request) {
      try (request) {
        if (!ended) {
          turn.begin();
          CompletableFuture<?> unused = dispatcher.dispatch(request, caller).thenAccept(this::send);
          if (!turn.yieldIfOver(this::askForMore)) {
            askForMore();
          }
        }
      }
    }

    private synchronized void askForMore() {
      paused = true;
      onReady();
    }

    @Override
    public synchronized void onReady() {
      if (paused && !ended && call.isReady()) {
        paused = false;
        call.request(1);
      }
    }

    @Override
    public synchronized void onHalfClose() {
      caller.hangUp(true);
      end(Status.OK);
    }

    @Override
    public synchronized void onCancel() {
      ended = true;
      onComplete();
    }

    @Override
    public synchronized void onComplete() {
      caller.hangUp(false);
      streams.remove(this);
    }

    private synchronized void send(Frame<PsResponseMessage> reply) {
      try (reply) {
        if (!ended) {
          call.sendMessage(reply);
        }
      }
    }

    synchronized void end(Status status) {
      if (!ended) {
        ended = true;
        call.close(status, new Metadata());
      }
    }
  }
}
