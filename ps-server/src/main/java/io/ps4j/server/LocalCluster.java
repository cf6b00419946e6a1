package io.ps4j.server;

import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.ShardMap;
import io.ps4j.server.internal.GrpcServer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Real servers in this JVM, on free loopback ports: for tests, and for trying things out.
 *
 * <pre>{@code
 * try (LocalCluster cluster = LocalCluster.start(3);
 *     PsClient ps = PsClient.connect(cluster.servers())) {
 *   ...
 * }
 * }</pre>
 */
public final class LocalCluster implements AutoCloseable {
  private static final int MAX_SERVERS = 256;

  private final List<PsServer> members;

  private LocalCluster(List<PsServer> members) {
    this.members = members;
  }

  /** Returns once this many servers, from 1 to 256, take calls. */
  public static LocalCluster start(int servers) {
    if (servers < 1 || servers > MAX_SERVERS) {
      throw new IllegalArgumentException(
          "a local cluster has from 1 to " + MAX_SERVERS + " servers, got " + servers);
    }
    // Bind first and form the cluster afterwards, so that no port is free in between.
    List<GrpcServer> bound = new ArrayList<>();
    try {
      while (bound.size() < servers) {
        bound.add(GrpcServer.bind(new Address(Address.DEFAULT.host(), 0)));
      }
    } catch (RuntimeException failure) {
      bound.forEach(GrpcServer::close);
      throw failure;
    }
    ShardMap map = PsServer.builder().mapOf(bound.stream().map(GrpcServer::address).toList());
    return new LocalCluster(
        IntStream.range(0, servers)
            .mapToObj(rank -> new PsServer(bound.get(rank), map, rank))
            .toList());
  }

  /** The addresses by rank, in the form that {@code PsClient.connect} takes. */
  public String servers() {
    return members.get(0).servers();
  }

  /** One of the servers. Close it to see how your code copes without it. */
  public PsServer server(int rank) {
    return members.get(rank);
  }

  /** Stops every server. */
  @Override
  public void close() {
    members.forEach(PsServer::close);
  }
}
