package io.ps4j.server.internal;

import com.google.protobuf.ByteString;
import io.ps4j.client.Transport;
import io.ps4j.client.internal.PeerLine;
import io.ps4j.client.internal.security.Credentials;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.internal.ShardMap;
import io.ps4j.proto.v1.Chain;
import io.ps4j.proto.v1.ChangeBatch;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.Proposal;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.ServerEntry;
import io.ps4j.proto.v1.ShardReport;
import io.ps4j.proto.v1.Topology;
import io.ps4j.server.internal.Replica.Role;
import io.ps4j.server.internal.council.Council;
import io.ps4j.table.internal.MemoryBudget;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps this server's copies of shards as the topology says. Thread-safe. */
final class Replication {
  private static final Logger LOG = LoggerFactory.getLogger(Replication.class);

  /** Lets a drained server tell the clients that still call it where to go. */
  private static final long LINGER_MILLIS = 1000;

  final Council council;
  final AgreedTables tables;

  /** By shard. */
  final List<Replica> replicas;

  private final Host host;
  private final Transport transport;
  private final Credentials credentials;
  private final Runnable stop;
  private final ScheduledThreadPoolExecutor timer = Daemons.timer("ps4j-links");
  private final AtomicBoolean sawOtherFormat = new AtomicBoolean();

  /** Apart from the {@link Mover}, which may be waiting for a server that waits for this report. */
  private final Chore dropouts = new Chore("ps4j-dropouts", this::reportDropouts);

  private final Map<Integer, Link> links = new ConcurrentHashMap<>();
  private final List<Consumer<Topology>> listeners = new CopyOnWriteArrayList<>();

  /** The one that it is adopting, or has. Changes never speak of a later one. */
  private volatile Topology latest;

  private volatile long adoptedVersion;
  private volatile boolean hasLeft;
  private boolean hasRehearsed;
  private boolean closed;

  Replication(
      Host host,
      Council council,
      Transport transport,
      Credentials credentials,
      Upkeep upkeep,
      Runnable stop) {
    this.host = host;
    this.council = council;
    this.transport = transport;
    this.credentials = credentials;
    this.stop = stop;
    tables = new AgreedTables(host, council);
    latest = council.topology();
    replicas =
        host.shards().all.stream()
            .map(
                one ->
                    new Replica(
                        one,
                        new ShardTables(one, host.tables(), upkeep::compactSoon),
                        dropouts::wake))
            .toList();
    replicas.forEach(replica -> replica.shard.setReplica(replica));
  }

  /** The listener is called once each topology is in force, and must not block. */
  void onAdopted(Consumer<Topology> listener) {
    listeners.add(listener);
  }

  void removeListener(Consumer<Topology> listener) {
    listeners.remove(listener);
  }

  void start() {
    adopt(latest);
    council.start(this::adopt);
    Future<?> unused =
        timer.scheduleWithFixedDelay(
            () -> links.values().forEach(Link::tick), 1, 1, TimeUnit.SECONDS);
  }

  Topology topology() {
    return latest;
  }

  boolean hasLeft() {
    return hasLeft;
  }

  PeerLine openLine(int rank) {
    return new PeerLine(
        Address.parse(latest.getServers(rank).getAddress()), transport, credentials);
  }

  /** PS_REPLICATE. The reply waits for the later copies, as any that has changed a shard does. */
  Frame<PsResponseMessage> receive(PsRequestMessage request, Payload payload) {
    ChangeBatch batch = Bodies.parse(payload.data(), ChangeBatch.parser());
    if (batch.getReceiver() != council.incarnation()) {
      throw new Refusal(ErrorKind.BUSY, "the changes are meant for another process");
    }
    checkFormat(batch.getFormat());
    if (batch.hasTopology()) {
      council.learn(batch.getTopology());
    }
    if (adoptedVersion < batch.getTopologyVersion()) {
      throw new Refusal(ErrorKind.BUSY, "it has yet to learn the sender's topology");
    }
    ByteString.Output taken = ByteString.newOutput();
    for (ByteBuffer in = payload.attachment(); in.hasRemaining(); ) {
      Change.Arrival change = Change.Arrival.readFrom(in);
      Replica replica = replicas.get(host.shards().checked(change.shard()));
      synchronized (replica.shard) {
        taken.write(take(replica, change) ? 1 : 0);
      }
    }
    return Replies.withData(request, taken.toByteString());
  }

  Map<Integer, Long> termsWhere(Predicate<Replica> wanted) {
    Map<Integer, Long> terms = new TreeMap<>();
    for (Replica replica : replicas) {
      synchronized (replica.shard) {
        if (wanted.test(replica)) {
          terms.put(replica.shard.number, replica.chain().getTerm());
        }
      }
    }
    return terms;
  }

  /** Blocks until it is agreed. */
  void report(
      Map<Integer, Long> terms, BiFunction<Proposal.Builder, ShardReport, Proposal.Builder> as) {
    if (!terms.isEmpty()) {
      var report = ShardReport.newBuilder().setRank(host.shards().rank).putAllTerms(terms).build();
      AgreedTables.propose(council, as.apply(Proposal.newBuilder(), report)).join();
    }
  }

  /** Fails whatever waits for a commit. */
  void close() {
    synchronized (this) {
      closed = true;
    }
    council.close();
    replicas.forEach(replica -> placeIn(replica, replica.chain(), Role.NONE).run());
    timer.shutdown();
    dropouts.close();
    links.values().forEach(Link::close);
  }

