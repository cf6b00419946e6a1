package io.ps4j.client.internal;

import io.ps4j.client.PsInvalidCallException;
import io.ps4j.proto.internal.BufferPool;
import io.ps4j.proto.internal.Payloads;
import io.ps4j.proto.v1.Attendee;
import io.ps4j.proto.v1.Collect;
import io.ps4j.proto.v1.Gathering;
import io.ps4j.proto.v1.Meeting;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import java.util.List;
import java.util.function.BiFunction;

/** allReduce and broadcast: each worker stores chunks on the servers, and fetches their sums. */
final class Collective {
  /** The same for all workers, whatever their settings. */
  private static final int CHUNK_FLOATS = 1 << 16;

  private final Cluster cluster;
  private final Membership membership;

  Collective(Cluster cluster, Membership membership) {
    this.cluster = cluster;
    this.membership = membership;
  }

  /**
   * Fills {@code into} with the sum of the senders' values.
   *
   * @param root the only sender, or -1 for all
   */
  synchronized void run(float[] values, int root, float[] into) {
    String name =
        root < 0
            ? "allReduce of " + values.length + " floats"
            : "broadcast of " + values.length + " floats from worker " + root;
    long deadline = membership.deadline();
    long ticket = membership.openTicket();
    try {
      var collect = Collect.newBuilder().setJob(cluster.settings().job()).setTicket(ticket);
      if (root < 0 || root == cluster.settings().rank()) {
        forEachChunk(name, values.length, (from, count) -> store(collect, values, from, count));
      }
      var meeting = Meeting.newBuilder().setKind(Meeting.Kind.COLLECTIVE).setTicket(ticket);
      Gathering met = membership.meet(name, meeting.setPurpose(name), deadline);
      List<Attendee> senders =
          met.getAttendeesList().stream().filter(one -> root < 0 || one.getRank() == root).toList();
      if (senders.isEmpty()) {
        throw new PsInvalidCallException(name + " failed: that worker has left the job");
      }
      collect.setGathering(met.toBuilder().clearAttendees().addAllAttendees(senders));
      forEachChunk(name, values.length, (from, count) -> fetch(collect, into, from, count));
    } finally {
      membership.closeTicket(ticket);
    }
  }

  private void forEachChunk(
      String name, int length, BiFunction<Integer, Integer, Request> request) {
    cluster
        .calls()
        .run(
            Operation.read(
                name,
                call -> {
                  for (int chunk = 0; (long) chunk * CHUNK_FLOATS < length; chunk++) {
                    int from = chunk * CHUNK_FLOATS;
                    int count = Math.min(CHUNK_FLOATS, length - from);
                    Lane lane = cluster.server(chunk % cluster.size()).dense();
                    call.sendChunk(lane, count * Float.BYTES, () -> request.apply(from, count));
                  }
                }));
  }

  private Request store(Collect.Builder collect, float[] values, int from, int count) {
    byte[] buffer = BufferPool.take(count * Float.BYTES);
    Payloads.writer(buffer).asFloatBuffer().put(values, from, count);
    return cluster
        .request(message(collect, from).setAttachment(Payloads.wrap(buffer, count * Float.BYTES)))
        .owning(buffer);
  }

  private Request fetch(Collect.Builder collect, float[] into, int from, int count) {
    return cluster
        .request(message(collect, from))
        .onReply(reply -> Payloads.floats(reply.getAttachment(), count).get(into, from, count));
  }

  private static PsRequestMessage.Builder message(Collect.Builder collect, int from) {
    return Request.message(PsCmdID.PS_COLLECT)
        .setData(collect.setChunk(from / CHUNK_FLOATS).build().toByteString());
  }
}
