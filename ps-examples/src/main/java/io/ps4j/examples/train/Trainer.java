package io.ps4j.examples.train;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import io.ps4j.client.PsClient;
import io.ps4j.examples.data.Dataset;
import io.ps4j.examples.data.Examples;
import io.ps4j.examples.model.Batch;
import io.ps4j.examples.model.Loss;
import io.ps4j.examples.model.Model;
import io.ps4j.examples.model.ModelSettings;
import java.util.Random;
import java.util.concurrent.CompletionException;

/** Trains a model on the servers, as one worker, and tests it. */
public final class Trainer {
  /** Going back would undo the other workers' steps, so a worker among others stops sooner. */
  private static final int MAX_PATIENCE_AMONG_OTHERS = 3;

  private final PsClient ps;
  private final TrainOptions options;
  private final Split split;
  private final Progress progress;
  private final String job;
  private final Model model;
  private final Loss loss;
  private final int batchSize;
  private final Random random;
  private final HeapReserve heap = new HeapReserve();
  private int epochs;
  private long examples;
  private long epochNanos;

  private Trainer(PsClient ps, TrainOptions options, Split split, Progress progress) {
    this.ps = ps;
    this.options = options;
    this.split = split;
    this.progress = progress;
    job = nameJob();
    ModelSettings settings = Defaults.settings(options, split.summary);
    model = options.model().open(ps, job, settings);
    loss = settings.loss();
    batchSize = Defaults.batchSize(options, split.training.size());
    random = new Random(options.seed() + ps.rank());
    examples = split.training.size();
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
    if (options.model().task() != data.task()) {
      throw new IllegalArgumentException(
          "%s is for %s, but %s is for %s"
              .formatted(options.model(), options.model().task(), data.name(), data.task()));
    }
    try (Split split = new Split(Defaults.bufferBytes())) {
      split.deal(data, options.epochs() == null, options.seed(), ps.rank(), ps.workerCount());
      if (data.test() == null) {
        progress.note("no test file: " + split.test.size() + " rows, a fifth, are held out");
      }
      return new Trainer(ps, options, split, progress).run();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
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
                examples,
                batchSize,
                split.validation.size()));
    if (split.validation.size() == 0) {
      while (epochs < requireNonNullElse(options.epochs(), Defaults.EPOCHS_WITHOUT_VALIDATION)) {
        Metrics training = runEpoch();
        progress.epochEnded(epochs, "training " + training);
      }
    } else {
      int patience = Defaults.patience(options.model(), split.training.size());
      if (ps.workerCount() == 1) {
        trainToBestEpoch(new EarlyStopping(patience));
      } else {
        trainUntil(new EarlyStopping(Math.min(patience, MAX_PATIENCE_AMONG_OTHERS)), () -> {});
      }
      learnValidationExamples();
    }
    return new TrainResult(
        job,
        Metrics.evaluate(model, loss, split.test),
        examples,
        epochs,
        1e9 * epochs * (double) split.training.size() / (double) epochNanos,
        model.sparseTables().stream().mapToLong(table -> table.stats().rows()).sum());
  }

  private void trainToBestEpoch(EarlyStopping stopping) {
    try (Snapshot best = new Snapshot(model, split.training, Defaults.bufferBytes())) {
      trainUntil(stopping, best::take);
      if (stopping.bestEpoch() < epochs) {
        best.restore();
        progress.note("went back to the weights of epoch " + stopping.bestEpoch() + ", the best");
      }
    }
  }

  private void trainUntil(EarlyStopping stopping, Runnable onBestEpoch) {
    do {
      Metrics training = runEpoch();
      Metrics validation = Metrics.evaluate(model, loss, split.validation);
      progress.epochEnded(epochs, "training " + training + "; validation " + validation);
      if (stopping.isBest(validation.meanError())) {
        onBestEpoch.run();
      }
    } while (!stopping.shouldStop());
  }

  private Metrics runEpoch() {
    progress.epochStarted(++epochs, split.training.size());
    long start = System.nanoTime();
    Metrics metrics = new Metrics(loss);
    Batcher.forEachBatch(
        shuffled(split.training),
        batchSize,
        batch -> {
          metrics.add(batch, step(batch));
          progress.advanced(batch.size());
        });
    epochNanos += System.nanoTime() - start;
    return metrics;
  }

  /** They have served their purpose, and may hold features that no other example has. */
  private void learnValidationExamples() {
    if (ps.rank() == 0) {
      Batcher.forEachBatch(shuffled(split.validation), batchSize, this::step);
      examples += split.validation.size();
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

  private Examples shuffled(ExampleStore store) {
    return action -> store.forEachShuffled(random, action);
  }
}
