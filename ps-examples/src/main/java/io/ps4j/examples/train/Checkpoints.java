package io.ps4j.examples.train;

import io.ps4j.client.CheckpointInfo;
import io.ps4j.client.PsClient;
import io.ps4j.client.SaveOptions;
import io.ps4j.client.Table;
import io.ps4j.examples.model.Model;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Saves and resumes one run. The servers save the tables, and the workers' position goes into the
 * same checkpoint as metadata, so the two always match. Every save and load names its tables, since
 * the cluster may hold those of other jobs.
 */
final class Checkpoints {
  private final PsClient ps;
  private final Checkpointing where;
  private final @Nullable SavedRun resumed;
  private final Map<String, Object> run = new HashMap<>();
  private final List<Table> tables = new ArrayList<>();
  private Map<String, String> lastSaved = Map.of();
  private long lastSaveNanos = System.nanoTime();

  /** Looks into the directories, so that a wrong one shows before any work. Changes nothing. */
  Checkpoints(PsClient ps, Checkpointing where, Progress progress) {
    this.ps = ps;
    this.where = where;
    Optional<CheckpointInfo> toResume = find(ps, where.resume());
    if (where.resume() != null && toResume.isEmpty() && !savesWhereItResumes(where)) {
      throw TrainingException.refused(
          "there is no checkpoint in %s to resume from; to start afresh in that case, give --save the same directory"
              .formatted(where.resume()));
    }
    resumed = toResume.map(SavedRun::new).orElse(null);
    Optional<CheckpointInfo> toReplace = find(ps, where.save());
    if (toReplace.isPresent()) {
      if (!toReplace
          .map(CheckpointInfo::checkpoint)
          .equals(toResume.map(CheckpointInfo::checkpoint))) {
        throw TrainingException.refused(
            "%s holds a checkpoint already; go on from it with --resume %1$s, or --save elsewhere"
                .formatted(where.save()));
      }
      lastSaved = toReplace.get().metadata();
    }
    if (where.save() != null) {
      boolean foundNone = where.resume() != null && resumed == null;
      progress.note(
          (foundNone ? "no checkpoint yet: starting afresh, and saving to " : "saving to ")
              + where.save());
    }
  }

  Checkpointing where() {
    return where;
  }

  /** The saved position, or else the beginning. */
  Position start(TrainOptions options, int workers) {
    return resumed().map(Position::from).orElseGet(() -> Position.start(options.seed(), workers));
  }

  /** Empty if the run starts afresh. */
  Optional<SavedRun> resumed() {
    return Optional.ofNullable(resumed);
  }

  /** Says what every save holds. */
  void track(String job, Map<String, Object> recipe, Model model) {
    run.put("job", job);
    run.putAll(recipe);
    tables.addAll(model.sparseTables());
    tables.addAll(model.denseTables());
  }

  void trackToo(List<Table> more) {
    tables.addAll(more);
  }

  boolean isDue() {
    return where.interval() != null
        && System.nanoTime() - lastSaveNanos >= where.interval().toNanos();
  }

  /** Does nothing if the run does not save, or its directory holds this very position. */
  void save(Position position) {
    if (where.save() == null) {
      return;
    }
    String[] names = tables.stream().map(Table::name).toArray(String[]::new);
    Map<String, Object> values = new HashMap<>(run);
    values.putAll(position.toMetadata());
    values.put("tables", String.join(" ", names));
    Map<String, String> metadata = SavedRun.toMetadata(values);
    if (!metadata.equals(lastSaved)) {
      ps.save(where.save(), SaveOptions.defaults().withTables(names).withMetadata(metadata));
      lastSaved = metadata;
    }
    lastSaveNanos = System.nanoTime();
  }

  private static Optional<CheckpointInfo> find(PsClient ps, @Nullable String directory) {
    return Optional.ofNullable(directory).flatMap(ps::findCheckpoint);
  }

  private static boolean savesWhereItResumes(Checkpointing where) {
    return where.save() != null
        && where.resume() != null
        && Path.of(where.save()).normalize().equals(Path.of(where.resume()).normalize());
  }
}
