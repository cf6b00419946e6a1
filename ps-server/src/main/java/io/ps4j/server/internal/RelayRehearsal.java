package io.ps4j.server.internal;

import com.google.protobuf.ByteString;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.internal.Payloads;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.Topology;
import io.ps4j.table.SparseSpec;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;

/**
 * Relays pulls and pushes of a scratch table to no one. A server's first relay comes with a
 * handover, whose calls have waited already, and would otherwise load and interpret all its code.
 */
final class RelayRehearsal {
  private static final int KEYS = 512;
  private static final int DIM = 4;

  /** Just enough for the first compiler. */
  private static final int CALLS = 150;

  /** What is compiled stays so for every server in the JVM. */
  private static final AtomicBoolean BEGUN = new AtomicBoolean();

  private final Relay relay;
  private final Line line;

  RelayRehearsal(Bounds bounds, DataDirectory files) {
    Host host = Host.scratch(bounds, files);
    SparseSpec spec = SparseSpec.builder("scratch", DIM).build();
    host.tables().install(HostedTable.of(spec, 0, 1, host.shards(), host.budget()));
    var rows =
        PsResponseMessage.newBuilder()
            .setErrCode(0)
            .setErrMsg("")
            .setAttachment(zeroRows())
            .build();
    var done = rows.toBuilder().clearAttachment().build();
    relay =
        new Relay(
            host,
            (map, parts) ->
                parts.values().stream().map(one -> one.hasData() ? done : rows).toList());
    line = new Traffic(bounds).openDirect();
  }

  /** Returns at once. It is due with the first table, since a move has no CPU time to spare. */
  static void startIfDue(Topology topology, Host real, Forwarder forwarder) {
    if (topology.getTablesCount() > 0 && !BEGUN.getAndSet(true)) {
      Daemons.start("ps4j-rehearsal", () -> run(real, forwarder));
    }
  }

  PsResponseMessage pull() {
    return answer(request(PsCmdID.PS_PULL_SPARSE_TABLE).setAttachment(keys()));
  }

  PsResponseMessage push() {
    return answer(request(PsCmdID.PS_PUSH_SPARSE_TABLE).setData(keys().concat(zeroRows())));
  }

  private static void run(Host real, Forwarder forwarder) {
    var rehearsal = new RelayRehearsal(real.tables().bounds, real.files());
    Pace pace = Pace.always(Rehearsal.REST_PER_WORK);
    for (int call = 0; call < CALLS; call++) {
      rehearsal.pull();
      rehearsal.push();
      pace.afterStep();
    }
    var harmless = PsRequestMessage.newBuilder().setCmdId(PsCmdID.PS_GET_TOPOLOGY_VALUE);
    try {
      forwarder.send(real.shards().map, Map.of(real.shards().rank, harmless));
    } catch (Refusal unimportant) {
      // Only the running of the code matters.
    }
  }

  private PsResponseMessage answer(PsRequestMessage.Builder request) {
    try (Frame<PsResponseMessage> reply =
        new Allowance(line).spendOn(() -> relay.answer(request.build()))) {
      return reply.head();
    }
  }

  private static PsRequestMessage.Builder request(PsCmdID command) {
    return PsRequestMessage.newBuilder()
        .setCmdId(command.getNumber())
        .setTableId(0)
        .addParams(Payloads.count(KEYS));
  }

  private static ByteString keys() {
    return Payloads.keys(LongStream.range(0, KEYS).toArray());
  }

  private static ByteString zeroRows() {
    return ByteString.copyFrom(new byte[KEYS * DIM * Float.BYTES]);
  }
}
