package io.ps4j.client.internal;

import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.Route;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.ShardMap;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.ServerIdentity;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One client's view of a cluster: the shard map, and the lanes to each server. Thread-safe. */
public final class Cluster {
  /** Each kind of traffic has its own connections, so that none queues behind another. */
  record Server(Peer peer, Router router, Lane control, Lanes sparse, Lanes dense) {
    Stream<Lane> lanes() {
      return Stream.concat(Stream.of(control), Stream.concat(sparse.all(), dense.all()));
    }
  }

  private final ClientSettings settings;
  private final RouteSettings routing;
  private final MapFollower follower;
  private final Encoder encoder;
  private final Incarnation incarnation = new Incarnation();
  private final List<Poller> pollers;
  private final OwnChanges ownChanges = new OwnChanges();
  private final Calls calls;
  private final Calls sideCalls;

  /** By rank. It grows before a map with more servers is published. */
  private volatile List<Server> servers;

  private volatile boolean aborted;

  private Cluster(
      ShardMap map,
      List<Address> addresses,
      ClientSettings settings,
      RouteSettings routing,
      Encoder encoder) {
    this.settings = settings;
    this.encoder = encoder;
    this.routing = routing;
    pollers = Stream.generate(Poller::new).limit((routing.connections() + 1) / 2).toList();
    follower = new MapFollower(this, map);
    servers =
        IntStream.range(0, addresses.size())
            .mapToObj(rank -> newServer(addresses.get(rank), rank, map))
            .toList();
    this.calls =
        new Calls(
            settings,
            new Window(settings, this::busyServers, () -> Outage.describe(this), pollerOf(0)));
    this.sideCalls = new Calls(settings, Window.unbounded(settings));
  }

  public static Cluster connect(
      List<Address> seeds, ClientSettings settings, RouteSettings routing, Encoder encoder) {
    Discovery.Found found = Discovery.find(seeds, settings);
    ShardMap map = found.map();
    // A lone server may not know the address under which it is reached; the client does.
    List<Address> addresses = map.servers().size() == 1 ? List.of(found.address()) : map.servers();
    Cluster cluster = new Cluster(map, addresses, settings, routing, encoder);
    cluster.server(found.identity().getRank()).peer.greet(found.identity());
    return cluster;
  }

  /** For a server, which knows the map. It connects only when a call needs it. */
  public static Cluster of(ShardMap map, ClientSettings settings) {
    return new Cluster(map, map.servers(), settings, RouteSettings.FRONT_DOOR, Encoder.PLAIN);
  }

  /** The latest one. A call that splits its work by it reads it once. */
  public ShardMap map() {
    return follower.map();
  }

  public Calls calls() {
    return calls;
  }

  public OwnChanges ownChanges() {
    return ownChanges;
  }

  public List<String> addresses() {
    return servers.stream().map(server -> server.peer.address.toString()).toList();
  }

  /** Connects to each present server's first sparse lane, to see where that leads. */
  public Operation<List<Route>> routes() {
    ShardMap map = map();
    List<Server> present = Arrays.stream(map.presentRanks()).mapToObj(this::server).toList();
    PsCmdID harmless = map.isElastic() ? PsCmdID.PS_GET_TOPOLOGY : PsCmdID.PS_LIST_TABLES;
    return Operation.read(
        "finding the routes",
        call ->
            present.forEach(
                server -> call.send(server.sparse.next(), request(Request.message(harmless)))),
        () -> present.stream().map(server -> server.router.route()).toList());
  }

  /** Blocks for the present map, where there can be a later one. */
  public void refreshMap(String purpose) {
    if (map().isElastic()) {
      follower.refresh(purpose);
    }
  }

  public void close() {
    try {
      calls.close();
    } finally {
      abort();
    }
  }

  /** Disconnects at once, and fails the calls in flight. */
  public void abort() {
    synchronized (this) {
      aborted = true;
    }
    servers.forEach(server -> server.lanes().forEach(Lane::close));
    pollers.forEach(Poller::close);
  }

  /** For heartbeats and waits, which no bound may hold up and no flush waits for. */
  Calls sideCalls() {
    return sideCalls;
  }

  Incarnation incarnation() {
    return incarnation;
  }

  ClientSettings settings() {
    return settings;
  }

