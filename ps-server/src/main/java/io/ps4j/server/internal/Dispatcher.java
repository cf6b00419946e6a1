package io.ps4j.server.internal;

import com.google.protobuf.Message;
import io.ps4j.client.internal.security.Guard;
import io.ps4j.proto.internal.Buffer;
import io.ps4j.proto.internal.BufferPool;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.internal.Payloads;
import io.ps4j.proto.v1.CreateTableRequest;
import io.ps4j.proto.v1.DropTableRequest;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.HelloRequest;
import io.ps4j.proto.v1.JobRequest;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.RouteOffer;
import io.ps4j.proto.v1.ScanRequest;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Every carrier hands its requests to this. Handlers run on the carrier's own thread, which saves
 * two hand-offs a request, so none may wait for anything but a shard's lock. What takes longer is
 * answered later. Thread-safe.
 */
public final class Dispatcher {
  private final Map<Integer, BulkHandler> bulk;
  private final Shards shards;
  private final Sessions sessions;
  private final SparseCommands sparse;
  private final PooledCommands pooled;
  private final TableCommands anyTable;
  private final JobCommands paddleJobs;
  private final GeoCommands geo;
  private final Profiler profiler;
  private final Observatory observatory;
  private final Doorkeeper doorkeeper;
  private final Jobs jobs;
  private final WorkerCommands workers;
  private final Admin admin;
  private final @Nullable Elastic elastic;
  private final Runnable stop;
  private volatile RouteOffer offer = RouteOffer.getDefaultInstance();

  Dispatcher(
      Host host,
      Upkeep upkeep,
      Jobs jobs,
      WorkerCommands workers,
      @Nullable Elastic elastic,
      Observatory observatory,
      Guard guard,
      Runnable stop) {
    this.doorkeeper = new Doorkeeper(guard, jobs);
    this.observatory = observatory;
    this.elastic = elastic;
    this.shards = host.shards();
    this.sessions = new Sessions(System::nanoTime, workers::forget);
    this.workers = workers;
    this.sparse = new SparseCommands(host, upkeep);
    var dense = new DenseCommands(shards, host.tables());
    this.bulk =
        Map.of(
            PsCmdID.PS_PULL_DENSE_TABLE_VALUE, dense::pull,
            PsCmdID.PS_PUSH_DENSE_TABLE_VALUE, dense::push,
            PsCmdID.PS_PUSH_DENSE_PARAM_VALUE, dense::set,
            PsCmdID.PS_PULL_SPARSE_TABLE_VALUE, sparse::pull,
            PsCmdID.PS_LOOKUP_SPARSE_TABLE_VALUE, sparse::lookup,
            PsCmdID.PS_PUSH_SPARSE_TABLE_VALUE, sparse::push,
            PsCmdID.PS_PUSH_SPARSE_PARAM_VALUE, sparse::set,
            PsCmdID.PS_SET_SPARSE_WITH_STATE_VALUE, sparse::setWithState,
            PsCmdID.PS_REMOVE_SPARSE_KEYS_VALUE, sparse::remove);
    this.pooled =
        new PooledCommands(
            host.tables(),
            (plain, payload) ->
                Objects.requireNonNull(bulk.get(plain.getCmdId())).answer(plain, payload));
    this.anyTable = new TableCommands(shards, host.tables());
    this.paddleJobs = new JobCommands(shards, host.tables(), jobs);
    this.geo = new GeoCommands(host);
    this.profiler = new Profiler(host);
    this.jobs = jobs;
    this.admin = new Admin(host, elastic == null ? null : elastic.replication.tables);
    this.stop = stop;
    if (elastic != null) {
      elastic.expireLedgers(sessions::isConnected);
    }
  }

  Admin admin() {
    return admin;
  }

  /** Sets what the reply to a hello says of the faster routes. */
  void offer(RouteOffer routes) {
    offer = routes.toBuilder().setPass(doorkeeper.pass()).build();
  }

  Caller newCaller(Buffer.Source replies, Line line) {
    return new Caller(sessions, replies, line);
  }

