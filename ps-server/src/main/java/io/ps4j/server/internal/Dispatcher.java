package io.ps4j.server.internal;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.Parser;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.internal.ShardMap;
import io.ps4j.proto.v1.CreateTableRequest;
import io.ps4j.proto.v1.DropTableRequest;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.HelloRequest;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import java.util.function.LongSupplier;

/**
 * Every carrier hands its requests to this. Handlers run on the carrier's own thread, which saves
 * two hand-offs a request, so none may wait for anything but a shard's lock. Thread-safe.
 */
public final class Dispatcher {
  private final Shards shards;
  private final Sessions sessions;
  private final SparseCommands sparse;
  private final DenseCommands dense;
  private final TableCommands anyTable;
  private final Admin admin;
  private final Runnable stop;

  /** {@code stop} must return at once, and stop the server in the background. */
  public Dispatcher(ShardMap map, int rank, LongSupplier nanoClock, Runnable stop) {
    Shards own = new Shards(map, rank);
    Tables tables = new Tables(own);
    this.shards = own;
    this.sessions =
        new Sessions(nanoClock, client -> own.owned.forEach(shard -> shard.forget(client)));
    this.sparse = new SparseCommands(own, tables);
    this.dense = new DenseCommands(own, tables);
    this.anyTable = new TableCommands(own, tables);
    this.admin = new Admin(own, tables);
    this.stop = stop;
  }

  Admin admin() {
    return admin;
  }

  Caller newCaller() {
    return new Caller(sessions);
  }

  /** Never throws: whatever goes wrong is the reply. The carrier closes both frames. */
  Frame<PsResponseMessage> dispatch(Frame<PsRequestMessage> frame, Caller caller) {
    PsRequestMessage request = PsRequestMessage.getDefaultInstance();
    try {
      request = frame.message();
      if (request.hasEpoch()) {
        shards.checkEpoch(request.getEpoch());
      }
      if (request.hasIdentity()) {
        caller.check(request.getIdentity());
      }
      return handle(request, caller);
    } catch (RuntimeException | OutOfMemoryError failure) {
      return Replies.error(request, Refusal.of(failure));
    }
  }

  private Frame<PsResponseMessage> handle(PsRequestMessage request, Caller caller) {
    PsCmdID command = PsCmdID.forNumber(request.getCmdId());
    if (command == null) {
      throw notServed(Integer.toUnsignedString(request.getCmdId()) + " is unknown, and");
    }
    return switch (command) {
      case PS_PULL_DENSE_TABLE -> dense.pull(request);
      case PS_PUSH_DENSE_TABLE -> dense.push(request);
      case PS_PUSH_DENSE_PARAM -> dense.set(request);
      case PS_PULL_SPARSE_TABLE -> sparse.pull(request);
      case PS_LOOKUP_SPARSE_TABLE -> sparse.lookup(request);
      case PS_PUSH_SPARSE_TABLE -> sparse.push(request);
      case PS_PUSH_SPARSE_PARAM -> sparse.set(request);
      case PS_CLEAR_ONE_TABLE -> anyTable.clearOne(request);
      case PS_CLEAR_ALL_TABLE -> anyTable.clearAll(request);
      case PS_SET_LEARNING_RATE -> anyTable.setLearningRate(request);
      case PS_PRINT_TABLE_STAT -> anyTable.stat(request);
      case PS_CREATE_TABLE ->
          typed(request, admin.createTable(read(request, CreateTableRequest.parser())));
      case PS_DROP_TABLE ->
          typed(request, admin.dropTable(read(request, DropTableRequest.parser())));
      case PS_LIST_TABLES -> typed(request, admin.listTables());
      case PS_GET_STATS -> typed(request, admin.stats());
      case PS_HELLO -> {
        caller.greet(read(request, HelloRequest.parser()));
        yield typed(request, admin.identity());
      }
      case PS_STOP_SERVER -> {
        stop.run();
        yield Replies.done(request);
      }
      default -> throw notServed(request.getCmdId() + " (" + command + ") is");
    };
  }

  private static Refusal notServed(String subject) {
    return new Refusal(
        ErrorKind.NOT_SERVED, "command " + subject + " not served by this version of ps4j");
  }

  private static Frame<PsResponseMessage> typed(PsRequestMessage request, Message reply) {
    return Replies.withData(request, reply.toByteString());
  }

  private static <T> T read(PsRequestMessage request, Parser<T> parser) {
    try {
      return parser.parseFrom(request.getData().toByteArray());
    } catch (InvalidProtocolBufferException unreadable) {
      throw Refusal.invalid("data is not this command's message: " + unreadable.getMessage());
    }
  }
}
