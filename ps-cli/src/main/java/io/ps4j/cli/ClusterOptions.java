package io.ps4j.cli;

import io.ps4j.client.PsClient;
import io.ps4j.client.internal.ReplicaCheck;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The options of the subcommands that talk to a running cluster. They read no launch variable. */
public final class ClusterOptions {
  /** A person is waiting, and a refused connection means that the server is down. */
  private static final int RETRIES = 2;

  private static final Duration BRIEF = Duration.ofSeconds(3);
  private static final Duration PATIENT = Duration.ofSeconds(60);

  @Spec(Spec.Target.MIXEE)
  private CommandSpec spec;

  @Option(
      names = "--servers",
      paramLabel = "LIST",
      description =
          "HOST:PORT,...; any one server of the cluster is enough. Default: 127.0.0.1:7070.")
  private String servers = "127.0.0.1:7070";

  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      converter = Durations.class,
      description =
          "How long to wait for a server's answer. Default: 3s for status and stop, else 60s.")
  private @Nullable Duration timeout;

  @Mixin private final ClientSecurityOptions security = new ClientSecurityOptions();

  /** Whether to print JSON. */
  @Option(names = "--json", description = "Print one JSON object.")
  public boolean json;

  /** For a question that servers answer at once. */
  public PsClient connect() {
    return builder(BRIEF).build();
  }

  /** For long work, which a server's pause must not end. A server that is down still shows soon. */
  public PsClient connectPatiently() {
    return patientBuilder().build();
  }

  /** As {@link #connectPatiently}, for a client with further settings. */
  public PsClient.Builder patientBuilder() {
    return builder(PATIENT);
  }

  /** Servers hash every row for it. */
  ReplicaCheck compareCopies() {
    return ReplicaCheck.of(servers, patience(), security.security());
  }

  /** How long a busy server may be silent. */
  Duration patience() {
    return givenTimeout().orElse(PATIENT);
  }

  private Optional<Duration> givenTimeout() {
    return Optional.ofNullable(timeout);
  }

  private PsClient.Builder builder(Duration defaultTimeout) {
    try {
      Optional<Duration> given = givenTimeout();
      return PsClient.builder(servers)
          .timeout(given.orElse(defaultTimeout))
          .connectTimeout(given.orElse(BRIEF))
          .retries(RETRIES)
          .security(security.security());
    } catch (IllegalArgumentException wrong) {
      throw new ParameterException(spec.commandLine(), wrong.getMessage(), wrong);
    }
  }
}