  /**
   * Never fails: whatever goes wrong is the reply. The carrier closes the request's frame when this
   * returns, and the reply's once it is sent.
   */
  CompletableFuture<Frame<PsResponseMessage>> dispatch(
      Frame<PsRequestMessage> frame, Caller caller) {
    try {
      PsRequestMessage unused = frame.head();
    } catch (IllegalArgumentException unreadable) {
      return CompletableFuture.completedFuture(
          Replies.error(PsRequestMessage.getDefaultInstance(), Refusal.of(unreadable)));
    }
    return observatory.around(frame, () -> profiler.around(frame, () -> enter(frame, caller)));
  }

  private CompletableFuture<Frame<PsResponseMessage>> enter(
      Frame<PsRequestMessage> frame, Caller caller) {
    Frame<PsResponseMessage> refusal = doorkeeper.refusalOf(frame, caller);
    if (refusal != null) {
      return CompletableFuture.completedFuture(refusal);
    }
    return Toll.around(
        frame,
        caller.line,
        () ->
            elastic == null
                ? admit(frame, caller.replies, caller)
                : elastic.around(frame, () -> admit(frame, caller.replies, caller)));
  }

  void close() {
    profiler.close();
  }

  private CompletableFuture<Frame<PsResponseMessage>> admit(
      Frame<PsRequestMessage> frame, Buffer.Source replies, Caller caller) {
    PsRequestMessage request = frame.head();
    try {
      if (request.hasPushName()) {
        NamedPushes.check(request);
      }
      if (request.hasEpoch() && elastic == null) {
        shards.checkEpoch(request.getEpoch());
      }
      if (request.hasIdentity() && elastic == null) {
        caller.check(request.getIdentity());
      } else if (request.hasIdentity()) {
        Sessions.checkWatermark(request.getIdentity()); // the ledgers outlive any session
      }
      return Packings.areUsedBy(request)
          ? Packings.around(
              frame.message(), plain -> route(Frame.of(plain), BufferPool.HEAP, caller))
          : route(frame, replies, caller);
    } catch (RuntimeException | OutOfMemoryError failure) {
      return CompletableFuture.completedFuture(Replies.error(request, Refusal.of(failure)));
    }
  }

  private CompletableFuture<Frame<PsResponseMessage>> route(
      Frame<PsRequestMessage> frame, Buffer.Source replies, Caller caller) {
    workers.checkBacklog(frame);
    BulkHandler handler = bulk.get(frame.head().getCmdId());
    if (handler != null) {
      return CompletableFuture.completedFuture(
          handler.answer(frame.head(), Payload.of(frame, replies)));
    }
    PsCmdID command = commandOf(frame.head());
    if (command == PsCmdID.PS_REPLICATE) {
      return CompletableFuture.completedFuture(
          elastic(command).replication.receive(frame.head(), Payload.of(frame, replies)));
    }
    PsRequestMessage request = frame.message();
    return switch (command) {
      case PS_SAVE_ONE_TABLE -> paddleJobs.save(request, true);
      case PS_SAVE_ALL_TABLE -> paddleJobs.save(request, false);
      case PS_LOAD_ONE_TABLE -> paddleJobs.load(request, true);
      case PS_LOAD_ALL_TABLE -> paddleJobs.load(request, false);
      case PS_SHRINK_TABLE -> paddleJobs.shrink(request);
      case PS_START_PROFILER -> profiler.start(request);
      case PS_STOP_PROFILER -> profiler.stop(request);
      case PS_BARRIER -> workers.barrier(request);
      case PS_WORKER -> workers.ask(request);
      case PS_RUN_JOB ->
          later(
              request,
              jobs.ask(Bodies.parse(request, JobRequest.parser()), request.getShardsList()));
      case PS_CREATE_TABLE ->
          later(request, admin.createTable(Bodies.parse(request, CreateTableRequest.parser())));
      case PS_DROP_TABLE ->
          later(request, admin.dropTable(Bodies.parse(request, DropTableRequest.parser())));
      case PS_LIST_TABLES -> later(request, admin.listTables());
      case PS_COUNCIL, PS_GET_TOPOLOGY, PS_GET_DIGESTS, PS_DRAIN ->
          Replies.later(request, elastic(command).answer(command, request));
      default -> CompletableFuture.completedFuture(answer(command, request, replies, caller));
    };
  }

