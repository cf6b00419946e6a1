package io.ps4j.client.internal;

import io.ps4j.proto.internal.Buffer;
import io.ps4j.proto.internal.BundleBody;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.internal.Framing;
import io.ps4j.proto.internal.Packer;
import io.ps4j.proto.internal.ShardMap;
import io.ps4j.proto.v1.BundleResponse;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsResponseMessage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/** Runs several operations as one call, with their requests to each server packed into few. */
final class Bundler {
  /*
   * Each operation has a call of its own, so that it fails under its own name, but hands its
   * requests to this instead of to a lane. They are copied into an envelope for their server, which
   * leaves when it is full or at the end.
   *
   * A server runs an envelope's parts in order. Envelopes have no order, so one with a part that
   * must follow another waits until that has been answered. By a later map a key may have another
   * server, so a part that was routed by one waits for all that came before it.
   */

  /** {@code after} is the index of the last step that this one must follow, or {@link #ANY}. */
  private record Step(Operation<?> operation, int after, boolean packed) {}

  static final int ANY = -1;

  private static final int NAMED_STEPS = 4;

  /** With more chunks for each server, copying a step costs more than its round trip. */
  private static final int MAX_PACKED_CHUNKS = 16;

  /** The parts share the limit on decompressed bytes, and keys can triple a part's size. */
  private static final int MAX_ENVELOPE_BYTES = Packer.MAX_DECOMPRESSED_BYTES / 4;

  private static final class Envelope {
    final BundleBody body = new BundleBody();
    final List<Exchange> parts = new ArrayList<>();
    final int firstStep;
    final int shard;
    int after = ANY;
    int bytes;
    boolean counted;

    Envelope(int firstStep, int shard) {
      this.shard = shard;
      this.firstStep = firstStep;
    }
  }

  private final Cluster cluster;
  private final List<Step> steps = new ArrayList<>();
  private final SharedSorts sorts;
  private final boolean packs;
  private final List<Call> calls = new ArrayList<>();

  /** The map that has routed the parts in the open envelopes. */
  private ShardMap map;

  private @Nullable Envelope[] open;

  /** By server: the first step of which a request may be unanswered. */
  private int[] firstInFlight;

  private final Queue<Exchange> unanswered = new ConcurrentLinkedQueue<>();

  /** Unless it {@code packs}, every request travels alone. */
  Bundler(Cluster cluster, boolean packs, SharedSorts sorts) {
    this.cluster = cluster;
    this.packs = packs;
    this.sorts = sorts;
    startOn(cluster.map());
  }

  private void startOn(ShardMap next) {
    map = next;
    open = new Envelope[next.servers().size()];
    firstInFlight = new int[open.length];
    Arrays.fill(firstInFlight, Integer.MAX_VALUE);
  }

  /** Returns the index of the new step, which moves about so many floats. */
  int add(Operation<?> operation, long floats, int after) {
    long most = (long) MAX_PACKED_CHUNKS * cluster.chunkBytes() * cluster.size();
    steps.add(new Step(operation, after, packs && floats * Float.BYTES <= Math.max(most, 1 << 20)));
    return steps.size() - 1;
  }

  int add(Part part, boolean fresh, int after) {
    return add(part.remote().operation(fresh, sorts), part.floats(), after);
  }

  /** It fails as the first step that does, with the other failures attached. */
  Operation<Void> operation() {
    if (steps.size() == 1) {
      return steps
          .get(0)
          .operation
          .then(
              () -> {
                sorts.giveBack();
                return Operation.nothing();
              });
    }
    return sending()
        .then(
            () -> {
              throwFirst(outcomes());
              return Operation.nothing();
            });
  }

  /** Blocks, and returns the failures by step. One of the whole call stands for every step. */
  Map<Integer, RuntimeException> run() {
    try {
      if (steps.size() > 1) {
        cluster.calls().run(sending());
        return outcomes();
      }
      steps.forEach(only -> cluster.calls().run(only.operation));
      sorts.giveBack();
      return Map.of();
    } catch (RuntimeException failure) {
      calls.forEach(call -> call.fail(failure)); // none may write to the caller's arrays now
      Map<Integer, RuntimeException> failures = new TreeMap<>();
      for (int step = 0; step < steps.size(); step++) {
        failures.put(step, failure);
      }
      return failures;
    }
  }

  static void throwFirst(Map<?, RuntimeException> failures) {
    Failures.throwIfAny(failures.values().stream().distinct().reduce(Failures::attach));
  }

  private Operation<Void> sending() {
    boolean changes = false;
    StringJoiner name = new StringJoiner(", ");
    for (int step = 0; step < steps.size(); step++) {
      changes |= steps.get(step).operation.changesState;
      if (step < NAMED_STEPS) {
        name.add(steps.get(step).operation.name);
      }
    }
    if (steps.size() > NAMED_STEPS) {
      name.add("and " + (steps.size() - NAMED_STEPS) + " more");
    }
    return changes
        ? Operation.change(name.toString(), this::send)
        : Operation.read(name.toString(), this::send);
  }

