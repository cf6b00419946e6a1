package io.ps4j.cli.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.ps4j.cli.Ps4jProcess;
import io.ps4j.client.internal.ReplicaCheck;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Counts on a cluster of processes while faults happen, and checks after each that the cluster
 * heals, that every counter is right, and that all copies are equal. The seed fixes the faults and
 * the calls, but not how they interleave.
 */
final class FaultRun {
  private static final int FEWEST_SERVERS = 3;
  private static final int MOST_SERVERS = 5;

  private final long seed;
  private final Random random;
  private final Path logs;
  private final Servers servers;
  private final Clients clients = new Clients();
  private final History history;

  private FaultRun(long seed, int replicas, String javaOptions) throws IOException {
    this.seed = seed;
    random = new Random(seed);
    Path all = Files.createDirectories(Ps4jProcess.PROJECT.resolve("ps-cli/target/faults"));
    logs = Files.createTempDirectory(all, "seed-" + seed + "-");
    servers = new Servers(replicas, logs, javaOptions);
    history = new History(servers, clients);
  }

  /** These in turn, on three servers with two copies. Returns how many it made of each kind. */
  static Map<Fault, Integer> of(List<Fault> faults, long seed, String javaOptions)
      throws IOException {
    var run = new FaultRun(seed, 2, javaOptions);
    return run.run(
        FEWEST_SERVERS, false, injector -> faults.forEach(fault -> run.suffer(injector, fault)));
  }

  /** At least so many, some of them at once. Every third seed has three copies. */
  static Map<Fault, Integer> random(int count, long seed) throws IOException {
    var run = new FaultRun(seed, seed % 3 == 0 ? 3 : 2, "");
    int founders = FEWEST_SERVERS + Math.floorMod(seed / 2, MOST_SERVERS - FEWEST_SERVERS + 1);
    return run.run(founders, true, injector -> run.sufferRandom(injector, count));
  }

  private Map<Fault, Integer> run(int founders, boolean overlaps, Consumer<Injector> faults)
      throws IOException {
    String title = "seed %d, %d founders, %d copies".formatted(seed, founders, servers.replicas);
    long start = System.nanoTime();
    try (servers;
        clients) {
      try {
        history.note(title);
        servers.found(founders);
        history.await("the cluster has formed", servers::isWhole);
        clients.start(servers.list(), seed);
        heal();
        faults.accept(new Injector(servers, history, random, overlaps));
      } catch (RuntimeException | AssertionError failure) {
        history.note("FAILED: " + failure.getMessage());
        history.note(servers.describe());
        throw new AssertionError(
            "%s: %s%n%s%nThe servers' logs are in %s"
                .formatted(title, failure.getMessage(), history, logs),
            failure);
      } finally {
        Files.writeString(logs.resolve("history"), history + "\n");
      }
    }
    assertNoCopyWasDamaged();
    long seconds = Duration.ofNanos(System.nanoTime() - start).toSeconds();
    System.out.printf("%s: passed in %d s; %s; %s%n", title, seconds, history.summary(), clients);
    return history.counts;
  }

  /** A copy that cannot follow its primary is rebuilt, so the hashes would not show it. */
  private void assertNoCopyWasDamaged() throws IOException {
    try (Stream<Path> files = Files.walk(logs, 2)) {
      for (Path log : files.filter(file -> file.endsWith("log")).toList()) {
        assertThat(Files.readAllLines(log))
            .as("%s", log)
            .filteredOn(line -> line.contains("could not keep its copy"))
            .isEmpty();
      }
    }
  }

  /** Deals from a shuffled pack, so that no kind is left out by chance. */
  private void sufferRandom(Injector injector, int count) {
    Deque<Fault> pack = new ArrayDeque<>();
    while (history.faults() < count) {
      if (pack.isEmpty()) {
        List<Fault> kinds = new ArrayList<>(List.of(Fault.values()));
        Collections.shuffle(kinds, random);
        pack.addAll(kinds);
      }
      Fault fault = pack.remove();
      if (fault == Fault.JOIN && servers.members.size() == MOST_SERVERS) {
        fault = Fault.DRAIN;
      } else if (fault == Fault.DRAIN && servers.members.size() == FEWEST_SERVERS) {
        fault = Fault.JOIN;
      }
      suffer(injector, fault);
    }
  }

  private void suffer(Injector injector, Fault fault) {
    injector.inject(fault);
    heal();
  }

  private void heal() {
    history.await("every shard has its copies", servers::isWhole);
    history.awaitCalls();
    clients.audit(() -> history.await("the copies are equal", this::copiesAreEqual));
  }

  /** False while a push that was given up, or a late suspicion, still changes something. */
  private boolean copiesAreEqual() {
    ReplicaCheck check = ReplicaCheck.of(servers.list(), Duration.ofSeconds(30));
    assertThat(check.different()).as("shards whose copies differ").isEmpty();
    return check.equal().size() == servers.topology().getChainsCount() && servers.isWhole();
  }
}