  private Frame<PsResponseMessage> answer(
      PsCmdID command, PsRequestMessage request, Buffer.Source replies, Caller caller) {
    return switch (command) {
      case PS_PULL_POOLED, PS_LOOKUP_POOLED -> pooled.read(request, replies);
      case PS_PUSH_POOLED -> pooled.push(request);
      case PS_BUNDLE ->
          BundleCommand.run(request, elastic != null, part -> answerPart(Frame.of(part), caller));
      case PS_SCAN_SPARSE_TABLE ->
          sparse.scan(request, Bodies.parse(request, ScanRequest.parser()));
      case PS_PULL_GEO_PARAM -> geo.pull(request);
      case PS_TRACK_GEO -> geo.track(request);
      case PS_CLEAR_ONE_TABLE -> anyTable.clearOne(request);
      case PS_CLEAR_ALL_TABLE -> anyTable.clearAll(request);
      case PS_SET_LEARNING_RATE -> anyTable.setLearningRate(request);
      case PS_RELEASE_SOURCES -> anyTable.releaseSources(request);
      case PS_PRINT_TABLE_STAT -> anyTable.stat(request);
      case PS_GET_STATS -> typed(request, admin.stats(request));
      case PS_HELLO -> {
        caller.greet(Bodies.parse(request, HelloRequest.parser()));
        yield typed(request, admin.identity().toBuilder().setOffer(offer).build());
      }
      case PS_APPLY_ROUND -> workers.applyRound(request, caller);
      case PS_COLLECT -> workers.collect(request, caller);
      case PS_SHUT_OUT -> {
        shutOut(request, Payloads.keysIn(request.getData()));
        yield Replies.done(request);
      }
      case PS_STOP_SERVER -> {
        if (elastic != null) {
          elastic.replication.council.forgetOnClose();
        }
        stop.run();
        yield Replies.done(request);
      }
      default -> throw notServed(request.getCmdId() + " (" + command + ") is");
    };
  }

  private Frame<PsResponseMessage> answerPart(Frame<PsRequestMessage> part, Caller caller) {
    Frame<PsResponseMessage> refusal = doorkeeper.refusalOf(part, caller);
    return refusal != null ? refusal : admit(part, BufferPool.HEAP, caller).join();
  }

  static PsCmdID commandOf(PsRequestMessage request) {
    PsCmdID command = PsCmdID.forNumber(request.getCmdId());
    if (command == null) {
      throw notServed(Integer.toUnsignedString(request.getCmdId()) + " is unknown, and");
    }
    return command;
  }

  private void shutOut(PsRequestMessage request, long[] incarnations) {
    Allowance.within(incarnations.length, Groups.MAX_WORKERS, "incarnations");
    if (elastic == null) {
      Arrays.stream(incarnations).forEach(sessions::shutOut);
      return;
    }
    for (Shard shard : shards.scopeOf(request)) {
      shard.change(() -> Arrays.stream(incarnations).forEach(shard.ledgers::shutOut));
    }
  }

  private Elastic elastic(PsCmdID command) {
    if (elastic == null) {
      throw new Refusal(
          ErrorKind.NOT_SERVED,
          "command %d (%s) is not served by a fixed cluster; start its servers with --replicas or --elastic"
              .formatted(command.getNumber(), command));
    }
    return elastic;
  }

  private static CompletableFuture<Frame<PsResponseMessage>> later(
      PsRequestMessage request, CompletableFuture<? extends Message> reply) {
    return Replies.later(request, reply.thenApply(Message::toByteString));
  }

  private static Refusal notServed(String subject) {
    return new Refusal(
        ErrorKind.NOT_SERVED, "command " + subject + " not served by this version of ps4j");
  }

  private static Frame<PsResponseMessage> typed(PsRequestMessage request, Message reply) {
    return Replies.withData(request, reply.toByteString());
  }
}
