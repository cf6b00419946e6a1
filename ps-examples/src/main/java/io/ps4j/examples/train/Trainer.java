package io.ps4j.examples.train;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import io.ps4j.client.PsClient;
import io.ps4j.client.Table;
import io.ps4j.examples.data.Dataset;
import io.ps4j.examples.data.Examples;
import io.ps4j.examples.model.Batch;
import io.ps4j.examples.model.Loss;
import io.ps4j.examples.model.Model;
import io.ps4j.examples.model.ModelSettings;
import java.util.Map;
import java.util.concurrent.CompletionException;

/** Trains a model on the servers, as one worker, and tests it. */
public final class Trainer {
  /** Going back would undo the other workers' steps, so a worker among others stops sooner. */
  private static final int MAX_PATIENCE_AMONG_OTHERS = 3;

  private final PsClient ps;
  private final TrainOptions options;
  private final Checkpoints checkpoints;
  private final Position position;
  private final Split split;
  private final Progress progress;
  private final String job;
  private final Model model;
  private final Loss loss;
  private final int batchSize;
  private final HeapReserve heap = new HeapReserve();

  private Trainer(
      PsClient ps,
      TrainOptions options,
      Checkpoints checkpoints,
      Position position,
      Split split,
      Progress progress) {
    this.ps = ps;
    this.options = options;
    this.checkpoints = checkpoints;
    this.position = position;
    this.split = split;
    this.progress = progress;
    ModelSettings settings = Defaults.settings(options, split.summary);
    loss = settings.loss();
    batchSize = Defaults.batchSize(options, split.training.size());
    Map<String, Object> recipe = Recipe.of(options, split.summary, settings, batchSize);
    job = checkpoints.resumed().map(saved -> resume(saved, recipe)).orElseGet(this::nameJob);
    model = options.model().open(ps, job, settings);
    checkpoints.track(job, recipe, model);
  }

  /**
   * Reads all of the data, trains on the share of the client's rank, and tests. Memory stays
   * bounded whatever the size of the data. The tables stay on the servers.
   *
   * @throws io.ps4j.examples.data.DataException if the data is broken, before any table is made
   * @throws TrainingException if training diverges or the heap fills up
   */
  public static TrainResult train(
      PsClient ps, Dataset data, TrainOptions options, Progress progress) {
    return train(ps, data, options, Checkpointing.NONE, progress);
  }

