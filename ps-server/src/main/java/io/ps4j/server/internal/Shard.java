package io.ps4j.server.internal;

import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.table.internal.Capture;
import io.ps4j.table.internal.SparseStore;
import io.ps4j.table.internal.Sweep;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The unit of locking, of applying once and of replication. Its lock guards its part of every table
 * together with the ledgers, so a change and its record are one step, and travel as one.
 */
final class Shard {
  /*
   * The ways to take the lock. Each passes what it has changed on to the other copies.
   *
   *   applyOnce      a request's change, which the ledgers keep from being repeated
   *   change         any other change that only the primary may make
   *   access, step   work in any role; the copy is given up if the heap runs out halfway
   *   visit, copyOut work that the other copies do not miss if it is cut short
   *   read           a visit that counts as a caller's
   */

  final int number;
  final Notes notes = new Notes();
  final Ledgers ledgers = new Ledgers(notes);
  final Stages stages = new Stages(notes);
  final SweepRecords sweeps = new SweepRecords(notes);

  /** Empty in a fixed cluster. */
  final Chunks chunks = new Chunks(notes);

  /** Empty but in shard 0 of an elastic cluster. */
  final ShardGroups groups = new ShardGroups(notes, System::nanoTime);

  /** Set once, before any request, and only in an elastic cluster. */
  private @Nullable Replica replica;

  private long calls;

  Shard(int number) {
    this.number = number;
  }

  void setReplica(Replica replica) {
    this.replica = replica;
  }

  /** Whether this copy is still being filled. Under the lock. */
  boolean isLearner() {
    return replica != null && replica.role() == Replica.Role.LEARNER;
  }

  /** Refuses unless this server is the primary, and is not handing over. Under the lock. */
  void checkServed() {
    if (replica != null) {
      replica.checkServed();
    }
  }

  /** Runs work that is safe to repeat. If it changes anything, see {@link Commit}. */
  void access(Runnable work) {
    step(
        () -> {
          work.run();
          return true;
        });
  }

  /**
   * The same for work that leaves the copies lacking nothing if it is cut short, such as a save.
   */
  void visit(Runnable work) {
    locked(
        () -> {
          work.run();
          return true;
        });
  }

  /** A caller's visit, which only reads. */
  void read(Runnable work) {
    visit(
        () -> {
          calls++;
          work.run();
        });
  }

  /** The same on the primary alone. What follows also waits for the changes that it has seen. */
  void change(Runnable work) {
    access(
        () -> {
          checkServed();
          work.run();
          if (replica != null) {
            replica.awaitEarlier();
          }
        });
  }

  <T> T changeAndGet(Supplier<T> work) {
    List<T> result = new ArrayList<>(1);
    change(() -> result.add(work.get()));
    return result.get(0);
  }

  boolean step(Sweep sweep) {
    return locked(
        () -> {
          try {
            return sweep.step();
          } catch (OutOfMemoryError halfway) {
            notes.markGap();
            throw halfway;
          }
        });
  }

  /** A step that changes no row. */
  boolean copyOut(Capture capture) {
    return locked(capture::step);
  }

  /** Runs the change, unless the request has an identity that this shard has applied before. */
  void applyOnce(PsRequestMessage request, Runnable change) {
    applyOnce(
        request,
        () -> {
          change.run();
          return SparseStore.NO_KEYS;
        },
        () -> {});
  }

  /** The same for a change that returns the keys that it left out. A repeat gets the same keys. */
  synchronized long[] applyOnce(
      PsRequestMessage request, Supplier<long[]> change, Runnable ifRepeated) {
    checkServed();
    calls++;
    try {
      return request.hasIdentity()
          ? ledgers.applyOnce(request.getIdentity(), change, ifRepeated)
          : change.get();
    } catch (OutOfMemoryError halfway) {
      notes.markGap();
      throw halfway;
    } finally {
      publish();
    }
  }

  /** Rises with each pull, lookup or push that comes here. */
  synchronized long calls() {
    return calls;
  }

  void forget(long incarnation) {
    access(
        () -> {
          ledgers.forget(incarnation);
          stages.forget(incarnation);
        });
  }

  private boolean locked(BooleanSupplier work) {
    try {
      synchronized (this) {
        try {
          return work.getAsBoolean();
        } finally {
          publish();
        }
      }
    } finally {
      if (replica != null && !Thread.holdsLock(this)) {
        Commit.awaitUnlessInRequest();
      }
    }
  }

  private void publish() {
    if (replica != null) {
      replica.publish();
    }
  }
}
