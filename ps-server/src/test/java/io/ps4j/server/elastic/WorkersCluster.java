package io.ps4j.server.elastic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import io.ps4j.client.ClusterStatus;
import io.ps4j.client.PsClient;
import io.ps4j.client.ServerStatus;
import io.ps4j.client.Transport;
import io.ps4j.client.internal.PeerLine;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.Topology;
import io.ps4j.server.LocalCluster;
import io.ps4j.server.PsServer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionFactory;

/** Three servers with two copies of each shard, which a test then grows, breaks and drains. */
final class WorkersCluster implements AutoCloseable {
  static final int SHARDS = 8;
  private static final Duration PATIENCE = Duration.ofSeconds(60);
  private static final Set<ErrorKind> PASSING = Set.of(ErrorKind.BUSY, ErrorKind.WRONG_ROUTE);

  private final Path directory;
  private final LocalCluster founders;
  private final List<PsServer> live = new ArrayList<>();
  private final Deque<Runnable> closers = new ArrayDeque<>();

  WorkersCluster(Path directory) {
    this.directory = directory;
    founders =
        LocalCluster.start(3, one -> one.replicas(2).shards(SHARDS).dataDirectory(directory));
    closers.push(founders::close);
    IntStream.range(0, 3).mapToObj(founders::server).forEach(live::add);
    awaitRest(all -> all.servers().stream().allMatch(one -> one.state() == ServerStatus.State.UP));
  }

  static ConditionFactory eventually() {
    return await().atMost(PATIENCE).pollInterval(Duration.ofMillis(20));
  }

  static <T> CompletableFuture<T> inThread(Supplier<T> work) {
    return CompletableFuture.supplyAsync(work, task -> new Thread(task, "worker").start());
  }

  static <T> T dataOf(PsResponseMessage reply, Parser<T> parser) {
    try {
      return parser.parseFrom(reply.getData());
    } catch (InvalidProtocolBufferException unreadable) {
      throw new AssertionError(unreadable);
    }
  }

  PsClient.Builder client() {
    return PsClient.builder(live.get(0).address()).timeout(PATIENCE).heartbeatTimeout(PATIENCE);
  }

  /** It is closed before the servers are. */
  PsClient open(PsClient.Builder builder) {
    PsClient ps = builder.build();
    closers.push(ps::close);
    return ps;
  }

  void join() {
    var builder = PsServer.builder().listen("127.0.0.1:0").dataDirectory(directory);
    PsServer joined = builder.join(founders.servers()).start();
    closers.addLast(joined::close);
    live.add(joined);
    awaitRest(
        status ->
            status.servers().size() > joined.rank()
                && status.servers().get(joined.rank()).shards() == SHARDS / live.size());
  }

  void closeLead() {
    close(lead());
  }

  void closeOtherThanLead() {
    PsServer lead = lead();
    close(live.stream().filter(one -> !one.equals(lead)).findFirst().orElseThrow());
  }

  void drainLead() {
    PsServer lead = lead();
    live.remove(lead);
    try (PsClient ps = client().build()) {
      ps.drain(lead.address());
    }
    awaitRest(status -> status.servers().get(lead.rank()).shards() == 0);
  }

  /** Repeats the request while the lead puts it off, and returns a reply that is no refusal. */
  PsResponseMessage askLead(PsRequestMessage.Builder request) {
    PsResponseMessage reply =
        eventually()
            .pollDelay(Duration.ZERO)
            .until(() -> send(lead(), request), last -> !PASSING.contains(last.getErrorKind()));
    assertThat(reply.getErrCode()).as(reply.getErrMsg()).isNotNegative();
    return reply;
  }

  /** Heartbeats keep changing shard 0, so it may take several tries. Any difference fails it. */
  void assertCopiesAreEqual() {
    EqualCopies.awaitIn(live.get(0).address(), SHARDS);
  }

  @Override
  public void close() {
    closers.forEach(Runnable::run);
  }

  private void close(PsServer server) {
    live.remove(server);
    server.close();
    awaitRest(status -> status.servers().get(server.rank()).state() == ServerStatus.State.DOWN);
    awaitRest(status -> status.servers().get(server.rank()).shards() == 0);
  }

  private PsServer lead() {
    var ask = PsRequestMessage.newBuilder().setCmdId(PsCmdID.PS_GET_TOPOLOGY_VALUE);
    int rank = dataOf(send(live.get(0), ask), Topology.parser()).getChains(0).getCopies(0);
    return live.stream().filter(one -> one.rank() == rank).findAny().orElseThrow();
  }

  private static PsResponseMessage send(PsServer server, PsRequestMessage.Builder request) {
    try (var line = new PeerLine(Address.parse(server.address()), Transport.GRPC)) {
      return line.send(request.clone()).orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
    }
  }

  private void awaitRest(Predicate<ClusterStatus> wanted) {
    try (PsClient ps = client().retries(0).build()) {
      eventually()
          .until(
              ps::status,
              now ->
                  wanted.test(now) && now.moves().isEmpty() && now.shardsLackingCopies().isEmpty());
    }
  }
}