  Encoder encoder() {
    return encoder;
  }

  MapFollower follower() {
    return follower;
  }

  boolean isAborted() {
    return aborted;
  }

  List<Server> servers() {
    return servers;
  }

  Server lead() {
    return server(map().lead());
  }

  /** Adds lanes to the map's new servers, and returns those that have become absent. */
  synchronized List<Server> prepareFor(ShardMap next) {
    List<Server> all = new ArrayList<>(servers);
    List<Server> gone = new ArrayList<>();
    List<Server> arrived = new ArrayList<>();
    for (int rank = 0; rank < next.servers().size(); rank++) {
      boolean wasAway = rank == all.size() || all.get(rank).peer.isAbsent();
      if (rank == all.size()) {
        all.add(newServer(next.servers().get(rank), rank, next));
      }
      Server server = all.get(rank);
      if (!next.isPresent(rank) && !server.peer.isAbsent()) {
        gone.add(server);
      }
      if (next.isPresent(rank) && wasAway) {
        arrived.add(server);
      }
      server.peer.setAbsent(!next.isPresent(rank));
    }
    servers = List.copyOf(all);
    arrived.forEach(server -> Threads.CALLBACKS.execute(() -> warmUp(server)));
    return gone;
  }

  int size() {
    return servers.size();
  }

  Server server(int rank) {
    return servers.get(rank);
  }

  int chunkBytes() {
    return settings.chunkBytes();
  }

  /** Stamps the message with who sends it and which map routed it. */
  Request request(PsRequestMessage.Builder message) {
    return new Request(message.setClientId(settings.rank()).setEpoch(map().epoch()));
  }

  /** A server that has just started greets slowly, so do that while its shards are being copied. */
  private void warmUp(Server arrived) {
    List<Lane> own = arrived.lanes().toList();
    for (Server other : servers) {
      List<Lane> theirs = other.lanes().toList();
      IntStream.range(0, own.size())
          .filter(lane -> theirs.get(lane).isConnected())
          .forEach(lane -> own.get(lane).warmUp());
    }
  }

  private Server newServer(Address address, int rank, ShardMap map) {
    Peer peer = new Peer(address, identity -> checkIdentity(address, rank, identity));
    peer.setAbsent(!map.isPresent(rank));
    var router =
        new Router(
            address, routing, settings.credentials(), settings.connectTimeout(), this::pollerOf);
    return new Server(
        peer,
        router,
        newLane(peer, GrpcConnection.opener(settings.credentials()), Server::control),
        new Lanes(
            routing.connections(),
            number -> newLane(peer, router.opener(number), other -> other.sparse.next())),
        new Lanes(
            routing.denseConnections(),
            number -> newLane(peer, router.opener(number), other -> other.dense.next())));
  }

  private Lane newLane(Peer peer, Connection.Opener opener, Function<Server, Lane> ofSameKind) {
    Rerouter rerouter = map().isElastic() ? new Rerouter(this, follower, ofSameKind) : null;
    Lane lane = new Lane(peer, settings, incarnation, opener, rerouter);
    if (aborted) {
      lane.close();
    }
    return lane;
  }

  /** One thread reads two connections to each server. Blocked callers can be the first thread. */
  private Poller pollerOf(int lane) {
    return pollers.get(lane / 2);
  }

  private void checkIdentity(Address address, int rank, ServerIdentity identity) {
    ShardMap theirs = ShardMap.fromProto(identity.getShardMap());
    ShardMap map = map();
    boolean fits = map.isElastic() ? theirs.isOfSameCluster(map) : theirs.routesLike(map);
    if (identity.getRank() != rank || !fits) {
      throw new PsInvalidCallException(
          "server %s should be rank %d of %s, but is rank %d of %s; start every server with the same --cluster list and shards"
              .formatted(address, rank, map, identity.getRank(), theirs));
    }
    if (map.isElastic()) {
      follower.saw(server(rank).peer, theirs.epoch());
    }
  }

  String busyServers() {
    String busy =
        servers.stream()
            .filter(server -> server.lanes().anyMatch(Lane::isBusy))
            .map(server -> server.peer.toString())
            .collect(Collectors.joining(" and "));
    return busy.isEmpty() ? "the servers" : busy;
  }
}
