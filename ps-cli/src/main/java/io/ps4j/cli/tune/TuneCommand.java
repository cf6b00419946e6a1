package io.ps4j.cli.tune;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import io.ps4j.cli.ClusterOptions;
import io.ps4j.cli.Durations;
import io.ps4j.cli.TerminalBar;
import io.ps4j.cli.Transports;
import io.ps4j.client.Compression;
import io.ps4j.client.Precision;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsException;
import io.ps4j.client.Route;
import io.ps4j.client.Transport;
import io.ps4j.client.internal.Interfaces;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.function.DoubleConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** {@code ps4j tune}. */
@Command(
    name = "tune",
    description = {
      "Find the fastest client settings for a running cluster, and write them to a file.",
      "It sweeps connections, chunk size, compression and precision on a scratch table, which it drops afterwards, and keeps a default unless the gain exceeds the noise. Run it on a worker's host while the cluster is quiet. For dispatch and combine it starts two workers in its own JVM, under job names of their own."
    },
    footer = {
      "%nExample:",
      "  ps4j tune --servers ps1:7070 --dim 32 --output tuned.yaml",
      "  ps4j train --servers ps1:7070 --settings tuned.yaml"
    })
public final class TuneCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;
  @Mixin private ClusterOptions cluster;

  @Option(
      names = {"--output", "--out"},
      paramLabel = "FILE",
      description =
          "The settings file to write. One that exists keeps its other keys, and is copied to FILE.bak. Default: ps4j-settings.yaml.")
  private Path file = Path.of("ps4j-settings.yaml");

  @Option(
      names = {"--time", "--seconds"},
      paramLabel = "TIME",
      converter = Durations.class,
      description = "About how long to run, such as 20s or 5m. Longer is less noisy. Default: 60s.")
  private Duration time = Duration.ofSeconds(60);

  @Option(
      names = "--allow-precision",
      paramLabel = "NAME",
      split = ",",
      description =
          "Lossy precisions that may be written: bfloat16, float16, float8. Default: none; they are only shown.")
  private List<Precision> allowedPrecisions = List.of();

  @Option(names = "--keys", paramLabel = "N", description = "Rows in a call. Default: 4096.")
  private int keys = 4096;

  @Option(names = "--dim", paramLabel = "N", description = "Floats in a row. Default: 64.")
  private int dim = 64;

  @Option(
      names = "--in-flight",
      paramLabel = "N",
      description = "Pulls or pushes at a time. Default: 1.")
  private int inFlight = 1;

  @Option(
      names = "--transport",
      paramLabel = "NAME",
      converter = Transports.class,
      description =
          "Use and write this transport: auto, shared-memory, tcp or grpc. Default: auto.")
  private @Nullable Transport transport;

  @Option(
      names = "--interfaces",
      paramLabel = "LIST",
      description = "Use and write these network interfaces, such as eth,^eth0 or 10.1.0.0/16.")
  private String interfaces = "";

  @Override
  public Integer call() throws IOException {
    Shape shape;
    Output output;
    Map<String, String> fixed;
    try {
      shape = new Shape(keys, dim, inFlight);
      output = new Output(file);
      fixed = fixedSettings();
    } catch (IllegalArgumentException wrong) {
      throw new ParameterException(spec.commandLine(), wrong.getMessage(), wrong);
    }
    // Each of some forty clients would log its routes, which the report gives once.
    Logger clientLog = (Logger) LoggerFactory.getLogger("io.ps4j.client");
    Level level = clientLog.getLevel();
    if (!clientLog.isDebugEnabled() && clientLog.isInfoEnabled()) {
      clientLog.setLevel(Level.WARN);
    }
    Outcome outcome;
    try {
      outcome = tune(shape, fixed);
    } catch (CancellationException stopped) {
      return ExitCode.SOFTWARE;
    } catch (CompletionException failure) {
      throw failure.getCause() instanceof PsException cause ? cause : failure;
    } finally {
      clientLog.setLevel(level);
    }
    PrintWriter out = spec.commandLine().getOut();
    if (!cluster.json) {
      Report.printText(outcome, out); // first, so that a full disk does not cost the figures
    }
    Optional<Path> backup = output.write(outcome, !allowedPrecisions.isEmpty());
    backup.ifPresent(kept -> log("the earlier " + file + " is kept as " + kept));
    out.println(
        cluster.json
            ? Report.json(outcome, file)
            : "Wrote %s; load it with PS4J_SETTINGS, --settings or PsClient.Builder.settings."
                .formatted(file));
    return ExitCode.OK;
  }

  private Outcome tune(Shape shape, Map<String, String> fixed) {
    String name = "tune-" + UUID.randomUUID();
    PrintWriter err = spec.commandLine().getErr();
    try (var signal = new StopSignal(() -> log(Testbed.mayRemain(name)));
        var testbed = new Testbed(this::builder, name, shape, this::log);
        var bar = new TerminalBar(err, TerminalBar.standardErrorIsTerminal(), "tuning")) {
      log("tuning for about %d s on the scratch table %s".formatted(time.toSeconds(), name));
      log("dispatch and combine run between two workers in this JVM, in jobs named after it");
      for (Compression type : Compression.values()) {
        Knob.whyUnavailable(type).ifPresent(why -> log("not measured: " + why));
      }
      List<Route> routes = testbed.routes();
      testbed.createTable();
      DoubleConsumer progress =
          share -> {
            signal.check();
            bar.show(share);
          };
      var tuner = new Tuner(shape, testbed::connect, this::allows, System::nanoTime, progress);
      return new Outcome(routes, shape, fixed, tuner.run(time));
    }
  }

  private PsClient.Builder builder() {
    PsClient.Builder builder = cluster.patientBuilder().interfaces(interfaces);
    return transport == null ? builder : builder.transport(transport);
  }

  private Map<String, String> fixedSettings() {
    Map<String, String> fixed = new LinkedHashMap<>();
    if (transport != null) {
      fixed.put("transport", transport.name().toLowerCase(Locale.ROOT));
    }
    String filter = Interfaces.parse(interfaces).toString();
    if (!filter.isEmpty()) {
      fixed.put("interfaces", filter);
    }
    return fixed;
  }

  private boolean allows(Candidate candidate) {
    return candidate.precision() == Precision.FLOAT32
        || allowedPrecisions.contains(candidate.precision());
  }

  private void log(String line) {
    spec.commandLine().getErr().println(line);
  }
}
