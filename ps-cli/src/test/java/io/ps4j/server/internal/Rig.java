package io.ps4j.server.internal;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import io.ps4j.client.Transport;
import io.ps4j.client.internal.security.Credentials;
import io.ps4j.client.internal.security.Guard;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.BufferPool;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.internal.Packer;
import io.ps4j.proto.internal.Payloads;
import io.ps4j.proto.internal.ShardMap;
import io.ps4j.proto.internal.Wire;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.HelloRequest;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.ScanRequest;
import io.ps4j.proto.v1.ServerStats;
import io.ps4j.proto.v1.TableDefinition;
import io.ps4j.proto.v1.TableUsage;
import io.ps4j.table.internal.MemoryBudget;
import io.ps4j.table.internal.PlainText;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.LoggerFactory;

/** A server without sockets, which fails on any reply that is not a success or a clear refusal. */
final class Rig implements AutoCloseable {
  /** Nobody can connect to it. */
  static final Address NOWHERE = new Address("127.0.0.1", 0);

  static final long CLIENT = 7;
  static final long BUDGET_BYTES = 16 << 20;

  /** The defaults of a server with a heap of 1 GiB. */
  static final Bounds BOUNDS =
      new Bounds(
          Wire.MAX_MESSAGE_BYTES,
          Packer.MAX_DECOMPRESSED_BYTES,
          1 << 16,
          10_000,
          1 << 16,
          16_384,
          256 << 20,
          128 << 20,
          Bounds.BY_FREE_HEAP,
          Duration.ofMinutes(2));

  private static final Traffic TRAFFIC = new Traffic(BOUNDS);
  private static final int MAX_ROWS_SEEN = 64;

  /** Silent while a rig is open, but for the stack trace of a fault. */
  private static final Logger SERVER_LOG = (Logger) LoggerFactory.getLogger("io.ps4j.server");

  private static int open;

  private final Node node;
  private Dispatcher dispatcher;
  private final Caller caller;

  Rig(Seat seat, Path directory) {
    open++;
    SERVER_LOG.setLevel(Level.OFF);
    ((Logger) LoggerFactory.getLogger(Refusal.class)).setLevel(Level.ERROR);
    var settings =
        new Node.Settings(
            new MemoryBudget(BUDGET_BYTES),
            DataDirectory.within(directory),
            null,
            0,
            Transport.AUTO,
            new Observatory.Settings(null, null, Guard.OPEN),
            List.of(),
            Guard.OPEN,
            Credentials.NONE,
            BOUNDS);
    node = new Node(seat, settings, TRAFFIC::survey, () -> {});
    node.start(started -> dispatcher = started);
    caller = dispatcher.newCaller(BufferPool.HEAP, newLine());
    succeed(Requests.typed(PsCmdID.PS_HELLO, HelloRequest.newBuilder().setIncarnation(CLIENT)));
  }

  static Rig alone(int shards, Path directory) {
    return new Rig(Seat.fixed(ShardMap.interleaved(List.of(NOWHERE), shards), 0), directory);
  }

  static Line newLine() {
    return TRAFFIC.openDirect();
  }

  PsResponseMessage ask(PsRequestMessage.Builder request) {
    try (Frame<PsResponseMessage> frame =
        dispatcher.dispatch(Frame.of(request.build()), caller).join()) {
      return checked(parse(frame.message().toByteString(), PsResponseMessage.parser()));
    }
  }

  PsResponseMessage succeed(PsRequestMessage.Builder request) {
    PsResponseMessage reply = ask(request);
    if (reply.getErrCode() < 0) {
      throw new AssertionError(reply.getErrMsg());
    }
    return reply;
  }

  static PsResponseMessage checked(PsResponseMessage reply) {
    String text = reply.getErrMsg();
    if (reply.getErrCode() < 0
        && (reply.getErrorKind() == ErrorKind.INTERNAL
            || text.startsWith("out of memory")
            || text.isBlank()
            || text.equals("null")
            || !PlainText.of(text, text.length()).equals(text))) {
      throw new AssertionError("no clear refusal: " + reply.getErrorKind() + ", " + text);
    }
    return reply;
  }

  List<TableUsage> tables() {
    ByteString stats = succeed(Requests.of(PsCmdID.PS_GET_STATS, 0)).getData();
    return parse(stats, ServerStats.parser()).getTablesList();
  }

  /** The tables and their first rows, as callers see them. */
  List<Object> contents() {
    List<Object> seen = new ArrayList<>();
    for (TableUsage usage : tables()) {
      seen.add(usage);
      int id = usage.getTable().getId();
      TableDefinition table = usage.getTable().getDefinition();
      for (int shard = 0; table.hasDim() && shard < node.map().shardCount(); shard++) {
        var scan = ScanRequest.newBuilder().setShard(shard).setWithState(true);
        scan.setMaxRows(MAX_ROWS_SEEN);
        seen.add(succeed(Requests.typed(PsCmdID.PS_SCAN_SPARSE_TABLE, scan).setTableId(id)));
      }
      if (table.hasLength()) {
        var pull = Requests.of(PsCmdID.PS_PULL_DENSE_TABLE, id);
        seen.add(succeed(pull.addParams(Payloads.count((int) table.getLength()))));
      }
    }
    return seen;
  }

  static <T> T parse(ByteString bytes, Parser<T> parser) {
    try {
      return parser.parseFrom(bytes);
    } catch (InvalidProtocolBufferException unreadable) {
      throw new AssertionError(unreadable);
    }
  }

  @Override
  public void close() {
    node.endJobs();
    node.release();
    caller.line.close();
    if (--open == 0) {
      SERVER_LOG.setLevel(null);
    }
  }
}
