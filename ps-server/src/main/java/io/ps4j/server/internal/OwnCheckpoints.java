package io.ps4j.server.internal;

import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.JobRequest;
import io.ps4j.proto.v1.JobStatus;
import io.ps4j.proto.v1.SaveRequest;
import io.ps4j.proto.v1.SaveRequest.Mode;
import io.ps4j.proto.v1.TableInfo;
import io.ps4j.table.internal.checkpoint.CheckpointDirectory;
import io.ps4j.table.internal.checkpoint.CheckpointException;
import io.ps4j.table.internal.checkpoint.Manifest;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** What a server saves and loads without being asked: at its start, on a timer, and at its stop. */
final class OwnCheckpoints {
  /*
   * A stopping server holds back changes, asks the lead for a save, and leaves a mark in the
   * checkpoint if that has all it holds. A server that starts and finds no mark has lost pushes
   * that it acknowledged, so it refuses the handles that were opened before.
   */

  private static final Logger LOG = LoggerFactory.getLogger(OwnCheckpoints.class);
  private static final int POLL_MILLIS = 200;

  /** It may join a save that is just ending, and that was too early for its last changes. */
  private static final int LAST_SAVE_TRIES = 2;

  private final Host host;
  private final Peers peers;
  private final CheckpointPolicy policy;
  private final BooleanSupplier isReady;
  private final Path root;
  private final ScheduledThreadPoolExecutor timer = Daemons.timer("ps4j-checkpoint");
  private int deltasLeft;

  /** The timer skips its turn unless {@code isReady}. */
  OwnCheckpoints(Host host, Peers peers, CheckpointPolicy policy, BooleanSupplier isReady) {
    this.isReady = isReady;
    this.host = host;
    this.peers = peers;
    this.policy = policy;
    this.root = host.files().resolve(policy.directory());
  }

  /** A caller's save to this directory must not thin out the checkpoints that are kept there. */
  SaveRequest adjust(SaveRequest request) {
    return root.equals(host.files().resolve(request.getDirectory()))
        ? request.toBuilder().setKeep(Math.max(request.getKeep(), policy.keep())).build()
        : request;
  }

  /** Loads this server's part of the newest checkpoint. Like {@link #stop}, in a fixed cluster. */
  void restore(Runnable takeCalls) {
    host.turn().lock();
    try {
      var directory = new CheckpointDirectory(root);
      directory
          .newest()
          .ifPresentOrElse(number -> restore(directory, number, takeCalls), takeCalls);
    } finally {
      host.turn().unlock();
    }
  }

  /** Every server of an elastic cluster has a timer, since any may come to be the lead. */
  void startTimer() {
    long period = policy.every().toMillis();
    if ((leads() || host.shards().map.isElastic()) && period > 0) {
      Future<?> unused =
          timer.scheduleWithFixedDelay(this::saveOnTimer, period, period, TimeUnit.MILLISECONDS);
    }
  }

  void stopTimer() {
    timer.shutdown();
  }

  /** Has the lead save with all servers sealed. It waits for the outcome while that is wanted. */
  JobStatus saveSealed(BooleanSupplier wanted) {
    return save(request(policy.deltas() > 0).setSealed(true), wanted);
  }

  /** Returns whether a checkpoint has everything that this server has acknowledged. */
  boolean stop() {
    host.shards().seal.hold();
    String trouble = "the tables changed meanwhile";
    try {
      for (int tries = 0; tries < LAST_SAVE_TRIES; tries++) {
        // Even with no changes of its own it asks, since other servers may need it for their save.
        JobStatus status = saveSealed(() -> true);
        if (markIfSaved(!status.hasError())) {
          return true;
        }
        if (status.hasError()) {
          trouble = status.getError();
          break;
        }
      }
    } catch (CheckpointException | Refusal failure) {
      trouble = String.valueOf(failure.getMessage());
    }
    LOG.error(
        "the changes since the last checkpoint are lost, as the last save failed: {}", trouble);
    return false;
  }

