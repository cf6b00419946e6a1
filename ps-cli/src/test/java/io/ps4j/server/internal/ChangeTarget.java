package io.ps4j.server.internal;

import com.google.protobuf.ByteString;
import io.ps4j.cli.fuzz.Target;
import io.ps4j.proto.internal.BufferPool;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.internal.Payloads;
import io.ps4j.proto.internal.ShardMap;
import io.ps4j.proto.v1.Chain;
import io.ps4j.proto.v1.ChangeBatch;
import io.ps4j.proto.v1.Collect;
import io.ps4j.proto.v1.Proposal;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.ServerEntry;
import io.ps4j.proto.v1.TableEntry;
import io.ps4j.proto.v1.Topology;
import io.ps4j.proto.v1.WorkerRequest;
import io.ps4j.server.internal.council.Council;
import io.ps4j.table.internal.MemoryBudget;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;

/**
 * A primary's changes, as they come to the last copy of a chain. An input is a mode and then a
 * shard's notes, or a whole attachment. A copy refuses notes by not taking them, and giving up.
 */
public final class ChangeTarget implements Target {
  private static final byte NOTES = 0;
  private static final byte IN_TWO_PIECES = 1;
  private static final byte ATTACHMENT = 2;
  private static final long INCARNATION = 5;

  private final Path directory;
  private final Decree council = new Decree();
  private final Rig rig;

  public ChangeTarget(Path directory) {
    this.directory = directory;
    rig = new Rig(Seat.elastic(council), directory);
    council.renewShard();
  }

  @Override
  public List<byte[]> seeds() {
    var primary = new Primary(directory);
    List<ByteString> notes = new ArrayList<>();
    ByteString firstRows = ByteString.EMPTY; // a copy takes gradients only for rows that it has
    for (PsRequestMessage.Builder request : Requests.training(2)) {
      notes.add(firstRows.concat(primary.notesOf(List.of(request))));
      firstRows = notes.get(0);
    }
    notes.add(primary.notesOf(Requests.teamwork()));
    notes.add(primary.retold());
    primary.upkeep.close();
    List<byte[]> seeds = new ArrayList<>();
    notes.forEach(some -> seeds.add(withMode(NOTES, some)));
    seeds.add(withMode(IN_TWO_PIECES, notes.get(0)));
    seeds.add(withMode(ATTACHMENT, change(0, 1, 0, notes.get(0))));
    return seeds;
  }

  @Override
  public boolean accepts(byte[] input) {
    if (input.length == 0) {
      return false;
    }
    ByteString rest = ByteString.copyFrom(input, 1, input.length - 1);
    int half = rest.size() / 2;
    ByteString changes =
        switch (input[0]) {
          case ATTACHMENT -> rest;
          case IN_TWO_PIECES ->
              change(0, 1, Change.MORE, rest.substring(0, half))
                  .concat(change(0, 2, Change.REST, rest.substring(half)));
          default -> change(0, 1, 0, rest);
        };
    PsResponseMessage reply = send(Change.FORMAT, changes);
    rig.succeed(Requests.of(PsCmdID.PS_GET_DIGESTS, 0)); // which reads all that it has taken
    council.renewShard();
    return reply.getErrCode() == 0 && !reply.getData().toStringUtf8().contains("\0");
  }

  @Override
  public void close() {
    rig.close();
  }

  /** Whether the copy takes a push that is told by its gradients. */
  boolean takesGradients(boolean afterTheirRows) {
    List<ByteString> notes = rowsAndGradients();
    return accepts(withMode(NOTES, ByteString.copyFrom(notes.subList(afterTheirRows ? 0 : 1, 2))));
  }

  /** The replies of an empty copy to such a push: as a learner, and then as a backup. */
  ByteString repliesToGradientsBeforeAndAfterItIsFull() {
    ByteString gradients = rowsAndGradients().get(1);
    council.decree(Chain.newBuilder().addCopies(0));
    council.decree(Chain.newBuilder().addCopies(0).addLearners(1));
    ByteString before = send(Change.FORMAT, change(0, 1, Change.RESET, gradients)).getData();
    council.decree(Chain.newBuilder().addCopies(0).addCopies(1));
    return before.concat(send(Change.FORMAT, change(0, 2, 0, gradients)).getData());
  }

  private List<ByteString> rowsAndGradients() {
    var primary = new Primary(directory);
    ByteString rows = primary.notesOf(Requests.training(2).subList(0, 2));
    ByteString gradients = primary.notesOf(Requests.training(2).subList(2, 3));
    primary.upkeep.close();
    return List.of(rows, gradients);
  }

  /** The reply to a sound first change that claims this format. */
  PsResponseMessage sendInFormat(int format) {
    return send(format, change(0, 1, 0, ByteString.EMPTY));
  }

  private PsResponseMessage send(int format, ByteString changes) {
    var batch = ChangeBatch.newBuilder().setReceiver(INCARNATION).setFormat(format);
    return rig.ask(Requests.typed(PsCmdID.PS_REPLICATE, batch).setAttachment(changes));
  }

  /** Whether the copy takes notes of one kind, whose numbers are each a byte, an int or a long. */
  boolean takes(Replicated.Kind kind, Number... numbers) {
    ByteBuffer note = Payloads.writer(new byte[5 + Long.BYTES * numbers.length]).position(5);
    for (Number number : numbers) {
      if (number instanceof Long) {
        note.putLong(number.longValue());
      } else if (number instanceof Integer) {
        note.putInt(number.intValue());
      } else {
        note.put(number.byteValue());
      }
    }
    note.put(0, (byte) kind.ordinal()).putInt(1, note.position() - 5);
    return accepts(withMode(NOTES, ByteString.copyFrom(note.flip())));
  }

