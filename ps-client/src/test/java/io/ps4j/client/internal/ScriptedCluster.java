package io.ps4j.client.internal;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import io.grpc.Server;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.ps4j.proto.internal.ShardMap;
import io.ps4j.proto.v1.Chain;
import io.ps4j.proto.v1.CreateTableRequest;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.PsServiceGrpc;
import io.ps4j.proto.v1.ServerEntry;
import io.ps4j.proto.v1.ServerIdentity;
import io.ps4j.proto.v1.Topology;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/**
 * Stands for an elastic cluster, on real sockets. It gives out a topology and creates tables, and
 * leaves every other request for the test to answer. Shard i starts on server i.
 */
final class ScriptedCluster implements AutoCloseable {
  /** A request that waits for the test. */
  record Received(int rank, PsRequestMessage request, Consumer<PsResponseMessage.Builder> out) {
    void accept() {
      out.accept(ok());
    }

    void answer(Message data) {
      out.accept(ok().setData(data.toByteString()));
    }

    void answerWithAttachment(ByteString attachment) {
      out.accept(ok().setAttachment(attachment));
    }

    void refuse(ErrorKind kind) {
      out.accept(ok().setErrCode(-1).setErrMsg("it is " + kind).setErrorKind(kind));
    }
  }

  final AtomicInteger polls = new AtomicInteger();
  private final List<Server> servers = new ArrayList<>();
  private final Set<Integer> frozen = ConcurrentHashMap.newKeySet();
  private final BlockingQueue<Received> received = new LinkedBlockingQueue<>();
  private volatile Topology topology = Topology.newBuilder().setReplicas(2).build();

  ScriptedCluster(int count) {
    for (int rank = 0; rank < count; rank++) {
      int shard = addServer();
      change(next -> next.addFounders(shard).addChains(Chain.newBuilder().addCopies(shard)));
    }
  }

  int addServer() {
    int rank = servers.size();
    try {
      servers.add(
          NettyServerBuilder.forAddress(new InetSocketAddress("127.0.0.1", 0))
              .addService(new Service(rank))
              .build()
              .start());
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
    var entry = ServerEntry.newBuilder().setAddress(address(rank)).setState(ServerEntry.State.UP);
    change(next -> next.addServers(entry));
    return rank;
  }

  String address(int rank) {
    return topology.getServersCount() > rank
        ? topology.getServers(rank).getAddress()
        : "127.0.0.1:" + servers.get(rank).getPort();
  }

  Topology topology() {
    return topology;
  }

  long epoch() {
    return topology.getEpoch();
  }

  synchronized void change(Consumer<Topology.Builder> change) {
    var next = topology.toBuilder().setEpoch(epoch() + 1).setVersion(epoch() + 1);
    change.accept(next);
    topology = next.build();
  }

  void move(int shard, int rank) {
    change(next -> next.getChainsBuilder(shard).setCopies(0, rank));
  }

  /** Takes the server for dead, and gives the shard of its number to the heir. */
  void depose(int rank, int heir) {
    change(
        next -> {
          next.getServersBuilder(rank).setState(ServerEntry.State.DOWN);
          next.getChainsBuilder(rank).setCopies(0, heir);
        });
  }

  void kill(int rank) throws InterruptedException {
    servers.get(rank).shutdownNow().awaitTermination();
  }

  /** It keeps its connections, and answers nothing more. */
  void freeze(int rank) {
    frozen.add(rank);
  }

  Received next() throws InterruptedException {
    return Objects.requireNonNull(received.poll(30, TimeUnit.SECONDS), "no request came");
  }

  boolean hasMore() {
    return !received.isEmpty();
  }

  @Override
  public void close() {
    servers.forEach(Server::shutdownNow);
  }

  private static PsResponseMessage.Builder ok() {
    return PsResponseMessage.newBuilder().setErrCode(0).setErrMsg("");
  }

  private void serve(Received call) throws InvalidProtocolBufferException {
    switch (PsCmdID.forNumber(call.request.getCmdId())) {
      case PS_HELLO ->
          call.answer(
              ServerIdentity.newBuilder()
                  .setRank(call.rank)
                  .setShardMap(ShardMap.of(topology).toProto())
                  .build());
      case PS_GET_TOPOLOGY -> {
        polls.incrementAndGet();
        call.answer(topology);
      }
      case PS_LIST_TABLES -> call.accept();
      case PS_CREATE_TABLE -> {
        change(any -> {});
        var table = CreateTableRequest.parseFrom(call.request.getData()).getTable();
        call.answer(table.toBuilder().setId(0).setUid(7).build());
      }
      default -> received.add(call);
    }
  }

  private final class Service extends PsServiceGrpc.PsServiceImplBase {
    private final int rank;

    Service(int rank) {
      this.rank = rank;
    }

    @Override
    public StreamObserver<PsRequestMessage> stream(StreamObserver<PsResponseMessage> out) {
      ((ServerCallStreamObserver<PsResponseMessage>) out).setOnCancelHandler(() -> {});
      return new StreamObserver<>() {
        @Override
        public void onNext(PsRequestMessage request) {
          try {
            serve(new Received(rank, request, reply -> send(request, reply)));
          } catch (InvalidProtocolBufferException unreadable) {
            throw new UncheckedIOException(unreadable);
          }
        }

        @Override
        public void onError(Throwable gone) {}

        @Override
        public void onCompleted() {}

        private synchronized void send(PsRequestMessage request, PsResponseMessage.Builder reply) {
          if (epoch() > request.getEpoch()) {
            reply.setEpoch(epoch());
          }
          if (!frozen.contains(rank)) {
            out.onNext(reply.setRequestId(request.getRequestId()).build());
          }
        }
      };
    }
  }
}
