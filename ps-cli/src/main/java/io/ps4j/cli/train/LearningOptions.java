package io.ps4j.cli.train;

import io.ps4j.examples.data.Keys;
import io.ps4j.examples.data.Task;
import io.ps4j.examples.model.ModelKind;
import io.ps4j.examples.train.TrainOptions;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** The model, and how it learns. */
final class LearningOptions {
  private static final int MAX_DIM = 1024;

  @Option(
      names = "--model",
      paramLabel = "lr|fm|deepfm|mf",
      description = "Default: lr for a file, mf for ratings, deepfm for the generated click log.")
  private @Nullable ModelKind model;

  @Option(
      names = "--seed",
      paramLabel = "N",
      description = "Fixes every random choice. Default: 1.")
  long seed = 1;

  @Option(
      names = "--epochs",
      paramLabel = "N",
      description = "Passes over the data. Default: until a validation slice stops improving.")
  private @Nullable Integer epochs;

  @Option(
      names = "--batch-size",
      paramLabel = "N",
      description = "Examples in a worker's step. Default: 16 to 1024, by the size of the data.")
  private @Nullable Integer batchSize;

  @Option(
      names = "--rate",
      paramLabel = "RATE",
      description = "Adagrad's learning rate. Default: by the number of features in an example.")
  private @Nullable Float rate;

  @Option(
      names = "--dim",
      paramLabel = "N",
      description = "Factors of a feature. Default: 8, or 16 for mf.")
  private @Nullable Integer dim;

  @Option(
      names = "--l2",
      paramLabel = "X",
      description = "The penalty on the factors. Default: 0.02, or 0.08 for mf.")
  private @Nullable Float l2;

  @Option(
      names = "--job",
      paramLabel = "NAME",
      description = "Starts the tables' names, and continues them if they exist. Default: new.")
  private @Nullable String job;

  void check(CommandLine command) {
    require(command, epochs == null || epochs >= 1, "--epochs must be at least 1", epochs);
    require(
        command, batchSize == null || batchSize >= 1, "--batch-size must be at least 1", batchSize);
    require(
        command,
        rate == null || (rate > 0 && Float.isFinite(rate)),
        "--rate must be above 0",
        rate);
    require(
        command,
        dim == null || (dim >= 1 && dim <= MAX_DIM),
        "--dim must be from 1 to " + MAX_DIM,
        dim);
    require(command, l2 == null || (l2 >= 0 && Float.isFinite(l2)), "--l2 must be 0 or more", l2);
    require(
        command,
        job == null || job.matches("\\w[\\w.-]{0,99}"),
        "--job must be 1 to 100 letters, digits, '_', '.' or '-', and not start with '.' or '-'",
        job);
  }

  /** Returns the kind of labels that the chosen model needs, or null if none was chosen. */
  @Nullable Task task() {
    return model == null ? null : model.task();
  }

  /**
   * Names the job in which processes find each other: {@code --job}, or else a hash of the options,
   * so that different runs can share the servers.
   */
  String jobOfProcesses(String otherOptions) {
    String all = Arrays.asList(model, seed, epochs, batchSize, rate, dim, l2) + otherOptions;
    return job != null ? job : "train-%08x".formatted((int) Keys.of(all));
  }

  TrainOptions toTrainOptions(CommandLine command, ModelKind defaultModel) {
    ModelKind chosen = model == null ? defaultModel : model;
    if (chosen == ModelKind.LR && (dim != null || l2 != null)) {
      throw new ParameterException(
          command, "--dim and --l2 need a --model with factors: fm, deepfm or mf");
    }
    return new TrainOptions(chosen, job, seed, epochs, batchSize, rate, dim, l2);
  }

  private static void require(
      CommandLine command, boolean holds, String rule, @Nullable Object given) {
    if (!holds) {
      throw new ParameterException(command, rule + ", got " + given);
    }
  }
}
