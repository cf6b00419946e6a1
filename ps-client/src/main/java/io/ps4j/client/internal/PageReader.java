package io.ps4j.client.internal;

import io.ps4j.client.RowPage;
import io.ps4j.proto.internal.Payloads;
import io.ps4j.proto.internal.ShardMap;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.ScanRequest;
import io.ps4j.proto.v1.ScanResponse;
import io.ps4j.table.SparseSpec;
import java.util.Iterator;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/** Walks through some shards of a sparse table, with one request a page. Not thread-safe. */
public final class PageReader implements Iterator<RowPage> {
  @SuppressWarnings("ArrayRecordComponent")
  private record Page(long[] keys, float[] values, int width, long next) implements RowPage {}

  private final Cluster cluster;
  private final TableRef table;
  private final ScanRequest.Builder request;
  private final int width;
  private final int shardStep;
  private @Nullable Page ahead;

  /** Takes the first shard and every {@code shardStep}th after it. */
  public PageReader(
      Cluster cluster,
      TableRef table,
      int firstShard,
      int shardStep,
      int pageRows,
      boolean withState) {
    SparseSpec spec = (SparseSpec) table.spec();
    this.cluster = cluster;
    this.table = table;
    this.shardStep = Math.min(shardStep, ShardMap.MAX_SHARDS);
    request =
        ScanRequest.newBuilder().setShard(firstShard).setMaxRows(pageRows).setWithState(withState);
    width = withState ? spec.dimWithState() : spec.pullDim();
  }

  @Override
  public boolean hasNext() {
    while (ahead == null && request.getShard() < cluster.map().shardCount()) {
      Page page = fetch();
      request
          .setPosition(page.next)
          .setShard(request.getShard() + (page.next == 0 ? shardStep : 0));
      ahead = page.keys.length > 0 ? page : null;
    }
    return ahead != null;
  }

  @Override
  public RowPage next() {
    Page page = hasNext() ? ahead : null;
    if (page == null) {
      throw new NoSuchElementException();
    }
    ahead = null;
    return page;
  }

  private Page fetch() {
    Page[] page = new Page[1];
    var message =
        table.message(PsCmdID.PS_SCAN_SPARSE_TABLE).setData(request.build().toByteString());
    ShardMap map = cluster.map();
    Lane lane = cluster.server(map.ownerOf(request.getShard())).dense().next();
    Request scan = cluster.request(message).naming(map, request.getShard());
    return cluster
        .calls()
        .run(
            Operation.read(
                "scan of " + table.spec().name(),
                call ->
                    call.send(
                        lane,
                        cluster.encoder().plain(scan.onReply(reply -> page[0] = parse(reply)))),
                () -> page[0]));
  }

  private Page parse(PsResponseMessage reply) {
    ScanResponse found = AdminCommand.parse(reply, ScanResponse.parser());
    int keyBytes = found.getCount() * Long.BYTES;
    float[] values = new float[found.getCount() * width];
    Payloads.floats(reply.getAttachment().substring(keyBytes), values.length).get(values);
    long[] keys = Payloads.keysIn(reply.getAttachment().substring(0, keyBytes));
    return new Page(keys, values, width, found.getNext());
  }
}
