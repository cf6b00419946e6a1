package io.ps4j.server.internal;

import io.ps4j.proto.v1.Proposal;
import io.ps4j.proto.v1.Topology;
import io.ps4j.table.internal.Sweep;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Does what the chains ask of this server, on a thread of its own: it fills learners and hands
 * shards over. Whatever fails is tried again.
 */
final class Mover {

  /** Small shards are reported together, to spare the council. */
  private static final long REPORT_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  /** A learner that is filled at full speed falls behind, and calls then wait for it. */
  private static final int REST_PER_WORK = 3;

  private final Host host;
  private final Replication replication;
  private final HandoverTurn handovers;
  private final Chore chore = new Chore("ps4j-mover", this::move);

  /** By shard: the term in which its learners were last filled. */
  private final Map<Integer, Long> filled = new HashMap<>();

  Mover(Host host, Replication replication) {
    this.host = host;
    this.replication = replication;
    handovers = new HandoverTurn(host.shards().rank, System::nanoTime);
  }

  void wake() {
    chore.wake();
  }

  void close() {
    chore.close();
  }

  private boolean move() {
    if (fillLearners()) {
      handovers.reset();
      return true;
    }
    return handOver();
  }

  /**
   * Holds the host's turn, since a sweep or a save must not see a shard go. True if it had work.
   */
  private boolean handOver() {
    Predicate<Replica> wanted =
        replica -> replica.role() == Replica.Role.PRIMARY && replica.chain().hasNextPrimary();
    if (replication.termsWhere(wanted).isEmpty()) {
      handovers.reset();
      return false;
    }
    if (!handovers.isDue(replication.topology()) || !host.turn().tryLock()) {
      return true;
    }
    try {
      Map<Integer, Long> terms = replication.termsWhere(wanted);
      while (shut(terms)) {
        try {
          replication.report(terms, Proposal.Builder::setHandedOver);
        } catch (CompletionException failure) { // it may have been agreed, so the shards stay shut
          LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(Chore.RETRY_MILLIS));
        }
      }
    } finally {
      host.turn().unlock();
    }
    return true;
  }

  /** Returns once every copy has every change. Leaves out the shards whose terms have ended. */
  private boolean shut(Map<Integer, Long> terms) {
    try {
      Commit.together(
          () ->
              terms
                  .entrySet()
                  .removeIf(one -> !inTerm(one.getKey(), one.getValue(), Replica::beginHandOver)));
      return !terms.isEmpty();
    } catch (Refusal deposed) {
      return shut(terms);
    }
  }

  private boolean fillLearners() {
    Map<Integer, Long> terms = replication.termsWhere(Replica::hasLearnersToFill);
    Map<Integer, Long> done = new HashMap<>();
    var pace = Pace.forCallsTo(host.shards().owned, REST_PER_WORK);
    long start = System.nanoTime();
    for (var entry : terms.entrySet()) {
      if (entry.getValue().equals(filled.get(entry.getKey()))
          || fill(entry.getKey(), entry.getValue(), pace)) {
        filled.put(entry.getKey(), entry.getValue());
        done.put(entry.getKey(), entry.getValue());
      }
      if (System.nanoTime() - start > REPORT_NANOS) {
        wake();
        break;
      }
    }
    replication.report(done, Proposal.Builder::setCopied);
    return !terms.isEmpty();
  }

  /**
   * Each step waits for the learners, so calls share the link with one step at most. It rests for
   * the calls, unless a shard is short of copies.
   */
  private boolean fill(int number, long term, Pace pace) {
    // No rows until the learners answer: a new server needs the cores to connect.
    inTerm(number, term, Replica::publishForLearners);
    List<Sweep> open = new ArrayList<>();
    inTerm(number, term, replica -> open.add(replica.tables.retelling()));
    Consumer<Replica> step =
        replica -> {
          open.removeIf(retelling -> !replica.tables.noteBatchOf(retelling));
          replica.publishForLearners();
        };
    boolean leads = true;
    while (leads && !open.isEmpty()) {
      leads = inTerm(number, term, step);
      if (!lacksAnyCopy()) {
        pace.afterStep();
      }
    }
    return inTerm(number, term, Replica::insistOnLearners) && inTerm(number, term, any -> {});
  }

  private boolean lacksAnyCopy() {
    Topology topology = replication.topology();
    return topology.getChainsList().stream()
        .anyMatch(chain -> chain.getCopiesCount() < topology.getReplicas());
  }

  /** False, with nothing done, if this server is not the shard's primary in that term. */
  private boolean inTerm(int number, long term, Consumer<Replica> work) {
    Replica replica = replication.replicas.get(number);
    return replica.shard.step(
        () -> {
          boolean leads = replica.leadsIn(term);
          if (leads) {
            work.accept(replica);
          }
          return leads;
        });
  }
}