  private static byte[] withMode(byte mode, ByteString rest) {
    return ByteString.copyFrom(new byte[] {mode}).concat(rest).toByteArray();
  }

  private static ByteString change(int shard, long version, int flags, ByteString notes) {
    ByteBuffer head = Payloads.writer(new byte[Change.HEAD_BYTES]);
    head.putInt(shard).putLong(1).putLong(version).put((byte) flags).putInt(notes.size());
    return ByteString.copyFrom(head.array()).concat(notes);
  }

  /** One shard, in term 1. */
  private static Topology topologyAt(long version, Chain.Builder chain) {
    var topology = Topology.newBuilder().setVersion(version).setEpoch(1).setReplicas(2);
    var server = ServerEntry.newBuilder().setState(ServerEntry.State.UP);
    server.setAddress(Rig.NOWHERE.toString());
    topology.addServers(server.setIncarnation(1)).addServers(server.setIncarnation(INCARNATION));
    topology.addChains(chain.setTerm(1)).addFounders(0);
    for (int id = 0; id < Requests.TABLES.size(); id++) {
      var table = Requests.info(Requests.TABLES.get(id), id);
      topology.addTables(TableEntry.newBuilder().setTable(table));
    }
    return topology.build();
  }

  /** The handlers on one shard that notes its changes, and sends them nowhere. */
  private static final class Primary {
    final Upkeep upkeep;
    private final Host host;
    private final Shard shard;
    private final ShardTables stores;

    Primary(Path directory) {
      ShardMap map = ShardMap.of(topologyAt(1, Chain.newBuilder().addCopies(0)));
      var shards = new Shards(map, 0);
      shards.moveTo(map, shards.all, shards.all);
      var budget = new MemoryBudget(Rig.BUDGET_BYTES);
      var tables = new Tables(shards, budget, Rig.BOUNDS);
      host = new Host(shards, tables, budget, DataDirectory.within(directory), new ReentrantLock());
      upkeep = new Upkeep(host);
      for (int id = 0; id < Requests.TABLES.size(); id++) {
        long uid = Requests.info(Requests.TABLES.get(id), id).getUid();
        tables.install(HostedTable.of(Requests.TABLES.get(id), id, uid, shards, budget));
      }
      shard = shards.all.get(0);
      shard.notes.setWanted(true);
      stores = new ShardTables(shard, tables, any -> {});
      stores.fitAll(true);
    }

    ByteString notesOf(List<PsRequestMessage.Builder> requests) {
      requests.forEach(request -> run(request.build()));
      stores.noteChanges();
      int size = shard.notes.size();
      return ByteString.copyFrom(shard.notes.detach().bytes(), size);
    }

    /** What a new copy is told. */
    ByteString retold() {
      shard.sweeps.record(1, 2);
      var geo = new ShardGeo(shard, host.tables());
      Arrays.asList(shard.ledgers, shard.stages, shard.groups, shard.chunks, geo)
          .forEach(Replicated::retell);
      return notesOf(List.of());
    }

    private void run(PsRequestMessage request) {
      new Allowance(Rig.newLine())
          .spendOn(
              () -> {
                answer(request);
                return true;
              });
    }

    private void answer(PsRequestMessage request) {
      Payload payload = Payload.of(Frame.of(request), BufferPool.HEAP);
      var sparse = new SparseCommands(host, upkeep);
      switch (Dispatcher.commandOf(request)) {
        case PS_PULL_SPARSE_TABLE -> sparse.pull(request, payload);
        case PS_PUSH_SPARSE_TABLE -> sparse.push(request, payload);
        case PS_REMOVE_SPARSE_KEYS -> sparse.remove(request, payload);
        case PS_TRACK_GEO -> new GeoCommands(host).track(request);
        case PS_PULL_GEO_PARAM -> new GeoCommands(host).pull(request);
        case PS_WORKER -> shard.groups.hold(Bodies.parse(request, WorkerRequest.parser())).join();
        case PS_COLLECT ->
            shard.chunks.store(Bodies.parse(request, Collect.parser()), new float[3]);
        default -> new DenseCommands(host.shards(), host.tables()).push(request, payload);
      }
    }
  }

  /** A council in which the test alone decides. */
  private static final class Decree implements Council {
    private volatile Topology topology = topologyAt(1, Chain.newBuilder().addCopies(0));
    private Consumer<Topology> listener;

    /** Takes the copy away, and gives the server an empty one. */
    void renewShard() {
      decree(Chain.newBuilder().addCopies(0));
      decree(Chain.newBuilder().addCopies(0).addCopies(1));
    }

    void decree(Chain.Builder chain) {
      topology = topologyAt(topology.getVersion() + 1, chain);
      listener.accept(topology);
    }

    @Override
    public int rank() {
      return 1;
    }

    @Override
    public long incarnation() {
      return INCARNATION;
    }

    @Override
    public Topology topology() {
      return topology;
    }

    @Override
    public void start(Consumer<Topology> given) {
      listener = given;
    }

    @Override
    public CompletableFuture<Void> admission() {
      return CompletableFuture.completedFuture(null);
    }

    @Override
    public void learn(Topology other) {}

    @Override
    public CompletableFuture<Topology> propose(Proposal proposal) {
      return CompletableFuture.completedFuture(topology);
    }

    @Override
    public boolean holdsLease() {
      return true;
    }

    @Override
    public CompletableFuture<ByteString> answer(ByteString request) {
      return CompletableFuture.completedFuture(ByteString.EMPTY);
    }

    @Override
    public void forgetOnClose() {}

    @Override
    public void close() {}
  }
}
