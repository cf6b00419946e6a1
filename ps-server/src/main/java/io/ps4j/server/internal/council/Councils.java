package io.ps4j.server.internal.council;

import io.ps4j.client.internal.security.Credentials;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.ShardMap;
import io.ps4j.proto.v1.Agreement;
import io.ps4j.proto.v1.Topology;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** Gives a server its seat. */
public final class Councils {
  private static final Duration JOIN_TIMEOUT = Duration.ofSeconds(30);

  private Councils() {}

  /**
   * For a server on the founding list, at its first start or a later one.
   *
   * @param dataDirectory where it may keep the Raft log, which other servers may share
   */
  public static Council found(
      ShardMap map, int rank, int replicas, Path dataDirectory, Credentials credentials) {
    return found(
        Charter.of(map, replicas),
        rank,
        dataDirectory,
        new PeerLinks(credentials),
        Patience.DEFAULT);
  }

  /**
   * Blocks until one of the seeds has given this address a rank, which is its old one if it had
   * any.
   *
   * @throws io.ps4j.client.PsException if none does in time, or the cluster is not elastic
   */
  public static Council join(
      List<Address> seeds, Address own, Path dataDirectory, Credentials credentials) {
    return join(seeds, own, dataDirectory, new PeerLinks(credentials), Patience.DEFAULT);
  }

  static RaftCouncil found(
      Charter charter, int rank, Path dataDirectory, Links links, Patience patience) {
    Self self = Self.draw(charter, charter.servers().get(rank), rank);
    return new RaftCouncil(self, charter.firstAgreement(), dataDirectory, links, patience);
  }

  static RaftCouncil join(
      List<Address> seeds, Address own, Path dataDirectory, Links links, Patience patience) {
    try {
      Agreement joined = Joining.enrol(seeds, own, links, JOIN_TIMEOUT);
      Topology topology = joined.getTopology();
      int rank = MemberRules.rankOf(topology.getServersList(), own.toString()).orElseThrow();
      Self self = Self.draw(Charter.of(topology), own, rank);
      return new RaftCouncil(self, joined, dataDirectory, links, patience);
    } catch (RuntimeException failure) {
      links.close();
      throw failure;
    }
  }
}
