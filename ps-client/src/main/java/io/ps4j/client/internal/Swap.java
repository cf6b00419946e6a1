package io.ps4j.client.internal;

import io.ps4j.client.PsException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.internal.config.DurationText;
import io.ps4j.proto.internal.Payloads;
import io.ps4j.proto.v1.Holder;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.RowChunk;
import io.ps4j.proto.v1.WorkerCmdID;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/**
 * The traffic of one dispatch or combine: parcels out, parcels in, and one deadline. Each receiver
 * has its own thread and share of the bytes in flight, so that a slow one holds up no other.
 */
final class Swap {
  private static final int MAX_CHUNK_BYTES = 16 << 20;

  private record Awaited(Holder worker, CompletableFuture<?> done, boolean incoming) {}

  private final Cluster cluster;
  private final ClientSettings settings;
  private final Roster roster;
  private final Courier courier;
  private final String name;
  private final long deadlineNanos;
  private final List<Awaited> awaited = new ArrayList<>();

  Swap(Cluster cluster, Roster roster, Courier courier, String name, long deadlineNanos) {
    this.cluster = cluster;
    this.settings = cluster.settings();
    this.roster = roster;
    this.courier = courier;
    this.name = name;
    this.deadlineNanos = deadlineNanos;
  }

  /** Starts to send the rows {@code picks} of the values, which must not change any more. */
  void send(Holder receiver, RowChunk.Builder heading, float[] values, int[] picks) {
    heading.setEncoding(cluster.encoder().dispatched);
    RowChunk common =
        heading.setIncarnation(cluster.incarnation().id()).setTotal(picks.length).build();
    Runnable delivery =
        () -> {
          var window = new Window(shareOfOne(), () -> "worker " + receiver.getRank());
          var call = new Call(Operation.read(name, any -> {}), deadlineNanos, window);
          try {
            courier.deliver(receiver, call, lane -> sendChunks(call, lane, common, values, picks));
          } catch (PsException failure) {
            // Whoever has left needs no results, and may have had them with the reply lost.
            if (common.getPhase() == RowChunk.Phase.DISPATCH
                || roster.fateOf(receiver) != Fate.LEFT) {
              throw failure;
            }
          }
        };
    awaited.add(
        new Awaited(receiver, CompletableFuture.runAsync(delivery, Threads.CALLBACKS), false));
  }

  void expect(Holder sender, Parcel parcel) {
    awaited.add(new Awaited(sender, parcel.whole, true));
  }

  /** Returns once all has been sent and has come, and throws at the first sign that it will not. */
  void await(Membership membership) {
    var over = new CompletableFuture<Boolean>();
    List<CompletableFuture<?>> all = new ArrayList<>();
    for (Awaited one : awaited) {
      all.add(
          one.done.whenComplete(
              (any, failure) -> {
                if (failure != null) {
                  over.completeExceptionally(failure);
                }
              }));
    }
    CompletableFuture<?> unused =
        CompletableFuture.allOf(all.toArray(CompletableFuture<?>[]::new))
            .thenRun(() -> over.complete(true));
    while (!Waits.briefly(name, over)) {
      membership.checkOpen();
      checkSenders();
      List<Integer> missing = missing();
      if (Waits.isPast(deadlineNanos) && !missing.isEmpty()) {
        throw new PsTimeoutException(
            "%s timed out after %s: job %s is waiting for %s"
                .formatted(
                    name,
                    DurationText.describe(settings.timeout()),
                    settings.job(),
                    missing.stream()
                        .map(rank -> "worker " + rank)
                        .collect(Collectors.joining(", "))));
      }
    }
    Waits.outcome(over);
  }

  private void checkSenders() {
    for (Awaited one : awaited) {
      if (one.incoming && !one.done.isDone()) {
        Fate fate = roster.fateOf(one.worker);
        if (fate != Fate.PRESENT && !one.done.isDone()) {
          throw fate.failure(name, one.worker.getRank(), false);
        }
      }
    }
  }

  private List<Integer> missing() {
    return awaited.stream()
        .filter(one -> !one.done.isDone())
        .map(one -> one.worker.getRank())
        .distinct()
        .sorted()
        .toList();
  }

  /** No rows make one empty chunk, which tells the receiver so. */
  private void sendChunks(Call call, Lane lane, RowChunk common, float[] values, int[] picks) {
    int rowBytes = (int) RowCodec.rowBytes(common.getEncoding(), common.getDim());
    int rowsPerChunk = Math.max(1, Math.min(settings.chunkBytes(), MAX_CHUNK_BYTES) / rowBytes);
    int first = 0;
    do {
      int count = Math.min(rowsPerChunk, picks.length - first);
      RowChunk.Builder chunk = common.toBuilder().setFirst(first).setCount(count);
      call.sendChunk(lane, count * rowBytes, () -> request(chunk, values, picks));
      first += count;
    } while (first < picks.length);
  }

  private Request request(RowChunk.Builder heading, float[] values, int[] picks) {
    if (heading.getPhase() == RowChunk.Phase.DISPATCH) {
      byte[] sources = new byte[heading.getCount() * Integer.BYTES];
      Payloads.writer(sources).asIntBuffer().put(picks, heading.getFirst(), heading.getCount());
      heading.setSourceRows(Payloads.wrap(sources, sources.length));
    }
    RowChunk chunk = heading.build();
    var message = PsRequestMessage.newBuilder().setCmdId(WorkerCmdID.WORKER_ROWS_VALUE);
    var request = new Request(message.setClientId(settings.rank())).notWaitingForStart();
    cluster.encoder().plain(RowCodec.encode(request, chunk, values, picks));
    message.setData(chunk.toByteString()); // only the rows are compressed
    return request;
  }

  private ClientSettings shareOfOne() {
    return new ClientSettings(
        settings.job(),
        settings.rank(),
        settings.workerCount(),
        settings.timeout(),
        settings.connectTimeout(),
        settings.retries(),
        1,
        Math.max(1, settings.maxBytesInFlight() / Math.max(1, settings.workerCount() - 1)),
        settings.chunkBytes(),
        settings.credentials());
  }
}
