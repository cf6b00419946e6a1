package io.ps4j.client.internal;

import com.google.protobuf.ByteString;
import io.ps4j.proto.internal.Payloads;
import io.ps4j.proto.v1.GeoRequest;
import io.ps4j.proto.v1.GeoResponse;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.table.SparseSpec;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Reads the rows of a sparse table that any worker has pushed to since this one last asked. */
final class GeoChanges {
  @SuppressWarnings("ArrayRecordComponent")
  private record Page(long[] keys, float[] values, boolean more) {}

  private final Cluster cluster;
  private final TableRef table;
  private final int dim;

  /** A retry keeps its number, and so gets the keys of a reply that was lost. */
  private long sequence = ThreadLocalRandom.current().nextLong();

  private boolean tracked;

  GeoChanges(Cluster cluster, TableRef table) {
    this.cluster = cluster;
    this.table = table;
    this.dim = ((SparseSpec) table.spec()).dim();
  }

  /** Has the servers keep a set of changed keys for each worker of the job. */
  void track() {
    if (!tracked) {
      int[] ranks = IntStream.range(0, cluster.size()).toArray();
      var request = geoRequest().setWorkers(cluster.settings().workerCount()).build();
      ask(PsCmdID.PS_TRACK_GEO, request, ranks, (rank, reply) -> {});
      tracked = true;
    }
  }

  /** Hands over keys with their weights, on this thread. */
  void pull(BiConsumer<long[], float[]> reader) {
    int[] ranks = IntStream.range(0, cluster.size()).toArray();
    while (ranks.length > 0) {
      Map<Integer, Page> pages = new ConcurrentHashMap<>();
      var request = geoRequest().setSequence(sequence).build();
      ask(
          PsCmdID.PS_PULL_GEO_PARAM,
          request,
          ranks,
          (rank, reply) -> pages.put(rank, parse(reply)));
      sequence++;
      pages.values().forEach(page -> reader.accept(page.keys, page.values));
      ranks =
          Arrays.stream(ranks)
              .filter(rank -> Objects.requireNonNull(pages.get(rank)).more)
              .toArray();
    }
  }

  private GeoRequest.Builder geoRequest() {
    return GeoRequest.newBuilder().setJob(cluster.settings().job());
  }

  private void ask(
      PsCmdID command, GeoRequest geo, int[] ranks, BiConsumer<Integer, PsResponseMessage> reader) {
    Consumer<Call> sender =
        call -> {
          for (int rank : ranks) {
            Request request = cluster.request(table.message(command).setData(geo.toByteString()));
            call.send(
                cluster.server(rank).dense(), request.onReply(reply -> reader.accept(rank, reply)));
          }
        };
    cluster.calls().run(Operation.read("geo exchange of " + table.spec().name(), sender));
  }

  private Page parse(PsResponseMessage reply) {
    ByteString body = reply.getAttachment();
    int count = Payloads.reader(body).getInt();
    int rowsAt = Integer.BYTES + count * Long.BYTES;
    float[] values = new float[count * dim];
    Payloads.floats(body.substring(rowsAt), values.length).get(values);
    boolean more = AdminCommand.parse(reply, GeoResponse.parser()).getMore();
    return new Page(Payloads.keysIn(body.substring(Integer.BYTES, rowsAt)), values, more);
  }
}