  /** False if it has given up no copy. */
  private boolean reportDropouts() {
    Map<Integer, Long> terms = termsWhere(Replica::hasDroppedOut);
    report(terms, Proposal.Builder::setNoRoom);
    return !terms.isEmpty();
  }

  private void checkFormat(int format) {
    if (format != Change.FORMAT) {
      String problem =
          "this server takes changes of format %d, got %s; run one release on all servers"
              .formatted(Change.FORMAT, Integer.toUnsignedString(format));
      if (!sawOtherFormat.getAndSet(true)) { // the sender tries again and again
        LOG.error(problem);
      }
      throw Refusal.invalid(problem);
    }
  }

  /** A copy follows its primary past the bound for rows, but not past the whole budget. */
  private boolean take(Replica replica, Change.Arrival change) {
    MemoryBudget budget = host.budget();
    long before = replica.tables.bytesAdded();
    boolean taken = replica.take(change);
    // A learner's dense stores are charged as they are made.
    boolean grows = replica.tables.bytesAdded() > before || replica.role() == Role.LEARNER;
    if (taken && grows && budget.used() > budget.limit()) {
      LOG.warn("gives up its copy of shard {}, for lack of memory", replica.shard.number);
      replica.dropOut();
    }
    return taken;
  }

  private synchronized void adopt(Topology topology) {
    if (closed) {
      return;
    }
    Topology before = latest;
    latest = topology;
    tables.adopt(topology, this::fit);
    if (!hasRehearsed && topology.getTablesCount() > 0) {
      hasRehearsed = true;
      if (host.shards().owned.isEmpty()) {
        Rehearsal.start(host);
      }
    }
    Shards shards = host.shards();
    ServerEntry own = topology.getServers(shards.rank);
    boolean isAdmitted = own.getIncarnation() == council.incarnation();
    List<Shard> owned = new ArrayList<>();
    List<Shard> held = new ArrayList<>();
    Set<Integer> partners = new HashSet<>();
    for (Replica replica : replicas) {
      Chain chain = topology.getChains(replica.shard.number);
      Role role = isAdmitted ? roleIn(chain, shards.rank) : Role.NONE;
      timer.execute(placeIn(replica, chain, role));
      if (role == Role.LEARNER) {
        partners.addAll(chain.getCopiesList());
      }
      if (role == Role.PRIMARY) {
        owned.add(replica.shard);
      }
      if (role != Role.NONE) {
        held.add(replica.shard);
      }
    }
    if (!owned.equals(shards.owned)) {
      host.tables().all().forEach(HostedTable::forgetCheckpoints);
      LOG.info("serves {} shards and holds {}", owned.size(), held.size());
    }
    shards.moveTo(ShardMap.of(topology), List.copyOf(owned), List.copyOf(held));
    adoptedVersion = topology.getVersion();
    dropGone(links, before, topology, Link::reset, Link::close);
    partners.forEach(rank -> timer.execute(linkTo(rank)::connect)); // before it leads their shards
    timer.execute(() -> links.values().forEach(Link::flush));
    dropouts.wake();
    listeners.forEach(listener -> listener.accept(topology));
    if (isAdmitted && own.getState() == ServerEntry.State.LEFT && !hasLeft) {
      hasLeft = true;
      LOG.info("has been drained, and stops");
      Future<?> unused = timer.schedule(stop, LINGER_MILLIS, TimeUnit.MILLISECONDS);
    }
  }

  /** Resets the connections to processes that are no longer up, and closes those that have left. */
  static <T> void dropGone(
      Map<Integer, T> byRank,
      Topology before,
      Topology after,
      Consumer<T> reset,
      Consumer<T> close) {
    for (int rank = 0; rank < before.getServersCount(); rank++) {
      T connection = byRank.get(rank);
      ServerEntry was = before.getServers(rank);
      ServerEntry now = after.getServers(rank);
      boolean isSame =
          now.getState() == ServerEntry.State.UP && now.getIncarnation() == was.getIncarnation();
      if (connection != null && now.getState() == ServerEntry.State.LEFT) {
        byRank.remove(rank);
        close.accept(connection);
      } else if (connection != null && was.getState() == ServerEntry.State.UP && !isSame) {
        reset.accept(connection);
      }
    }
  }

  static void dropGone(Map<Integer, PeerLine> lines, Topology before, Topology after) {
    dropGone(lines, before, after, line -> line.reset("the server is down"), PeerLine::close);
  }

  private void fit(HostedTable table) {
    for (Replica replica : replicas) {
      synchronized (replica.shard) {
        replica.tables.fit(table, replica.isHeld());
      }
    }
  }

  private Runnable placeIn(Replica replica, Chain chain, Role role) {
    List<Integer> order = new ArrayList<>(chain.getCopiesList());
    order.addAll(chain.getLearnersList());
    int after = order.indexOf(host.shards().rank) + 1;
    Link next = role == Role.NONE || after == order.size() ? null : linkTo(order.get(after));
    synchronized (replica.shard) {
      return replica.adopt(chain, role, next, after >= chain.getCopiesCount());
    }
  }

  private Link linkTo(int rank) {
    return links.computeIfAbsent(
        rank, any -> new Link(rank, openLine(rank), this::topology, timer));
  }

  private static Role roleIn(Chain chain, int rank) {
    if (chain.getCopies(0) == rank) {
      return Role.PRIMARY;
    }
    if (chain.getCopiesList().contains(rank)) {
      return Role.BACKUP;
    }
    return chain.getLearnersList().contains(rank) ? Role.LEARNER : Role.NONE;
  }
}
