package io.ps4j.server.internal;

import com.google.protobuf.ByteString;
import io.ps4j.client.internal.PeerLine;
import io.ps4j.proto.internal.Buffer;
import io.ps4j.proto.v1.ChangeBatch;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.Topology;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Carries changes, in order and in batches, to one other server. Thread-safe. */
final class Link {
  private static final int BATCH_BYTES = 1 << 20;
  private static final long RESEND_MILLIS = 20;

  private static final int SILENT_TICKS = 5;

  private record Sent(Tail tail, long term, Change change) {}

  private final int rank;
  private final PeerLine line;
  private final Supplier<Topology> topology;
  private final ScheduledExecutorService timer;
  private final Queue<Sent> queued = new ConcurrentLinkedQueue<>();

  /** The version of the last topology that it has sent along. */
  private volatile long toldVersion;

  private final AtomicInteger openBatches = new AtomicInteger();
  private final AtomicInteger silentTicks = new AtomicInteger();

  Link(int rank, PeerLine line, Supplier<Topology> topology, ScheduledExecutorService timer) {
    this.rank = rank;
    this.line = line;
    this.topology = topology;
    this.timer = timer;
  }

  /** Under the shard's lock. It goes out with the next {@link #flush}. */
  void add(Tail tail, long term, Change change) {
    change.buffer().retain();
    queued.add(new Sent(tail, term, change));
  }

  /** The caller holds no shard's lock. */
  synchronized void flush() {
    while (!queued.isEmpty()) {
      List<Sent> batch = new ArrayList<>();
      int bytes = 0;
      boolean isSlow = queued.element().change.waitsForLearners(); // a batch has one reply
      while (bytes < BATCH_BYTES
          && !queued.isEmpty()
          && queued.element().change.waitsForLearners() == isSlow) {
        Sent next = queued.remove();
        batch.add(next);
        bytes += Change.HEAD_BYTES + next.change.length();
      }
      openBatches.incrementAndGet();
      send(batch, bytes, replyThatSettles(batch));
    }
  }

  /** So that the first change waits for no connection. */
  void connect() {
    CompletableFuture<?> unused =
        line.send(PsRequestMessage.newBuilder().setCmdId(PsCmdID.PS_GET_TOPOLOGY_VALUE));
  }

  /** For a server that is down, whose connection may never say so. */
  void reset() {
    line.reset("the server is down");
  }

  /** Called each second. This connection may be dead while the heartbeats' is not. */
  void tick() {
    if (openBatches.get() > 0 && silentTicks.incrementAndGet() > SILENT_TICKS) {
      silentTicks.set(0);
      line.reset("no change has been acknowledged for " + SILENT_TICKS + " s");
    }
  }

  void close() {
    line.close();
  }

  private CompletableFuture<PsResponseMessage> replyThatSettles(List<Sent> batch) {
    Thread sender = Thread.currentThread();
    var future = new CompletableFuture<PsResponseMessage>();
    CompletableFuture<?> unused =
        future.whenComplete(
            (reply, failure) -> {
              if (Thread.currentThread() == sender) { // it may hold its stream's lock
                timer.execute(() -> settle(batch, reply));
              } else {
                settle(batch, reply);
              }
            });
    return future;
  }

  private void send(List<Sent> batch, int bytes, CompletableFuture<PsResponseMessage> reply) {
    try {
      Buffer body = line.take(bytes);
      ByteBuffer out = body.bytes();
      batch.forEach(one -> one.change.writeTo(out, one.tail.shardNumber(), one.term));
      Topology latest = topology.get();
      var head = ChangeBatch.newBuilder().setTopologyVersion(latest.getVersion());
      head.setReceiver(latest.getServers(rank).getIncarnation()).setFormat(Change.FORMAT);
      if (toldVersion < latest.getVersion()) {
        toldVersion = latest.getVersion();
        head.setTopology(latest);
      }
      var request = PsRequestMessage.newBuilder().setCmdId(PsCmdID.PS_REPLICATE_VALUE);
      line.send(request.setData(head.build().toByteString()), body, bytes, reply);
    } catch (OutOfMemoryError failure) {
      reply.completeExceptionally(failure);
    } finally {
      batch.forEach(one -> one.change.buffer().release());
    }
  }

  /** The reply has a byte for each change: 1 if every later copy has it. */
  private void settle(List<Sent> batch, @Nullable PsResponseMessage reply) {
    openBatches.decrementAndGet();
    silentTicks.set(0);
    ByteString taken = reply == null || reply.getErrCode() < 0 ? null : reply.getData();
    if (taken == null) {
      toldVersion = 0;
    }
    List<Tail> refused = new ArrayList<>();
    for (int i = 0; i < batch.size(); i++) {
      Sent sent = batch.get(i);
      if (taken != null && (taken.byteAt(i) == 1 || Safeguards.WITHOUT_FENCING)) {
        sent.tail.acknowledge(sent.term, sent.change);
      } else if (sent.tail.needsResend(sent.term)) {
        refused.add(sent.tail);
      }
    }
    if (!refused.isEmpty()) {
      Future<?> unused =
          timer.schedule(() -> resend(refused), RESEND_MILLIS, TimeUnit.MILLISECONDS);
    }
  }

  private void resend(List<Tail> tails) {
    tails.forEach(Tail::resendIfDue);
    flush();
  }
}
