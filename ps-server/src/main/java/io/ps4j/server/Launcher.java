package io.ps4j.server;

import io.ps4j.client.internal.security.Credentials;
import io.ps4j.client.internal.security.Guard;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.ShardMap;
import io.ps4j.server.internal.DataDirectory;
import io.ps4j.server.internal.GrpcServer;
import io.ps4j.server.internal.Node;
import io.ps4j.server.internal.OwnAddress;
import io.ps4j.server.internal.Seat;
import io.ps4j.server.internal.council.Councils;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;

/** Guards a server, binds its port and seats it. A {@link LocalCluster} takes the steps itself. */
final class Launcher {
  private final ServerSettings settings;
  private final Guard guard;
  private final Credentials credentials;

  /** Checks the status page's address already, since a local cluster does not choose that one. */
  Launcher(ServerSettings settings) {
    this.settings = settings;
    guard = Guard.ofServer(settings.security);
    credentials = Credentials.ofServer(settings.security);
    if (settings.http != null) {
      requireGuarded(settings.http);
    }
  }

  void check() {
    requireGuarded(settings.listen);
    settings.checkFit();
  }

  PsServer start() {
    check();
    Node.Settings node = nodeSettings(() -> DataDirectory.within(Path.of("")));
    int rank = settings.rank();
    Path logs = node.files().root();
    GrpcServer grpc = bind(settings.listen);
    Seat seat;
    try {
      List<Address> founders =
          settings.cluster.isEmpty() ? List.of(ownAddress(grpc)) : settings.cluster;
      seat =
          settings.seeds.isEmpty()
              ? seatIn(settings.mapOf(founders), rank, logs)
              : Seat.elastic(Councils.join(settings.seeds, ownAddress(grpc), logs, credentials));
    } catch (RuntimeException failure) {
      grpc.close();
      throw failure;
    }
    return new PsServer(grpc, seat, node);
  }

  GrpcServer bind(Address address) {
    return GrpcServer.bind(address, settings.busyPoll, guard, settings.limits.bounds());
  }

  Seat seatIn(ShardMap map, int rank, Path logs) {
    return settings.isElastic()
        ? Seat.elastic(Councils.found(map, rank, settings.replicas, logs, credentials))
        : Seat.fixed(map, rank);
  }

  Node.Settings nodeSettings(Supplier<DataDirectory> defaultFiles) {
    return settings.forNode(guard, credentials, defaultFiles);
  }

  private void requireGuarded(Address address) {
    if (!settings.insecure
        && !guard.isEnoughBeyondLoopback()
        && !OwnAddress.resolve(address).getAddress().isLoopbackAddress()) {
      throw new IllegalArgumentException(
          address
              + " is beyond loopback, where anyone who can connect could read and change the"
              + " tables; pass --tls-cert and --tls-key with --admin-token-file or --mutual-tls"
              + " (in Java, security), or else pass --insecure (in Java, insecure(true))");
    }
  }

  private Address ownAddress(GrpcServer grpc) {
    return settings.advertise != null ? settings.advertise : OwnAddress.reachable(grpc.address());
  }
}
