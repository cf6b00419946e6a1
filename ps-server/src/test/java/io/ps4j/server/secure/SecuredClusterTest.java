package io.ps4j.server.secure;

import static io.ps4j.server.secure.Secured.SUMS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.ps4j.client.PsClient;
import io.ps4j.client.PsSecurityException;
import io.ps4j.client.Security;
import io.ps4j.client.Security.Role;
import io.ps4j.client.SparseTable;
import io.ps4j.client.Transport;
import io.ps4j.client.internal.PeerLine;
import io.ps4j.client.internal.ReplicaCheck;
import io.ps4j.client.internal.security.Credentials;
import io.ps4j.client.internal.security.SecuritySettings;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.Payloads;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.server.LocalCluster;
import io.ps4j.server.PsServer;
import io.ps4j.server.contract.Slow;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SecuredClusterTest {
  private static final int SHARDS = 6;
  private static final long[] KEYS = LongStream.range(0, SHARDS).toArray();
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  @TempDir Path directory;

  @Test
  @Slow
  void threeServersFormRelayFailOverAndTakeAJoiner() throws Exception {
    var pki = new Pki(directory, "ours");
    Security server = pki.server().withMutualTls(true);
    Security reader = pki.holder("client").withToken(Pki.token(Role.READ));
    Security worker = reader.withToken(Pki.token(Role.TRAIN));
    float[] ones = new float[SHARDS];
    Arrays.fill(ones, 1);
    try (LocalCluster cluster =
            LocalCluster.start(
                3,
                one ->
                    one.security(server).replicas(2).shards(SHARDS).peerTransport(Transport.TCP));
        PsClient ps =
            PsClient.builder(cluster.servers()).security(worker).transport(Transport.TCP).build()) {
      String first = cluster.server(0).address();
      SparseTable table = ps.sparseTable(SUMS);
      table.push(KEYS, ones);
      awaitCopies(first, reader);

      assertThat(relayPush(first, reader, table).getErrorKind()).isEqualTo(ErrorKind.DENIED);
      assertThat(relayPush(first, worker, table).getErrMsg()).isEmpty();
      cluster.server(2).close();
      table.push(KEYS, ones);
      assertThat(table.pull(KEYS)).containsExactly(2, 3, 2, 2, 2, 2);

      var joiner = PsServer.builder().listen("127.0.0.1:0").dataDirectory(directory).join(first);
      joiner.security(server.withAcceptedToken(Role.ADMIN, Pki.WRONG_TOKEN));
      assertThatThrownBy(joiner::start)
          .isInstanceOf(PsSecurityException.class)
          .hasMessageContaining("admin token");
      try (PsServer joined = joiner.security(server).start()) {
        await().atMost(PATIENCE).until(() -> ps.status().servers().get(joined.rank()).shards() > 0);
        awaitCopies(first, reader);
        assertThat(table.pull(KEYS)).containsExactly(2, 3, 2, 2, 2, 2);
      }
    }
  }

  private static void awaitCopies(String server, Security security) {
    await()
        .atMost(PATIENCE)
        .until(() -> ReplicaCheck.of(server, PATIENCE, security).equal().size() == SHARDS);
  }

  /** Of key 1, which the first server does not own. */
  private static PsResponseMessage relayPush(String server, Security security, SparseTable table) {
    var credentials = Credentials.ofClient(SecuritySettings.of(security));
    var push =
        PsRequestMessage.newBuilder()
            .setCmdId(PsCmdID.PS_PUSH_SPARSE_TABLE_VALUE)
            .setTableId(table.id())
            .addParams(Payloads.count(1))
            .setData(Payloads.keys(new long[] {1}).concat(Payloads.oneFloat(1)))
            .setRelay(true);
    push.getIdentityBuilder().setIncarnation(9).setSequence(1);
    try (var line = new PeerLine(Address.parse(server), Transport.GRPC, credentials)) {
      return await()
          .atMost(PATIENCE)
          .until(() -> line.send(push).join(), reply -> reply.getErrorKind() != ErrorKind.BUSY);
    }
  }
}
