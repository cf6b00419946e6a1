package io.ps4j.cli.train;

import io.ps4j.cli.Durations;
import io.ps4j.examples.train.Checkpointing;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** Where a run saves and resumes. */
final class CheckpointOptions {
  @Option(
      names = "--save",
      paramLabel = "DIR",
      description =
          "Save after each epoch and at the end. With --servers, a path in their --data-dir.")
  private @Nullable String save;

  @Option(
      names = "--save-every",
      paramLabel = "TIME",
      converter = Durations.class,
      description = "Also save within an epoch, this often, such as 30s or 10m.")
  private @Nullable Duration interval;

  @Option(
      names = "--resume",
      paramLabel = "DIR",
      description =
          "Go on from this checkpoint. If there is none yet and DIR is also --save, start afresh.")
  private @Nullable String resume;

  void check(CommandLine command) {
    if ((save != null && save.isBlank()) || (resume != null && resume.isBlank())) {
      throw new ParameterException(command, "the directory of --save or --resume cannot be empty");
    }
    if (interval != null && save == null) {
      throw new ParameterException(command, "--save-every needs --save DIR");
    }
  }

  Checkpointing toCheckpointing() {
    return new Checkpointing(save, interval, resume);
  }
}
