package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.dense;
import static io.ps4j.server.contract.Fixtures.eventually;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.ps4j.client.PsClient;
import io.ps4j.client.PsFullException;
import io.ps4j.client.ServerStatus;
import io.ps4j.server.LocalCluster;
import io.ps4j.server.PsServer;
import java.util.List;
import java.util.function.Consumer;

/** A local cluster and a client of it. */
record Site(LocalCluster cluster, PsClient ps) implements AutoCloseable {
  /** With two shards a server, which keeps scans short. */
  static Site of(int servers) {
    return of(servers, server -> server.shards(2 * servers));
  }

  static Site of(int servers, Consumer<PsServer.Builder> settings) {
    LocalCluster cluster = LocalCluster.start(servers, settings);
    return new Site(cluster, PsClient.connect(cluster.servers()));
  }

  Snapshot snapshot() {
    return Snapshot.of(ps);
  }

  /** Drops every table. Then the longest dense one that an unused budget holds must just fit. */
  void assertNothingIsCharged() {
    ps.tables().forEach(spec -> ps.dropTable(spec.name()));
    List<ServerStatus> servers = ps.status().servers();
    long slice = servers.get(0).budgetBytes() / 16 * 15 / Float.BYTES;
    long length = slice * servers.size() - 1;
    eventually()
        .ignoreExceptions()
        .until(() -> ps.denseTable(dense("all", length).build()) != null);
    assertThatExceptionOfType(PsFullException.class)
        .isThrownBy(() -> ps.denseTable(dense("more", 8).build()));
  }

  @Override
  public void close() {
    ps.close();
    cluster.close();
  }
}
