package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.sparse;
import static io.ps4j.server.contract.StartingAndStoppingTest.assertTrains;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.ps4j.client.PsClient;
import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.SparseTable;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.server.LocalCluster;
import io.ps4j.server.PsServer;
import io.ps4j.server.ShardLayout;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** How clients find servers, and what they are told when the addresses are wrong. */
class AddressesTest {
  @Test
  void localhostWorks() {
    try (PsServer server = PsServer.builder().listen("localhost:0").start()) {
      assertTrains("localhost:" + server.port());
    }
  }

  @Test
  void bracketedIpv6Works() {
    assumeTrue(hasIpv6Loopback(), "this machine has no IPv6 loopback");
    try (PsServer server = PsServer.builder().listen("[::1]:0").start()) {
      assertThat(server.address()).isEqualTo("[::1]:" + server.port());
      assertTrains(server.address());
    }
  }

  @Test
  void bareIpv6IsRefusedWithTheRightForm() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> PsClient.builder("::1:7070"))
        .withMessageContaining("[::1]:7070");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> PsServer.builder().listen("::1:7070"))
        .withMessageContaining("[::1]:7070");
  }

  @Test
  void anyOneServerIsEnoughAndTheOrderDoesNotMatter() {
    try (LocalCluster cluster = LocalCluster.start(3)) {
      String last = cluster.server(2).address();
      for (String given : List.of(last, last + ", " + cluster.server(0).address())) {
        try (PsClient ps = PsClient.connect(given)) {
          assertThat(String.join(",", ps.servers())).isEqualTo(cluster.servers());
        }
      }
      assertTrains(last);
    }
  }

  @Test
  void clientsReachAdvertisedServersThroughTheirForwarders() {
    try (var cluster = new ProxiedCluster(2)) {
      assertTrains(cluster.proxy(0).address());

      // The client was given only the first, and learnt the second from the shard map.
      assertThat(cluster.requests(1, PsCmdID.PS_PUSH_SPARSE_TABLE)).isNotEmpty();
    }
  }

  @Test
  void serverThatIsNotInItsClusterListIsToldToAdvertise() {
    try (var others = new ManualCluster(2)) {
      assertThatIllegalArgumentException()
          .isThrownBy(
              () -> PsServer.builder().listen("127.0.0.1:0").cluster(others.servers()).start())
          .withMessageContainingAll(others.servers(), "advertise");
    }
  }

  @Test
  void serversThatDisagreeOnTheShardMapAreRefused() {
    var shards = new AtomicInteger();
    try (var cluster =
            new ManualCluster(2, server -> server.shards(shards.addAndGet(10))).startAll();
        PsClient ps = PsClient.connect(cluster.address(0))) {
      assertThatThrownBy(() -> ps.sparseTable(sparse("rows").build()))
          .isInstanceOf(PsInvalidCallException.class)
          .hasMessageContainingAll(cluster.address(1), "10 shards", "20 shards");
    }
  }

  @Test
  void consecutiveLayoutRoutesAsLaterPaddleDoes() {
    try (var cluster =
            new ManualCluster(3, server -> server.shards(10).layout(ShardLayout.CONSECUTIVE))
                .startAll();
        PsClient ps = PsClient.connect(cluster.servers())) {
      SparseTable table = ps.sparseTable(sparse("rows").build());

      table.pull(keysBelow(100));

      assertThat(LongStream.range(0, 100)).allMatch(key -> table.serverOf(key) == key % 10 / 4);
      assertThat(table.stats().rowsByServer()).containsExactly(40L, 40L, 20L);
    }
  }

  private static boolean hasIpv6Loopback() {
    try (var probe = new ServerSocket(0, 1, InetAddress.getByName("::1"))) {
      return probe.isBound();
    } catch (IOException unavailable) {
      return false;
    }
  }
}
