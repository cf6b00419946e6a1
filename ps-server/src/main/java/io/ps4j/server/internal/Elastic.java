package io.ps4j.server.internal;

import com.google.protobuf.ByteString;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.internal.Payloads;
import io.ps4j.proto.v1.Digests;
import io.ps4j.proto.v1.DrainRequest;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.Proposal;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.Topology;
import io.ps4j.server.internal.council.Council;
import java.nio.ByteBuffer;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a server of an elastic cluster has beyond one of a fixed cluster. Thread-safe. */
final class Elastic {
  private static final int RELAY_THREADS = 16;
  private static final long MAX_RELAYED_BYTES = 64 << 20;
  private static final long BYTES_PER_REQUEST = 1 << 10;

  /** These touch no shard, and so need no lease. */
  private static final Set<PsCmdID> ALWAYS_SERVED =
      EnumSet.of(
          PsCmdID.PS_HELLO,
          PsCmdID.PS_COUNCIL,
          PsCmdID.PS_REPLICATE,
          PsCmdID.PS_GET_TOPOLOGY,
          PsCmdID.PS_GET_DIGESTS,
          PsCmdID.PS_GET_STATS,
          PsCmdID.PS_DRAIN,
          PsCmdID.PS_CREATE_TABLE,
          PsCmdID.PS_DROP_TABLE,
          PsCmdID.PS_LIST_TABLES,
          PsCmdID.PS_RUN_JOB,
          PsCmdID.PS_START_PROFILER,
          PsCmdID.PS_STOP_PROFILER,
          PsCmdID.PS_STOP_SERVER);

  final Replication replication;
  private final Shards shards;
  private final Council council;
  private final Mover mover;
  private final Forwarder forwarder;
  private final Relay relay;
  private final AtomicLong relayedBytes = new AtomicLong();

  /** For work that blocks. */
  private final ScheduledThreadPoolExecutor pool = Daemons.timer("ps4j-relay");

  Elastic(Host host, Replication replication) {
    this.replication = replication;
    shards = host.shards();
    council = replication.council;
    mover = new Mover(host, replication);
    forwarder = new Forwarder(replication);
    relay = new Relay(host, forwarder);
    pool.setCorePoolSize(RELAY_THREADS);
    replication.onAdopted(any -> mover.wake());
    replication.onAdopted(forwarder::adopt);
    replication.onAdopted(topology -> RelayRehearsal.startIfDue(topology, host, forwarder));
  }

  /**
   * No server sees all of a client's streams, so ledgers go by age alone: once they have been idle
   * for a session's lease, and the client is not connected here.
   */
  void expireLedgers(LongPredicate isConnected) {
    long period = Sessions.LEASE.toMillis();
    Runnable expiry =
        () -> {
          for (Shard shard : shards.owned) {
            try {
              shard.change(
                  () ->
                      shard.ledgers.idleSinceLastAsked().stream()
                          .filter(client -> !isConnected.test(client))
                          .forEach(shard::forget));
            } catch (Refusal moved) {
              // Its new primary will see to it.
            }
          }
        };
    Future<?> unused = pool.scheduleWithFixedDelay(expiry, period, period, TimeUnit.MILLISECONDS);
  }

  /** Stands in front of the handlers, and tells a caller whose map is old. */
  CompletableFuture<Frame<PsResponseMessage>> around(
      Frame<PsRequestMessage> frame,
      Supplier<CompletableFuture<Frame<PsResponseMessage>>> handler) {
    PsRequestMessage request = frame.head();
    Refusal refusal = refusalOf(request);
    CompletableFuture<Frame<PsResponseMessage>> reply;
    if (refusal != null) {
      reply = CompletableFuture.completedFuture(Replies.error(request, refusal));
    } else if (request.getRelay()) {
      reply = relay(frame);
    } else {
      reply = Commit.around(request, handler);
    }
    return reply.thenApply(
        ready -> {
          long epoch = shards.map.epoch();
          return epoch > request.getEpoch()
              ? ready.withHead(ready.head().toBuilder().setEpoch(epoch).build())
              : ready;
        });
  }

  /** For the commands that only an elastic cluster has. */
  CompletableFuture<ByteString> answer(PsCmdID command, PsRequestMessage request) {
    return switch (command) {
      case PS_COUNCIL -> council.answer(ByteString.copyFrom(Payloads.reader(request.getData())));
      case PS_GET_DIGESTS -> CompletableFuture.supplyAsync(this::digests, pool);
      case PS_DRAIN ->
          AgreedTables.propose(
                  council,
                  Proposal.newBuilder().setDrain(Bodies.parse(request, DrainRequest.parser())))
              .thenApply(Topology::toByteString);
      default -> CompletableFuture.completedFuture(replication.topology().toByteString());
    };
  }

  void close() {
    mover.close();
    replication.close();
    forwarder.close();
    pool.shutdown();
  }

  private @Nullable Refusal refusalOf(PsRequestMessage request) {
    if (request.getShardsCount() == 0
        && ALWAYS_SERVED.contains(PsCmdID.forNumber(request.getCmdId()))) {
      return null;
    }
    if (!council.holdsLease() && !Safeguards.WITHOUT_FENCING) {
      return new Refusal(ErrorKind.BUSY, "it is not in touch with a majority of the servers");
    }
    long epoch = shards.map.epoch();
    if (request.getEpoch() > epoch || (request.getRelayed() && request.getEpoch() < epoch)) {
      return new Refusal(
          ErrorKind.BUSY,
          "the request is of epoch %d, and it is at %d".formatted(request.getEpoch(), epoch));
    }
    return null;
  }

  private CompletableFuture<Frame<PsResponseMessage>> relay(Frame<PsRequestMessage> frame) {
    if (relayedBytes.get() > MAX_RELAYED_BYTES) {
      var refusal = new Refusal(ErrorKind.BUSY, "it has too many requests to pass on");
      return CompletableFuture.completedFuture(Replies.error(frame.head(), refusal));
    }
    PsRequestMessage own = withOwnBytes(frame.message());
    long bytes = own.getSerializedSize() + BYTES_PER_REQUEST;
    relayedBytes.addAndGet(bytes);
    Allowance allowance = Allowance.current();
    return CompletableFuture.supplyAsync(() -> allowance.spendOn(() -> relay.answer(own)), pool)
        .whenComplete((reply, failure) -> relayedBytes.addAndGet(-bytes));
  }

  private ByteString digests() {
    var digests = Digests.newBuilder();
    for (Replica replica : replication.replicas) {
      synchronized (replica.shard) {
        replica.digest().ifPresent(digests::addShards);
      }
    }
    return digests.build().toByteString();
  }

  private static PsRequestMessage withOwnBytes(PsRequestMessage request) {
    return Bodies.parse(ByteBuffer.wrap(request.toByteArray()), PsRequestMessage.parser());
  }
}