  /** It never falls back by itself: the other servers, whose parts may be sound, would not. */
  private void restore(CheckpointDirectory directory, long number, Runnable takeCalls) {
    try {
      load(directory, directory.read(number), takeCalls);
    } catch (CheckpointException | Refusal unusable) {
      if (Refusal.of(unusable).kind != ErrorKind.CHECKPOINT) {
        throw unusable;
      }
      throw new CheckpointException(
          "%s; to start without %s, move away the generation that has that file and all later ones, and restart every server"
              .formatted(unusable.getMessage(), directory.pathOf(number)));
    }
  }

  private void load(CheckpointDirectory directory, Manifest manifest, Runnable takeCalls) {
    long number = manifest.generation().number();
    List<TableInfo> tables =
        ClusterLoad.plan(manifest, manifest.tables(), List.of()).getTablesList();
    try (Loader loader = new Loader(new Tenure(host), directory, false, new Job(0, false))) {
      loader.choose(manifest, tables);
      loader.fence();
      takeCalls.run();
      loader.verify();
      loader.replace();
      boolean whole = directory.takeStopped(number, host.shards().rank);
      loader.open(whole ? Optional.empty() : Optional.of(directory.pathOf(number)));
      LOG.atLevel(whole ? Level.INFO : Level.WARN)
          .log(
              "restored {}, saved at {}{}",
              directory.pathOf(number),
              Instant.ofEpochMilli(manifest.savedAtMillis()),
              whole ? "" : "; any later changes are lost");
    }
  }

  private boolean leads() {
    return host.shards().map.lead() == host.shards().rank;
  }

  private void saveOnTimer() {
    if (!leads() || !isReady.getAsBoolean()) {
      return;
    }
    JobStatus status = save(request(deltasLeft > 0), () -> true);
    if (status.hasError() && !timer.isShutdown() && leads()) {
      LOG.error("the save to {} failed: {}", root, status.getError());
    } else if (!status.getReport().getSkipped()) {
      deltasLeft = status.getReport().getDelta() ? deltasLeft - 1 : policy.deltas();
    }
  }

  private SaveRequest.Builder request(boolean delta) {
    return SaveRequest.newBuilder()
        .setDirectory(policy.directory())
        .setMode(delta ? Mode.DELTA : Mode.FULL)
        .setKeep(policy.keep())
        .setAutomatic(true);
  }

  /** The lead ends the job by its timeout, and each request has its own. */
  private JobStatus save(SaveRequest.Builder save, BooleanSupplier wanted) {
    int lead = host.shards().map.lead();
    var request =
        JobRequest.newBuilder()
            .setId(ThreadLocalRandom.current().nextLong())
            .setWaitMillis(POLL_MILLIS)
            .setSave(save);
    JobStatus status;
    do {
      status = peers.ask(lead, request.build()).join();
      request.clearWork();
    } while (!status.getDone() && !status.hasError() && wanted.getAsBoolean());
    return status;
  }

  /** After a save that has succeeded, the checkpoint may have tables that this server has lost. */
  private boolean markIfSaved(boolean mayHaveMore) {
    host.turn().lock(); // a part holds it only while the lead keeps asking, or for its lease
    try {
      var directory = new CheckpointDirectory(root);
      Optional<Manifest> newest = directory.newest().map(directory::read);
      List<Manifest.Table> saved = newest.map(Manifest::tables).orElse(List.of());
      boolean isSaved =
          saved.stream().filter(this::holds).count() == host.tables().all().size()
              && (mayHaveMore || saved.size() == host.tables().all().size());
      if (isSaved && newest.isPresent()) {
        directory.markStopped(newest.get().generation().number(), host.shards().rank);
      }
      return isSaved;
    } finally {
      host.turn().unlock();
    }
  }

  boolean holds(Manifest.Table saved) {
    return host.tables()
        .byName(saved.spec().name())
        .filter(table -> Parts.holds(saved, TableReports.state(table)))
        .isPresent();
  }
}
