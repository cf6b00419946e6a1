package io.ps4j.client.internal;

import io.ps4j.client.PsException;
import io.ps4j.client.PsFullException;
import io.ps4j.client.PsTableLostException;
import io.ps4j.proto.v1.ApplyRound;
import io.ps4j.proto.v1.Gathering;
import io.ps4j.proto.v1.Meeting;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Synchronous rounds. A step stages this worker's sums, meets the others, and has them applied. */
final class SyncStrategy extends HoldingStrategy {
  /*
   * A step that fails keeps how far it has come, and the next call goes on from there. So a worker
   * can wait out the replacement of another, and its gradients count once.
   */

  private static final class OpenStep {
    final HeldPushes pushes;
    long ticket;
    long stagedFrom;
    boolean staged;
    @Nullable Gathering gathering;

    OpenStep(HeldPushes pushes) {
      this.pushes = pushes;
    }
  }

  private static final Logger LOG = LoggerFactory.getLogger(SyncStrategy.class);

  private final boolean mean;
  private final Lock stepping = new ReentrantLock();
  private @Nullable OpenStep open;

  SyncStrategy(Cluster cluster, Membership membership, boolean mean) {
    super(cluster, membership);
    this.mean = mean;
  }

  @Override
  void step() {
    stepping.lock();
    try {
      long deadline = membership.deadline();
      calls.flush(); // a pull that is still under way must not see half of the round
      OpenStep step = open != null ? open : new OpenStep(takeHeld());
      open = step;
      String name = "the step of round " + membership.round();
      if (!step.staged) {
        stage(step);
      }
      if (step.gathering == null) {
        var meeting = Meeting.newBuilder().setKind(Meeting.Kind.STEP).setTicket(step.ticket);
        step.gathering = membership.meet(name, meeting.setPurpose("step"), deadline);
      }
      finish(name, step, step.gathering);
    } finally {
      stepping.unlock();
    }
  }

  /** Pushes that no step has followed get one now, unless a step has failed or is under way. */
  @Override
  void finish() {
    refusePushes();
    if (stepping.tryLock()) {
      try {
        if (open == null && holdsPushes()) {
          step();
        } else if (open != null && (holdsPushes() || !open.pushes.isEmpty())) {
          LOG.warn("closing after a failed step, so its pushes and later ones may not be applied");
        }
      } finally {
        stepping.unlock();
      }
    }
  }

  /** Those who met for a step may all have died before each server had applied it. */
  @Override
  void catchUp(Gathering lastStep, boolean leaving) {
    if (lastStep.getAttendeesCount() > 0 && (!leaving || open != null)) {
      try {
        apply(
            "applying round " + lastStep.getRound(),
            ApplyRound.newBuilder().setGathering(lastStep));
      } catch (PsFullException theirs) {
        LOG.debug("the round is applied, but for keys of other workers", theirs);
      }
    }
  }

  /** Under a new ticket each time, so that the servers drop what an earlier try has left. */
  private void stage(OpenStep step) {
    long ticket = membership.nextTicket();
    step.ticket = ticket;
    step.stagedFrom = cluster.incarnation().hello().getNextSequence();
    Map<TableRef, Operation<Void>> pushes = step.pushes.operations();
    pushes.replaceAll((table, push) -> push.marked(message -> message.setStageTicket(ticket)));
    Map<TableRef, Call> started = new LinkedHashMap<>();
    pushes.forEach((table, push) -> started.put(table, calls.begin(push)));
    pushes.forEach(
        (table, push) -> {
          try {
            calls.finish(push, Objects.requireNonNull(started.get(table)));
          } catch (PsTableLostException gone) {
            step.pushes.forget(table); // or no step could ever succeed again
            throw gone;
          } catch (PsFullException noHeap) {
            throw unfinished(noHeap);
          }
        });
    step.staged = true;
  }

  private void finish(String name, OpenStep step, Gathering gathering) {
    var round = ApplyRound.newBuilder().setGathering(gathering);
    if (!step.pushes.isEmpty()) {
      round.setStagedFrom(step.stagedFrom);
    }
    try {
      apply(name, round);
    } catch (PsFullException | PsTableLostException overAllTheSame) {
      end(gathering);
      throw overAllTheSame;
    }
    end(gathering);
  }

  private void end(Gathering gathering) {
    open = null;
    membership.setRound(gathering.getRound() + 1);
  }

  private void apply(String name, ApplyRound.Builder round) {
    try {
      calls.run(ControlOperation.applyRound(cluster, name, round.setMean(mean).build()));
    } catch (PsFullException full) {
      throw full.keys().length > 0 ? full : unfinished(full);
    }
  }

  /**
   * From a step, "full" means that the round is over. A server that is out of heap has not said so.
   */
  private static PsException unfinished(PsFullException noHeap) {
    return new PsException(noHeap.getMessage() + "; the round has not ended");
  }
}
