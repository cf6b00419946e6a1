package io.ps4j.server.contract;

import io.ps4j.client.PsClient;
import io.ps4j.server.LocalCluster;
import io.ps4j.server.PsServer;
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

  @Override
  public void close() {
    ps.close();
    cluster.close();
  }
}
