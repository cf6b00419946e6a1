package io.ps4j.server.internal;

import io.ps4j.proto.internal.BufferPool;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.internal.Payloads;
import io.ps4j.proto.v1.Attendee;
import io.ps4j.proto.v1.Collect;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.Gathering;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** This server's chunks of the workers' allReduce and broadcast calls. Thread-safe. */
final class Collectives {
  /*
   * A worker stores its chunks, meets the others, and fetches the sums. It starts its next call only
   * once it has fetched every chunk, by when all that it stored has been summed. A job's sums are
   * needed until its next gathering, or else until its slowest worker has surely timed out.
   */

  private static final Duration MEMORY = Duration.ofMinutes(10);

  private record Stored(long ticket, Map<Integer, float[]> chunks) {}

  private record Sums(Gathering gathering, Map<Integer, float[]> chunks, Future<?> expiry) {}

  private final Map<Long, Stored> byIncarnation = new HashMap<>();
  private final Map<String, Sums> byJob = new HashMap<>();
  private final ScheduledThreadPoolExecutor timer = Daemons.timer("ps4j-collectives");

  Collectives() {
    timer.setRemoveOnCancelPolicy(true);
  }

  Frame<PsResponseMessage> collect(PsRequestMessage request, Collect collect, Caller caller) {
    if (!collect.hasGathering()) {
      float[] chunk = new float[request.getAttachment().size() / Float.BYTES];
      Payloads.floats(request.getAttachment(), chunk.length).get(chunk);
      store(caller.incarnation(), collect, chunk);
      return Replies.done(request);
    }
    float[] sum = sumOf(collect);
    byte[] reply = BufferPool.take(sum.length * Float.BYTES);
    Payloads.writer(reply).asFloatBuffer().put(sum);
    return Replies.withAttachment(request, reply, sum.length * Float.BYTES);
  }

  synchronized void forget(long incarnation) {
    byIncarnation.remove(incarnation);
  }

  void close() {
    timer.shutdown();
  }

  private synchronized void store(long incarnation, Collect collect, float[] chunk) {
    Stored stored = byIncarnation.get(incarnation);
    if (stored == null || stored.ticket < collect.getTicket()) {
      stored = new Stored(collect.getTicket(), new HashMap<>());
      byIncarnation.put(incarnation, stored);
    }
    if (stored.ticket == collect.getTicket()) {
      stored.chunks.put(collect.getChunk(), chunk);
    }
  }

  private synchronized float[] sumOf(Collect collect) {
    Sums sums = byJob.get(collect.getJob());
    if (sums != null && sums.gathering.equals(collect.getGathering())) {
      return sums.chunks.computeIfAbsent(collect.getChunk(), any -> add(collect));
    }
    float[] first = add(collect); // throws for a late copy of a request, which so displaces nothing
    if (sums != null) {
      sums.expiry.cancel(false);
    }
    Future<?> expiry =
        timer.schedule(() -> expire(collect), MEMORY.toMillis(), TimeUnit.MILLISECONDS);
    byJob.put(
        collect.getJob(),
        new Sums(collect.getGathering(), new HashMap<>(Map.of(collect.getChunk(), first)), expiry));
    return first;
  }

  private float[] add(Collect collect) {
    float[] sum = null;
    for (Attendee attendee : collect.getGathering().getAttendeesList()) {
      Stored stored = byIncarnation.get(attendee.getIncarnation());
      boolean current = stored != null && stored.ticket == attendee.getTicket();
      float[] chunk = stored != null && current ? stored.chunks.remove(collect.getChunk()) : null;
      if (chunk == null || (sum != null && chunk.length != sum.length)) {
        throw new Refusal(
            ErrorKind.EXPIRED, "it no longer has the values of worker " + attendee.getRank());
      }
      for (int i = 0; sum != null && i < sum.length; i++) {
        sum[i] += chunk[i];
      }
      sum = sum == null ? chunk : sum;
    }
    if (sum == null) {
      throw Refusal.invalid("a gathering needs an attendee");
    }
    return sum;
  }

  private synchronized void expire(Collect collect) {
    Sums sums = byJob.get(collect.getJob());
    if (sums != null && sums.gathering.equals(collect.getGathering())) {
      byJob.remove(collect.getJob());
    }
  }
}
