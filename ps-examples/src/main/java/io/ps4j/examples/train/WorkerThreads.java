package io.ps4j.examples.train;

import io.ps4j.client.Mode;
import io.ps4j.client.PsClient;
import io.ps4j.examples.data.Dataset;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs all workers of a job as threads of this process. Each has a client and a rank of its own,
 * and does what it would do as a process, but the data is read once for all.
 */
public final class WorkerThreads {
  private final Supplier<PsClient.Builder> builders;
  private final int count;
  private final Mode mode;

  /**
   * Connects to nothing yet.
   *
   * @param builders gives a new builder for each client, with the servers and any timeouts
   * @param mode in {@link Mode#halfAsync()} the threads train through one client that they share
   */
  public WorkerThreads(Supplier<PsClient.Builder> builders, int count, Mode mode) {
    if (count < 1) {
      throw new IllegalArgumentException("a job needs at least 1 worker, got " + count);
    }
    this.builders = builders;
    this.count = count;
    this.mode = mode;
  }

  /**
   * As {@link Trainer#train(PsClient, Dataset, TrainOptions, Checkpointing, Progress)}. The threads
   * have closed their clients when it returns or throws.
   *
   * @param progress hears rank 0
   * @throws TrainingException also if a worker fails, with its rank and the cause
   */
  public TrainResult train(
      Dataset data, TrainOptions options, Checkpointing checkpointing, Progress progress) {
    Trainer.checkTask(data, options);
    boolean halfAsync = mode.equals(Mode.halfAsync());
    List<Integer> ranks = IntStream.range(0, count).boxed().toList();
    try (PsClient shared =
        builders.get().mode(halfAsync ? mode.withThreads(count) : Mode.direct()).build()) {
      long bufferBytes =
          new Checkpoints(shared, checkpointing, Progress.SILENT).start(options, count).bufferBytes;
      try (Split split = new Split(count, ranks, bufferBytes)) {
        split.deal(data, options, progress);
        return run(
            halfAsync ? Mode.direct() : mode,
            own -> {
              Progress heard = own.rank() == 0 ? progress : Progress.SILENT;
              PsClient ps = halfAsync ? shared : own;
              try {
                Checkpoints checkpoints = new Checkpoints(ps, checkpointing, heard);
                Position position = checkpoints.start(options, count);
                return Trainer.train(
                    ps, new Team(own), split, options, checkpoints, position, heard);
              } finally {
                ps.finishThread(); // the steps of a shared client no longer wait for this thread
              }
            });
      }
    }
  }

  private TrainResult run(Mode ownMode, Function<PsClient, TrainResult> work) {
    List<PsClient> clients = connect(ownMode);
    AtomicReference<@Nullable TrainingException> firstFailure = new AtomicReference<>();
    List<CompletableFuture<TrainResult>> results = new ArrayList<>();
    for (PsClient own : clients) {
      Supplier<TrainResult> worker =
          () -> {
            // Closing is what stops the others, so a failure is noted first, as the cause.
            try (own) {
              try {
                return work.apply(own);
              } catch (RuntimeException | Error failure) {
                firstFailure.compareAndSet(
                    null, TrainingException.workerFailed(own.rank(), failure));
                throw failure;
              }
            }
          };
      results.add(
          CompletableFuture.supplyAsync(
              worker, task -> new Thread(task, "worker " + own.rank()).start()));
    }
    for (int rank = 0; rank < count; rank++) {
      try {
        results.get(rank).join();
      } catch (CompletionException failure) {
        firstFailure.compareAndSet(
            null, TrainingException.workerFailed(rank, Objects.requireNonNull(failure.getCause())));
      }
    }
    TrainingException failure = firstFailure.get();
    if (failure != null) {
      throw failure;
    }
    return results.get(0).join();
  }

  /** All join before any starts, so that none waits for a rank that could not connect. */
  private List<PsClient> connect(Mode ownMode) {
    String job = "train-" + UUID.randomUUID().toString().substring(0, 8);
    List<PsClient> clients = new ArrayList<>();
    try {
      for (int rank = 0; rank < count; rank++) {
        clients.add(builders.get().job(job).worker(rank, count).mode(ownMode).build());
      }
      return clients;
    } catch (RuntimeException failure) {
      clients.forEach(PsClient::close);
      throw failure;
    }
  }
}
