package io.ps4j.client.internal;

import io.ps4j.client.PsException;
import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.PsSecurityException;
import io.ps4j.client.PsUnreachableException;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.ShardMap;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.ServerIdentity;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Finds a cluster by greeting all the addresses that the user listed at once. */
final class Discovery {
  /** How long an address that the cluster does not list gets to show that it is another cluster. */
  private static final long STRANGER_WAIT_NANOS = TimeUnit.SECONDS.toNanos(1);

  private static final String NAME = "connecting";

  /** The server at {@code address} has said who it is. */
  record Found(Address address, ServerIdentity identity, ShardMap map) {}

  private record Report(
      Address address, @Nullable Found found, @Nullable RuntimeException failure) {}

  private final ClientSettings settings;
  private final BlockingQueue<Report> reports = new LinkedBlockingQueue<>();
  private final List<Lane> lanes = new ArrayList<>();

  private Discovery(ClientSettings settings) {
    this.settings = settings;
  }

  static Found find(List<Address> seeds, ClientSettings settings) {
    Discovery discovery = new Discovery(settings);
    try {
      seeds.forEach(discovery::greet);
      Found first = discovery.awaitFirst(seeds.size());
      discovery.checkStrangers(seeds, first);
      return first;
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
      throw new PsException("connecting to " + Address.join(seeds) + " was interrupted");
    } finally {
      discovery.lanes.forEach(Lane::close);
    }
  }

  private void greet(Address seed) {
    Peer peer =
        new Peer(
            seed,
            identity -> {
              var found = new Found(seed, identity, ShardMap.fromProto(identity.getShardMap()));
              reports.add(new Report(seed, found, null));
            });
    Lane lane =
        new Lane(peer, settings, new Incarnation(), GrpcConnection.opener(settings.credentials()));
    lanes.add(lane);
    // A lane connects only for a request, so ask for something harmless. The lane's wait for the
    // server to start ends the call, just ahead of this deadline.
    long deadline = System.nanoTime() + settings.connectTimeout().plusSeconds(1).toNanos();
    Call call = new Call(Operation.read(NAME, any -> {}), deadline, new Window(settings, () -> ""));
    call.send(lane, new Request(Request.message(PsCmdID.PS_LIST_TABLES)));
    call.release(0);
    CompletableFuture<?> unused =
        call.settled.thenRun(
            () -> {
              RuntimeException failure = call.failure();
              if (failure != null) {
                reports.add(new Report(seed, null, failure));
              }
            });
  }

  private Found awaitFirst(int seeds) throws InterruptedException {
    List<String> troubles = new ArrayList<>();
    PsSecurityException rejection = null;
    while (troubles.size() < seeds) {
      // After a rejection, a server that is down is not worth the whole connect timeout.
      Report report =
          rejection == null
              ? reports.take()
              : reports.poll(STRANGER_WAIT_NANOS, TimeUnit.NANOSECONDS);
      if (report == null) {
        break;
      }
      if (report.found != null) {
        return report.found;
      }
      if (report.failure instanceof PsSecurityException rejected) {
        rejection = rejected;
      }
      String trouble = String.valueOf(Objects.requireNonNull(report.failure).getMessage());
      troubles.add(trouble.replace(NAME + " failed: ", ""));
    }
    if (rejection != null) {
      throw new PsSecurityException(String.valueOf(rejection.getMessage()));
    }
    throw new PsUnreachableException(String.join("; ", troubles.stream().sorted().toList()));
  }

  /** Servers started without --cluster are each a cluster of one, and would split the workers. */
  private void checkStrangers(List<Address> seeds, Found first) throws InterruptedException {
    List<Address> strangers = new ArrayList<>(seeds);
    strangers.remove(first.address);
    strangers.removeAll(first.map.servers());
    long deadline = System.nanoTime() + STRANGER_WAIT_NANOS;
    while (!strangers.isEmpty()) {
      Report report = reports.poll(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
      if (report == null) {
        return;
      }
      if (strangers.remove(report.address)
          && report.found != null
          && !report.found.map.servers().equals(first.map.servers())
          && !report.found.map.isOfSameCluster(first.map)) {
        throw new PsInvalidCallException(
            "%s belongs to a cluster of %s, but %s to one of %s; start every server with the same --cluster list"
                .formatted(first.address, first.map, report.address, report.found.map));
      }
    }
  }
}
