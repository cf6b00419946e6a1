package io.ps4j.server.internal;

import com.google.protobuf.ByteString;
import io.ps4j.proto.internal.BufferPool;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.internal.Payloads;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PushIdentity;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import io.ps4j.table.internal.DenseStore;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;

/**
 * Runs pulls and pushes on scratch tables. A server that joins under load would otherwise load and
 * interpret its handlers and kernels while calls wait for its first shards.
 */
final class Rehearsal {
  private static final int CALLS = 1500;

  /** Until they are compiled the kernels box their vectors, and each collection halts all calls. */
  static final int REST_PER_WORK = 4;

  /** What is compiled stays so for every server in the JVM. */
  private static final AtomicBoolean BEGUN = new AtomicBoolean();

  private final Host host;
  private final Line line;
  private long sequence;

  Rehearsal(Bounds bounds, DataDirectory files) {
    host = Host.scratch(bounds, files);
    line = new Traffic(bounds).openDirect();
  }

  /** Returns at once. The tables share a fixed number of calls, however many they are. */
  static void start(Host real) {
    List<TableSpec> specs = real.tables().all().stream().map(table -> table.spec).toList();
    if (!BEGUN.getAndSet(true)) {
      Daemons.start(
          "ps4j-rehearsal",
          () ->
              specs.forEach(
                  spec ->
                      new Rehearsal(real.tables().bounds, real.files())
                          .run(spec, CALLS / specs.size())));
    }
  }

  /** Returns the scratch table. */
  HostedTable run(TableSpec spec, int calls) {
    Shard shard = host.shards().owned.get(0);
    HostedTable table = HostedTable.of(scratchOf(spec), 0, 1, host.shards(), host.budget());
    host.tables().install(table);
    shard.notes.setWanted(true);
    var stores = new ShardTables(shard, host.tables(), any -> {});
    stores.fit(table, true);
    Runnable step = table instanceof HostedTable.Sparse sparse ? stepOf(sparse) : stepOf(table);
    Pace pace = Pace.always(REST_PER_WORK);
    for (int call = 0; call < calls; call++) {
      step.run();
      stores.noteChanges();
      shard.notes.detach().release();
      pace.afterStep();
    }
    return table;
  }

  private static TableSpec scratchOf(TableSpec spec) {
    return spec instanceof SparseSpec
        ? spec
        : DenseSpec.builder(spec.name(), DenseStore.BLOCK)
            .optimizer(spec.optimizer())
            .weightType(spec.weightType())
            .build();
  }

  private Runnable stepOf(HostedTable.Sparse table) {
    var commands = new SparseCommands(host, new Upkeep(host));
    int count = Math.max(1, DenseStore.BLOCK / table.dimWithState);
    long[] keys = LongStream.range(0, count).toArray();
    var counted = PsRequestMessage.newBuilder().setTableId(0).addParams(Payloads.count(count));
    var pull =
        counted
            .clone()
            .setCmdId(PsCmdID.PS_PULL_SPARSE_TABLE_VALUE)
            .setAttachment(Payloads.keys(keys));
    var push =
        counted
            .setCmdId(PsCmdID.PS_PUSH_SPARSE_TABLE_VALUE)
            .setData(Payloads.keys(keys).concat(ones(count * table.pushDim)));
    return () -> {
      call(commands::pull, pull);
      call(commands::push, push);
    };
  }

  private Runnable stepOf(HostedTable dense) {
    var commands = new DenseCommands(host.shards(), host.tables());
    var count = Payloads.count(DenseStore.BLOCK);
    var pull =
        PsRequestMessage.newBuilder()
            .setCmdId(PsCmdID.PS_PULL_DENSE_TABLE_VALUE)
            .setTableId(dense.id)
            .addParams(count);
    var push =
        pull.clone()
            .setCmdId(PsCmdID.PS_PUSH_DENSE_TABLE_VALUE)
            .setData(count.concat(ones(DenseStore.BLOCK)));
    return () -> {
      call(commands::pull, pull);
      call(commands::push, push);
    };
  }

  private void call(BulkHandler handler, PsRequestMessage.Builder message) {
    sequence++;
    message.setIdentity(PushIdentity.newBuilder().setSequence(sequence).setWatermark(sequence));
    Frame<PsRequestMessage> request = Frame.of(message.build());
    new Allowance(line)
        .spendOn(() -> handler.answer(request.head(), Payload.of(request, BufferPool.HEAP)))
        .close();
  }

  private static ByteString ones(int count) {
    byte[] bytes = new byte[count * Float.BYTES];
    for (ByteBuffer out = Payloads.writer(bytes); out.hasRemaining(); ) {
      out.putFloat(1);
    }
    return Payloads.wrap(bytes, bytes.length);
  }
}
