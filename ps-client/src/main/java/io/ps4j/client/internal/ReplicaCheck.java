package io.ps4j.client.internal;

import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.Security;
import io.ps4j.client.internal.security.Credentials;
import io.ps4j.client.internal.security.SecuritySettings;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.ShardMap;
import io.ps4j.proto.v1.Digests;
import io.ps4j.proto.v1.GetStatsRequest;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.Topology;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Whether the copies of each shard are the same. Each shard is in one of the lists.
 *
 * @param equal have several copies, all with the same changes and the same hash
 * @param different have two copies with the same changes and different hashes
 * @param unsettled were changing or moving meanwhile, so that not all copies could be compared
 * @param single have nothing to compare with
 */
public record ReplicaCheck(
    List<Integer> equal, List<Integer> different, List<Integer> unsettled, List<Integer> single) {
  private static final String NAME = "comparing the copies";

  public static ReplicaCheck of(String servers, Duration timeout) {
    return of(servers, timeout, Security.none());
  }

  /** Asks every present server of the cluster to hash its shards, on connections of its own. */
  public static ReplicaCheck of(String servers, Duration timeout, Security security) {
    var credentials = Credentials.ofClient(SecuritySettings.of(security));
    var settings = ClientSettings.forPeers(timeout, timeout, 2, credentials);
    Cluster cluster =
        Cluster.connect(
            Address.parseList(servers), settings, RouteSettings.FRONT_DOOR, Encoder.PLAIN);
    try {
      if (!cluster.map().isElastic()) {
        throw new PsInvalidCallException(
            "the cluster is not elastic, so its shards have no copies");
      }
      Topology topology = cluster.follower().refresh(NAME);
      int[] ranks = ShardMap.of(topology).presentRanks();
      var none = GetStatsRequest.getDefaultInstance();
      List<Digests> digests =
          new AdminCommand<>(NAME, PsCmdID.PS_GET_DIGESTS, none, Digests.parser())
              .ask(cluster, ranks);
      Map<Integer, Digests> byRank = new TreeMap<>();
      for (int i = 0; i < ranks.length; i++) {
        byRank.put(ranks[i], digests.get(i));
      }
      return compare(topology, byRank);
    } finally {
      cluster.abort();
    }
  }

  static ReplicaCheck compare(Topology topology, Map<Integer, Digests> byRank) {
    List<List<Digests.Shard>> byShard = new ArrayList<>();
    topology.getChainsList().forEach(any -> byShard.add(new ArrayList<>()));
    byRank.forEach(
        (rank, digests) ->
            digests.getShardsList().stream()
                .filter(copy -> topology.getChains(copy.getShard()).getCopiesList().contains(rank))
                .forEach(copy -> byShard.get(copy.getShard()).add(copy)));
    var check =
        new ReplicaCheck(
            new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    for (int shard = 0; shard < byShard.size(); shard++) {
      List<Digests.Shard> copies = byShard.get(shard);
      int expected = topology.getChains(shard).getCopiesCount();
      long counts = copies.stream().mapToLong(Digests.Shard::getChanges).distinct().count();
      if (copies.stream().distinct().count() > counts) {
        check.different.add(shard);
      } else if (expected == 1) {
        check.single.add(shard);
      } else if (counts > 1 || copies.size() < expected) {
        check.unsettled.add(shard);
      } else {
        check.equal.add(shard);
      }
    }
    return check;
  }
}
