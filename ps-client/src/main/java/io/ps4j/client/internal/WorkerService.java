package io.ps4j.client.internal;

import com.google.protobuf.InvalidProtocolBufferException;
import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.ps4j.client.internal.security.Grant;
import io.ps4j.client.internal.security.GrpcGuard;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.PsServiceGrpc;
import io.ps4j.proto.v1.RowChunk;
import io.ps4j.proto.v1.ServerIdentity;
import io.ps4j.proto.v1.WorkerCmdID;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A worker's own PsService. It runs on an event loop, so nothing here blocks. */
final class WorkerService extends PsServiceGrpc.PsServiceImplBase {
  private final PsResponseMessage greeting;
  private final Inbox inbox;
  private final Mailboxes mailboxes;
  private final Set<Requests> streams = ConcurrentHashMap.newKeySet();

  WorkerService(Cluster cluster, Inbox inbox, Mailboxes mailboxes) {
    this.inbox = inbox;
    this.mailboxes = mailboxes;
    var identity = ServerIdentity.newBuilder().setRank(cluster.settings().rank());
    greeting =
        Answers.of(identity.setIncarnation(cluster.incarnation().id()).build().toByteString());
  }

  @Override
  public void service(PsRequestMessage request, StreamObserver<PsResponseMessage> out) {
    // With a handler for it, the reply to a caller who has gone is dropped, and throws nothing.
    ((ServerCallStreamObserver<PsResponseMessage>) out).setOnCancelHandler(() -> {});
    answer(
        request,
        reply -> {
          out.onNext(reply);
          out.onCompleted();
        });
  }

  @Override
  public StreamObserver<PsRequestMessage> stream(StreamObserver<PsResponseMessage> out) {
    var stream = new Requests((ServerCallStreamObserver<PsResponseMessage>) out);
    streams.add(stream);
    stream.start();
    return stream;
  }

  /** Streams never end by themselves, and a graceful shutdown would wait for them. */
  void endStreams() {
    streams.forEach(
        stream -> stream.end(Status.UNAVAILABLE.withDescription("it has left the job")));
  }

  private void answer(PsRequestMessage request, Consumer<PsResponseMessage> out) {
    CompletableFuture<PsResponseMessage> reply;
    try {
      int command = request.getCmdId();
      reply =
          command >= 0 && command < Inbox.TYPES
              ? inbox.accept(request)
              : CompletableFuture.completedFuture(ownCommand(request));
    } catch (IllegalArgumentException | InvalidProtocolBufferException malformed) {
      String text = String.valueOf(malformed.getMessage());
      reply = CompletableFuture.completedFuture(Answers.error(ErrorKind.INVALID, text));
    }
    boolean hasId = request.hasRequestId();
    long id = request.getRequestId();
    CompletableFuture<?> unused =
        reply.thenAccept(one -> out.accept(hasId ? one.toBuilder().setRequestId(id).build() : one));
  }

  private PsResponseMessage ownCommand(PsRequestMessage request)
      throws InvalidProtocolBufferException {
    return switch (request.getCmdId()) {
      case PsCmdID.PS_HELLO_VALUE -> greeting;
      case WorkerCmdID.WORKER_ROWS_VALUE -> {
        mailboxes.put(RowChunk.parseFrom(request.getData()), RowCodec.bodyOf(request));
        yield Answers.DONE;
      }
      default ->
          Answers.error(
              ErrorKind.NOT_SERVED,
              "this is a worker, which takes message types from 0 to %d, got %s"
                  .formatted(Inbox.TYPES - 1, Integer.toUnsignedString(request.getCmdId())));
    };
  }

  /** Reads the next request only while replies drain, so a slow reader cannot fill the heap. */
  private final class Requests implements StreamObserver<PsRequestMessage> {
    private final ServerCallStreamObserver<PsResponseMessage> out;
    private final @Nullable Grant grant = GrpcGuard.currentGrant();
    private int unanswered;
    private boolean paused;
    private boolean lastHasCome;
    private boolean ended;

    Requests(ServerCallStreamObserver<PsResponseMessage> out) {
      this.out = out;
    }

    void start() {
      out.disableAutoRequest();
      out.setOnReadyHandler(this::readOn);
      out.setOnCancelHandler(this::forget);
      out.request(1);
    }

    @Override
    public synchronized void onNext(PsRequestMessage request) {
      if (grant != null && grant.role() == null) {
        end(Status.UNAUTHENTICATED.withDescription(grant.whyNoRole()));
      }
      if (!ended) {
        unanswered++;
        answer(request, this::send);
        paused = true;
        readOn();
      }
    }

    @Override
    public void onError(Throwable cause) {
      forget();
    }

    @Override
    public synchronized void onCompleted() {
      lastHasCome = true;
      endIfDone();
    }

    synchronized void end(Status status) {
      if (!ended) {
        forget();
        if (status.isOk()) {
          out.onCompleted();
        } else {
          out.onError(status.asException());
        }
      }
    }

    private synchronized void send(PsResponseMessage reply) {
      unanswered--;
      if (!ended) {
        out.onNext(reply);
        endIfDone();
      }
    }

    private void endIfDone() {
      if (lastHasCome && unanswered == 0) {
        end(Status.OK);
      }
    }

    private synchronized void readOn() {
      if (paused && !ended && out.isReady()) {
        paused = false;
        out.request(1);
      }
    }

    private synchronized void forget() {
      ended = true;
      streams.remove(this);
    }
  }
}
