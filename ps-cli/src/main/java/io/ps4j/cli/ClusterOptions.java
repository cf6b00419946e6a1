package io.ps4j.cli;

import io.ps4j.client.PsClient;
import java.time.Duration;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The options of the subcommands that talk to a running cluster. They read no launch variable. */
public final class ClusterOptions {
  /** A person is waiting, and a refused connection means that the server is down. */
  private static final int RETRIES = 2;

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
      paramLabel = "SECONDS",
      description = "How long to wait for a server. Default: 3.")
  private double timeoutSeconds = 3;

  /** Whether to print JSON. */
  @Option(names = "--json", description = "Print one JSON object.")
  public boolean json;

  /** Connects, or fails within the timeout. */
  public PsClient connect() {
    PsClient.Builder builder;
    try {
      Duration timeout = Duration.ofMillis((long) Math.ceil(timeoutSeconds * 1000));
      builder = PsClient.builder(servers).timeout(timeout).connectTimeout(timeout).retries(RETRIES);
    } catch (IllegalArgumentException wrong) {
      throw new ParameterException(spec.commandLine(), wrong.getMessage(), wrong);
    }
    return builder.build();
  }
}
