package io.ps4j.client.internal;

import io.ps4j.client.internal.security.Credentials;
import io.ps4j.client.internal.security.Guard;
import io.ps4j.proto.internal.Address;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;

/** The parts of a worker's messenger, and their start and end. Thread-safe. */
public final class PostOffice {
  private final Cluster cluster;
  private final Membership membership;
  private final Inbox inbox;
  private final Outbox outbox;
  private final AllToAll allToAll;
  private final WorkerServer server;
  private final Address address;
  private final AtomicBoolean closed = new AtomicBoolean();

  /** Listens, and registers with the job. */
  public PostOffice(Cluster cluster, Teamwork team, MessengerSettings settings) {
    this.cluster = cluster;
    membership = team.membership();
    membership.checkOpen();
    Credentials credentials =
        settings.security != null
            ? Credentials.ofClient(settings.security)
            : cluster.settings().credentials();
    Guard guard = Guard.ofWorker(credentials);
    ClientSettings toWorkers = cluster.settings().with(credentials);
    var listen = WorkerServer.resolve(settings, guard);
    var roster = new Roster(cluster, membership);
    roster.outlastPredecessor();
    var mailboxes = new Mailboxes();
    inbox = new Inbox(cluster.settings(), roster, settings);
    outbox = new Outbox(cluster, membership, roster, settings.over(toWorkers));
    allToAll = new AllToAll(cluster, team, roster, mailboxes, toWorkers);
    server =
        new WorkerServer(listen, settings, guard, new WorkerService(cluster, inbox, mailboxes));
    Address given = Objects.requireNonNullElse(settings.advertise, new Address(settings.host, 0));
    address = given.port() == 0 ? new Address(given.host(), server.port()) : given;
    try {
      membership.register(address.toString());
    } catch (RuntimeException unregistered) {
      close();
      throw unregistered;
    }
  }

  public Address address() {
    return address;
  }

  public int port() {
    return server.port();
  }

  public Inbox inbox() {
    return inbox;
  }

  public Outbox outbox() {
    return outbox;
  }

  public AllToAll allToAll() {
    return allToAll;
  }

  public Map<Integer, String> addresses() {
    membership.checkOpen();
    List<Integer> all = IntStream.range(0, cluster.settings().workerCount()).boxed().toList();
    return Collections.unmodifiableMap(
        new TreeMap<>(membership.find("finding the messengers", all, membership.deadline())));
  }

  public CompletableFuture<Map<Integer, String>> addressesAsync() {
    membership.checkOpen();
    return CompletableFuture.supplyAsync(this::addresses, Threads.CALLBACKS);
  }

  /** Handlers get a moment to answer, also the one that is closing the client. */
  public void close() {
    if (closed.getAndSet(true)) {
      return;
    }
    inbox.stopAdmitting();
    outbox.close();
    allToAll.close();
    Runnable drain =
        () -> {
          inbox.drain();
          server.close();
        };
    if (inbox.isHandlerThread()) {
      Threads.CALLBACKS.execute(drain);
    } else {
      drain.run();
    }
  }
}