  private Map<Integer, RuntimeException> outcomes() {
    Map<Integer, RuntimeException> failures = new TreeMap<>();
    for (int step = 0; step < steps.size(); step++) {
      RuntimeException failure = calls.get(step).failure();
      if (failure == null) {
        try {
          Object unused = steps.get(step).operation.result.get();
        } catch (RuntimeException ofThisStep) {
          failures.put(step, ofThisStep);
        }
      } else {
        failure.fillInStackTrace(); // it was made on a connection's thread
        failures.put(step, failure);
      }
    }
    sorts.giveBack();
    return failures;
  }

  private void send(Call whole) {
    CompletableFuture<?> unused = whole.settled.thenRun(() -> abandon(whole));
    for (Step step : steps) {
      Call call = whole.part(step.operation);
      calls.add(call);
      if (step.packed) {
        call.outlet = (lane, request, bytes) -> pack(whole, call, lane.peer(), request, bytes);
      } else {
        if (step.after != ANY) {
          postAll(whole);
          whole.awaitAnswers();
        }
        Arrays.setAll(firstInFlight, rank -> Math.min(firstInFlight[rank], calls.size() - 1));
        whole.waitFor(call);
      }
      try {
        RuntimeException failure = whole.failure();
        if (failure != null) {
          throw failure;
        }
        step.operation.sender.accept(call);
      } finally {
        call.release(0);
      }
    }
    postAll(whole);
  }

  private void postAll(Call whole) {
    for (int rank = 0; rank < open.length; rank++) {
      post(whole, rank);
    }
  }

  private void pack(Call whole, Call call, Peer server, Request request, int bytes) {
    ShardMap routedBy = request.routedBy;
    if (routedBy != null && !routedBy.equals(map)) {
      postAll(whole);
      whole.awaitAnswers();
      startOn(routedBy);
    }
    int rank = 0;
    while (!cluster.server(rank).peer().equals(server)) {
      rank++;
    }
    Exchange part = new Exchange(call, request, 0);
    unanswered.add(part);
    Envelope envelope = open[rank];
    // A chunk's size counts only its floats, and a push and a pull should fit side by side.
    if (envelope != null
        && ((long) envelope.bytes + bytes > Math.min(3L * cluster.chunkBytes(), MAX_ENVELOPE_BYTES)
            || envelope.parts.size() == BundleBody.MAX_PARTS)) {
      post(whole, rank);
      envelope = null;
    }
    int step = calls.size() - 1;
    if (envelope == null) {
      envelope = new Envelope(step, request.shard);
      open[rank] = envelope;
    }
    envelope.body.add(request.whole().message.build());
    request.owning(Buffer.NONE);
    envelope.parts.add(part);
    envelope.bytes += bytes;
    envelope.counted |= request.isCounted();
    envelope.after = Math.max(envelope.after, steps.get(step).after);
  }

  private void post(Call whole, int rank) {
    Envelope envelope = open[rank];
    if (envelope == null) {
      return;
    }
    open[rank] = null;
    if (firstInFlight[rank] <= envelope.after) {
      whole.awaitAnswers();
      Arrays.fill(firstInFlight, Integer.MAX_VALUE);
    }
    firstInFlight[rank] = Math.min(firstInFlight[rank], envelope.firstStep);
    Cluster.Server server = cluster.server(rank);
    whole.sendChunk(server.sparse().next(), envelope.bytes, () -> request(envelope, server.peer()));
  }

  private Request request(Envelope envelope, Peer server) {
    Request request =
        cluster
            .request(Request.message(PsCmdID.PS_BUNDLE))
            .forShard(map, envelope.shard)
            .carrying(Framing.ATTACHMENT, envelope.body.buffer(), envelope.body.size())
            .onReply(reply -> unpack(reply, envelope.parts, server));
    request.sequences = envelope.parts.size();
    return envelope.counted ? request.countedOnce() : request;
  }

  private void unpack(PsResponseMessage reply, List<Exchange> parts, Peer server) {
    BundleResponse replies = BundleBody.parse(reply.getAttachment(), BundleResponse.parser());
    if (replies.getPartsCount() != parts.size()) {
      throw new IllegalArgumentException(
          "%d parts got %d replies".formatted(parts.size(), replies.getPartsCount()));
    }
    String name = server.toString();
    for (int i = 0; i < parts.size(); i++) {
      unanswered.remove(parts.get(i));
      parts.get(i).answer(Frame.of(replies.getParts(i)), name);
    }
  }

  /** Ends the steps' own calls, for those who follow them. */
  private void abandon(Call whole) {
    RuntimeException failure = whole.failure();
    if (failure != null) {
      unanswered.forEach(part -> part.fail(failure));
    }
  }
}