  /**
   * The same for a single worker that saves or resumes. A resumed run ends with the same weights as
   * an undisturbed one, on any number of servers.
   *
   * @throws TrainingException also if there is no checkpoint to resume, if it is of other data or
   *     settings, or if a save would replace another run's; no table has changed then
   */
  public static TrainResult train(
      PsClient ps,
      Dataset data,
      TrainOptions options,
      Checkpointing checkpointing,
      Progress progress) {
    if (options.model().task() != data.task()) {
      throw new IllegalArgumentException(
          "%s is for %s, but %s is for %s"
              .formatted(options.model(), options.model().task(), data.name(), data.task()));
    }
    if (checkpointing.isOn() && ps.workerCount() > 1) {
      throw new IllegalArgumentException(
          "only a single worker can save or resume, and this job has " + ps.workerCount());
    }
    Checkpoints checkpoints = new Checkpoints(ps, checkpointing, progress);
    Position position =
        checkpoints
            .resumed()
            .map(Position::from)
            .orElseGet(() -> Position.start(options.seed(), ps.rank()));
    try (Split split = new Split(position.bufferBytes)) {
      split.deal(data, options.epochs() == null, options.seed(), ps.rank(), ps.workerCount());
      if (data.test() == null) {
        progress.note("no test file: " + split.test.size() + " rows, a fifth, are held out");
      }
      return new Trainer(ps, options, checkpoints, position, split, progress).run();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  /** Loads the saved tables once nothing speaks against it, and returns their job's name. */
  private String resume(SavedRun saved, Map<String, Object> recipe) {
    Recipe.check(recipe, saved);
    String name = saved.get("job");
    if (options.job() != null && !options.job().equals(name)) {
      throw saved.refusal("it belongs to --job %s, not %s".formatted(name, options.job()));
    }
    if (options.epochs() != null && options.epochs() < position.epochsBegun()) {
      throw saved.refusal(
          "it was saved %s, beyond --epochs %d".formatted(position, options.epochs()));
    }
    checkpoints.load(saved);
    progress.note(
        "resumed %s* %s, from %s"
            .formatted(options.model().tablePrefix(name), position, saved.info().checkpoint()));
    return name;
  }

  private String nameJob() {
    String name =
        requireNonNullElseGet(
            options.job(), () -> JobNames.next(ps, options, split.summary.fingerprint()));
    String prefix = options.model().tablePrefix(name);
    boolean exists = ps.tables().stream().anyMatch(table -> table.name().startsWith(prefix));
    if (ps.workerCount() > 1 && options.job() == null) {
      progress.note("sharing the tables " + prefix + "* with the other workers");
    } else {
      progress.note(
          (exists ? "going on with the existing tables " : "creating the tables ") + prefix + "*");
    }
    return name;
  }

  private TrainResult run() {
    progress.note(
        "worker %d of %d: training %s on %d examples in batches of %d, validating on %d"
            .formatted(
                ps.rank(),
                ps.workerCount(),
                options.model(),
                split.training.size(),
                batchSize,
                split.validation.size()));
    int patience = Defaults.patience(options.model(), split.training.size());
    if (split.validation.size() == 0) {
      trainFor(requireNonNullElse(options.epochs(), Defaults.EPOCHS_WITHOUT_VALIDATION));
    } else if (ps.workerCount() > 1) {
      trainUntil(new EarlyStopping(Math.min(patience, MAX_PATIENCE_AMONG_OTHERS)), () -> {});
      learnValidationExamples();
    } else if (checkpoints.isOn()) {
      trainToBestEpochResumably(new EarlyStopping(patience));
    } else {
      try (var best = new SnapshotInWorker(model, split.training, position.bufferBytes)) {
        trainToBestEpoch(new EarlyStopping(patience), best);
      }
    }
    return new TrainResult(
        job,
        Metrics.evaluate(model, loss, split.test),
        split.training.size() + (ps.rank() == 0 ? split.validation.size() : 0),
        position.epochsEnded,
        1e9
            * position.epochsEnded
            * (double) split.training.size()
            / (double) position.trainingNanos,
        model.sparseTables().stream().mapToLong(table -> table.stats().rows()).sum());
  }

  private void trainFor(int epochs) {
    checkpoints.save(position);
    while (position.epochsEnded < epochs) {
      endEpoch("training " + runEpoch());
    }
  }

  private void trainToBestEpochResumably(EarlyStopping stopping) {
    SnapshotOnServers best = new SnapshotOnServers(ps, model);
    checkpoints.trackToo(best.tables());
    checkpoints.save(position);
    if (!position.finished) {
      trainToBestEpoch(stopping, best);
      // A directory keeps a table that later saves leave out, so save the copies once more, empty.
      best.tables().forEach(Table::clear);
      position.finished = true;
      checkpoints.save(position);
    }
    best.tables().forEach(table -> ps.dropTable(table.name()));
  }

  private void trainToBestEpoch(EarlyStopping stopping, Snapshot best) {
    trainUntil(stopping, best::take);
    if (stopping.bestEpoch() < position.epochsEnded) {
      best.restore();
      progress.note("went back to the weights of epoch " + stopping.bestEpoch() + ", the best");
    }
    learnValidationExamples();
  }

  private void trainUntil(EarlyStopping stopping, Runnable onBestEpoch) {
    position.validationErrors.forEach(stopping::isBest); // those from before a resume
    while (!stopping.shouldStop()) {
      Metrics training = runEpoch();
      Metrics validation = Metrics.evaluate(model, loss, split.validation);
      position.validationErrors.add(validation.meanError());
      if (stopping.isBest(validation.meanError())) {
        onBestEpoch.run();
      }
      endEpoch("training " + training + "; validation " + validation);
    }
  }

  /** Runs the next epoch, or what a resumed run has left of it. */
  private Metrics runEpoch() {
    progress.epochStarted(
        position.epochsEnded + 1, split.training.size() - position.examplesIntoEpoch);
    Metrics metrics = new Metrics(loss);
    ResumableRandom random = new ResumableRandom(position.shuffleState);
    position.startClock();
    Batcher.forEachBatch(
        split.training.shuffled(random).skip(position.examplesIntoEpoch),
        batchSize,
        batch -> {
          checkpoints.saveIfDue(position);
          metrics.add(batch, step(batch));
          position.advance(batch.size());
          progress.advanced(batch.size());
        });
    position.endEpoch(random.state());
    return metrics;
  }

  /** Saves first, so that an epoch that has been reported is never lost. */
  private void endEpoch(String results) {
    checkpoints.save(position);
    progress.epochEnded(position.epochsEnded, results);
  }

  /** They have served their purpose, and may hold features that no other example has. */
  private void learnValidationExamples() {
    if (ps.rank() == 0) {
      Examples examples = split.validation.shuffled(new ResumableRandom(position.shuffleState));
      Batcher.forEachBatch(examples, batchSize, this::step);
    }
  }

  private float[] step(Batch batch) {
    heap.check();
    try {
      return model.train(batch);
    } catch (IllegalArgumentException gradientNotFinite) {
      throw TrainingException.diverged(gradientNotFinite);
    }
  }
}
