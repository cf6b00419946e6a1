package io.ps4j.client.internal;

import io.ps4j.client.PsException;
import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.PsUnreachableException;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.v1.DrainRequest;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.ServerEntry;
import io.ps4j.proto.v1.Topology;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleConsumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Has the cluster move a server's shards away, and waits until the server has left. */
public final class Drain {
  private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private final Cluster cluster;
  private final Address server;
  private final String name;

  public Drain(Cluster cluster, String server) {
    this.cluster = cluster;
    this.server = Address.parse(server);
    name = "draining server " + this.server;
  }

  public Supplier<Void> steps(boolean force, Duration timeout, DoubleConsumer progress) {
    return () -> {
      if (!cluster.map().isElastic()) {
        throw new PsInvalidCallException(
            name + " needs an elastic cluster; start its servers with --elastic or --replicas");
      }
      Topology before = cluster.follower().refresh(name);
      int rank = rankIn(before);
      var request = DrainRequest.newBuilder().setRank(rank).setForce(force).build();
      var command = new AdminCommand<>(name, PsCmdID.PS_DRAIN, request, Topology.parser());
      Runnable ask = () -> cluster.follower().learn(command.askAny(cluster));
      // A dead server counts as up for a moment, and so escapes the force. A live one is spared it.
      Runnable ifStranded = force && !new StatusReader(cluster).isAnsweredBy(rank) ? ask : () -> {};
      ask.run();
      awaitLeft(rank, Math.max(1, shardsOn(rank, before)), timeout, progress, ifStranded);
      return Operation.nothing();
    };
  }

  private int rankIn(Topology topology) {
    List<String> known = topology.getServersList().stream().map(ServerEntry::getAddress).toList();
    int rank = known.lastIndexOf(server.toString());
    if (rank < 0) {
      throw new PsInvalidCallException(
          "the cluster has no server %s; it has %s".formatted(server, String.join(", ", known)));
    }
    return rank;
  }

  private void awaitLeft(
      int rank,
      long shardsAtFirst,
      Duration timeout,
      DoubleConsumer progress,
      Runnable ifStranded) {
    long startNanos = System.nanoTime();
    long upNanos = startNanos;
    while (true) {
      Topology topology = cluster.follower().refresh(name);
      ServerEntry entry = topology.getServers(rank);
      if (entry.getState() == ServerEntry.State.LEFT) {
        progress.accept(1);
        return;
      }
      long now = System.nanoTime();
      boolean isDown = entry.getState() == ServerEntry.State.DOWN;
      upNanos = isDown ? upNanos : now;
      long left = shardsOn(rank, topology);
      if (!entry.getDraining()) {
        throw new PsException(name + " was called off, perhaps by its restart; drain it again");
      } else if (now - upNanos > cluster.settings().timeout().toNanos()) {
        throw new PsUnreachableException(
            "%s failed: it is down and still has %d shards; start it again, or give them up by force"
                .formatted(name, left));
      } else if (now - startNanos > timeout.toNanos()) {
        throw new PsTimeoutException(
            "%s timed out: it still has %d shards, and the drain goes on".formatted(name, left));
      } else if (isDown && left > 0) {
        ifStranded.run();
      }
      progress.accept(Math.max(0, 1 - (double) left / shardsAtFirst));
      Waits.pause(name, POLL_NANOS);
    }
  }

  private static long shardsOn(int rank, Topology topology) {
    return IntStream.range(0, topology.getChainsCount())
        .filter(shard -> topology.getChains(shard).getCopiesList().contains(rank))
        .count();
  }
}
