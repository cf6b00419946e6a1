package io.ps4j.cli.train;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import io.ps4j.cli.ClientSecurityOptions;
import io.ps4j.cli.EncodingOptions;
import io.ps4j.cli.TerminalBar;
import io.ps4j.client.Mode;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsFullException;
import io.ps4j.client.PsUnreachableException;
import io.ps4j.examples.train.Checkpointing;
import io.ps4j.examples.train.Progress;
import io.ps4j.examples.train.TrainOptions;
import io.ps4j.examples.train.TrainResult;
import io.ps4j.examples.train.Trainer;
import io.ps4j.examples.train.TrainingException;
import io.ps4j.examples.train.WorkerThreads;
import io.ps4j.server.LocalCluster;
import java.io.PrintWriter;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code ps4j train}: learns a file, or generated data, on a cluster. */
@Command(
    name = "train",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = "Train a model on the servers, and test it.",
    footer = {
      "%nExamples:",
      "  ps4j train",
      "  ps4j train --train day-1.csv --test day-2.csv --model deepfm --json",
      "  ps4j train --servers 127.0.0.1:7070 --workers 4 --mode async"
    })
public final class TrainCommand implements Runnable {
  private static final int EMBEDDED_SERVERS = 2;

  @Mixin private final DataOptions files = new DataOptions();
  @Mixin private final LearningOptions learning = new LearningOptions();
  @Mixin private final WorkerOptions team = new WorkerOptions();
  @Mixin private final RouteOptions routes = new RouteOptions();
  @Mixin private final ClientSecurityOptions security = new ClientSecurityOptions();
  @Mixin private final EncodingOptions encoding = new EncodingOptions();
  @Mixin private final CheckpointOptions checkpoints = new CheckpointOptions();

  @Option(
      names = "--servers",
      paramLabel = "LIST",
      description = "HOST:PORT,... Default: PADDLE_PSERVERS_IP_PORT_LIST, or two embedded servers.")
  private @Nullable String servers;

  @Option(names = "--json", description = "Print the result as one JSON object.")
  private boolean json;

  @SuppressWarnings("NullAway.Init") // picocli sets it
  @Spec
  private CommandSpec spec;

  /** Creates the command, whose options picocli then sets. */
  public TrainCommand() {}

  @Override
  public void run() {
    CommandLine command = spec.commandLine();
    learning.check(command);
    files.check(command, learning.task());
    Placement placement = Placement.of(command, servers, team.rank, team.workers, System.getenv());
    Mode mode = team.toMode(command, placement.workers());
    checkpoints.check(command);
    routes.check(command);
    try (var progress =
        new ConsoleProgress(command.getErr(), TerminalBar.standardErrorIsTerminal())) {
      Report report =
          placement.servers() == null
              ? trainEmbedded(placement, mode, progress)
              : trainOn(placement.servers(), placement, mode, progress);
      PrintWriter out = command.getOut();
      out.println(json ? report.json() : report.text());
      out.flush();
    }
  }

  private Report trainEmbedded(Placement placement, Mode mode, Progress progress) {
    Source source = Source.open(files, learning, progress::note);
    quietenServers();
    try (LocalCluster cluster = LocalCluster.start(EMBEDDED_SERVERS);
        PsClient ps = connect(cluster.servers(), placement, mode)) {
      progress.note("no --servers: started embedded ones at " + cluster.servers());
      return train(ps, placement, mode, source, progress);
    } catch (PsFullException | TrainingException failure) {
      // The budget of embedded servers is a part of the heap, and no option of this command.
      boolean full =
          failure instanceof PsFullException || failure.getCause() instanceof PsFullException;
      throw full ? TrainingException.heapFull() : failure;
    }
  }

  /** Connects first, so that a wrong address need not wait for a pass over a large file. */
  private Report trainOn(String list, Placement placement, Mode mode, Progress progress) {
    try (PsClient ps = connect(list, placement, mode)) {
      return train(ps, placement, mode, Source.open(files, learning, progress::note), progress);
    } catch (PsUnreachableException lost) {
      String advice = "call again to wait for a replacement";
      throw new PsUnreachableException(
          String.valueOf(lost.getMessage()).replace(advice, "start all ranks again"));
    }
  }

  /** With threads, which have clients of their own, this one only finds the servers. */
  private PsClient connect(String list, Placement placement, Mode mode) {
    PsClient.Builder client = client(list, placement);
    if (placement.rank() == null) {
      return client.build();
    }
    if (placement.workers() > 1) {
      Path file = files.training == null ? null : files.training.getFileName();
      client
          .job(learning.jobOfProcesses(file + " " + placement.workers() + " " + mode))
          .worker(placement.rank(), placement.workers());
    }
    return client.mode(mode).build();
  }

  /** Embedded servers have no security, whatever the environment has for others. */
  private PsClient.Builder client(String list, Placement placement) {
    PsClient.Builder client = encoding.applyTo(routes.applyTo(team.client(list)));
    return placement.servers() == null ? client : client.security(security.security());
  }

  private Report train(
      PsClient ps, Placement placement, Mode mode, Source source, Progress progress) {
    TrainOptions options = learning.toTrainOptions(spec.commandLine(), source.defaultModel());
    Checkpointing checkpointing = checkpoints.toCheckpointing();
    int workers = placement.workers();
    String modeName = team.modeName(workers);
    TrainResult result;
    if (placement.rank() == null) {
      progress.note("%d workers as threads, in %s mode".formatted(workers, modeName));
      String list = String.join(",", ps.servers());
      result =
          new WorkerThreads(() -> client(list, placement), workers, mode)
              .train(source.data(), options, checkpointing, progress);
    } else {
      if (workers > 1) {
        progress.note(
            "worker %d of %d in job %s, in %s mode"
                .formatted(ps.rank(), workers, ps.job(), modeName));
      }
      result = Trainer.train(ps, source.data(), options, checkpointing, progress);
    }
    return new Report(
        options.model(),
        result,
        source.bestPossible(),
        ps.presentServers().size(),
        workers,
        modeName);
  }

  /** The routine log lines of embedded servers would bury those of the training. */
  private static void quietenServers() {
    if (System.getenv("PS4J_LOG") == null
        && LoggerFactory.getLogger("io.ps4j.server") instanceof Logger logger) {
      logger.setLevel(Level.WARN);
    }
  }
}
