package io.ps4j.server.internal;

import io.ps4j.client.Transport;
import io.ps4j.client.internal.Failures;
import io.ps4j.client.internal.security.Credentials;
import io.ps4j.client.internal.security.Guard;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.ShardMap;
import io.ps4j.server.internal.council.Council;
import io.ps4j.server.internal.watch.Survey;
import io.ps4j.table.TableSpec;
import io.ps4j.table.internal.MemoryBudget;
import io.ps4j.table.internal.checkpoint.CheckpointException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** All of one server but its sockets: its tables, its jobs and the dispatcher in front of them. */
public final class Node {
  /** What the operator has chosen. */
  public record Settings(
      MemoryBudget budget,
      DataDirectory files,
      @Nullable CheckpointPolicy checkpoints,
      int trainers,
      Transport peerTransport,
      Observatory.Settings watch,
      List<TableSpec> tables,
      Guard guard,
      Credentials credentials,
      Bounds bounds) {}

  private final Host host;
  private final Upkeep upkeep;
  private final @Nullable Elastic elastic;
  private final JobRunner runner;
  private final WorkerCommands workers;
  private final Observatory observatory;
  private final Dispatcher dispatcher;
  private final DeclaredTables declared;

  /** {@code stop} must return at once, and stop the server in the background. */
  public Node(
      Seat seat, Settings settings, Supplier<Survey.Connections> connections, Runnable stop) {
    Shards shards = new Shards(seat.map(), seat.rank());
    Tables tables = new Tables(shards, settings.budget, settings.bounds);
    host = new Host(shards, tables, settings.budget, settings.files, new ReentrantLock(true));
    upkeep = new Upkeep(host);
    tables.onAdded(upkeep::watch);
    Council council = seat.council();
    elastic =
        council == null
            ? null
            : new Elastic(
                host,
                new Replication(
                    host, council, settings.peerTransport, settings.credentials, upkeep, stop));
    runner =
        new JobRunner(
            host,
            upkeep,
            elastic == null ? null : elastic.replication,
            settings.checkpoints,
            settings.credentials);
    workers = new WorkerCommands(host, settings.trainers, settings.bounds);
    if (elastic != null) {
      elastic.replication.onAdopted(any -> workers.followMap());
    }
    observatory = new Observatory(settings.watch, host, workers, elastic, connections);
    dispatcher =
        new Dispatcher(
            host, upkeep, runner.jobs, workers, elastic, observatory, settings.guard, stop);
    declared =
        new DeclaredTables(
            settings.tables, host, dispatcher.admin(), elastic, settings.credentials);
  }

  /**
   * Hands the dispatcher to the carrier. In a fixed cluster it then restores any checkpoint.
   *
   * @throws io.ps4j.client.PsException if the checkpoint cannot be restored
   */
  public void start(Consumer<Dispatcher> carrier) {
    observatory.open();
    if (elastic != null) {
      elastic.replication.start();
    }
    try {
      runner.start(() -> carrier.accept(dispatcher));
    } catch (CheckpointException | Refusal failure) {
      throw Failures.of(Refusal.of(failure).kind, "cannot restore: " + failure.getMessage());
    }
    declared.start();
    observatory.started();
  }

  public Optional<Address> httpAddress() {
    return observatory.httpAddress();
  }

  /** From now on it is not ready, though it still takes calls. */
  public void beginStop() {
    observatory.stopping();
  }

  /** Makes the last save if there is to be one, and returns false if that has failed. */
  public boolean saveForStop() {
    return runner.saveForStop();
  }

  public ShardMap map() {
    return host.shards().map;
  }

  /** Ends jobs, replication and upkeep, while callers can still be told. */
  public void endJobs() {
    declared.close();
    upkeep.close();
    if (elastic != null) {
      elastic.close();
    }
    workers.close();
    dispatcher.close();
    runner.close();
  }

  /** Gives the tables' memory back, for the other servers in this JVM. */
  public void release() {
    observatory.close();
    host.tables().all().forEach(host.tables()::discard);
  }
}
