package io.ps4j.cli;

import io.ps4j.client.Transport;
import io.ps4j.proto.internal.Address;
import io.ps4j.server.PsServer;
import io.ps4j.server.ShardLayout;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
    name = "serve",
    description = {
      "Run one server until it is stopped or drained.",
      "A flag such as --data-dir overrides the variable PS4J_DATA_DIR, which overrides the key data-dir in the --config file."
    },
    footer = {
      "%nExample, for the first of two servers:%n  ps4j serve --listen 127.0.0.1:7070 --cluster 127.0.0.1:7070,127.0.0.1:7071",
      "The first of three that survive the loss of any one:%n  ps4j serve --listen 127.0.0.1:7070 --cluster 127.0.0.1:7070,127.0.0.1:7071,127.0.0.1:7072 --replicas 2",
      "A fourth for them:%n  ps4j serve --listen 127.0.0.1:7073 --join 127.0.0.1:7070",
      "From a file, once it has been checked:%n  ps4j serve --config server.yaml --check%n  ps4j serve --config server.yaml",
      "One server that keeps its tables across restarts:%n  ps4j serve --memory 8g --checkpoint-dir live --checkpoint-every 10m"
    })
final class ServeCommand implements Callable<Integer> {
  private static final int START_WAIT_SECONDS = 2;

  @Spec private CommandSpec spec;

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description =
          "A YAML file with any of these options, and with tables to create. Default: the file that PS4J_CONFIG names.")
  private @Nullable Path config;

  @Option(
      names = "--check",
      description = "Check the settings, print each with where it came from, and start nothing.")
  private boolean check;

  @Option(
      names = "--listen",
      paramLabel = "HOST:PORT",
      description =
          "Where to listen; port 0 takes a free one. Default: POD_IP and PADDLE_PORT, else 127.0.0.1:7070.")
  private @Nullable String listen;

  @Option(
      names = "--cluster",
      paramLabel = "LIST",
      description =
          "Every server, in the same order on all of them; a server's place is its rank. Default: PADDLE_PSERVERS_IP_PORT_LIST, else this server alone.")
  private @Nullable String cluster;

  @Option(
      names = "--replicas",
      paramLabel = "N",
      description =
          "Copies of each shard, the primary included; the same on all servers. Failover needs 2 or more, and three servers. Default: 1.")
  private @Nullable Integer replicas;

  @Option(
      names = "--elastic",
      description =
          "Let servers join and be drained. Implied by --replicas above 1, and by --join.")
  private boolean elastic;

  @Option(
      names = "--join",
      paramLabel = "LIST",
      description =
          "In place of --cluster: join the running elastic cluster of any of these servers, and take over a share of its shards.")
  private @Nullable String join;

  @Option(
      names = "--peer-transport",
      paramLabel = "NAME",
      converter = Transports.class,
      description =
          "The fastest route by which changes go to the other copies: auto (the default), tcp or grpc.")
  private Transport peerTransport = Transport.AUTO;

  @Option(
      names = "--advertise",
      paramLabel = "HOST:PORT",
      description = "Where clients reach this server, if not where it listens.")
  private @Nullable String advertise;

  @Option(
      names = "--pod",
      paramLabel = "NAME",
      description =
          "In place of --advertise: the name of this server's pod in a StatefulSet, such as ps4j-1, which gives its place in the list.")
  private @Nullable String pod;

  @Option(
      names = "--shards",
      paramLabel = "N",
      description =
          "Shards in the cluster. Default: the smallest multiple of the server count from 64 up.")
  private @Nullable Integer shards;

  @Option(
      names = "--layout",
      paramLabel = "NAME",
      description = "How shards are dealt to servers: interleaved (the default) or consecutive.")
  private ShardLayout layout = ShardLayout.INTERLEAVED;

  @Option(
      names = "--trainers",
      paramLabel = "N",
      description =
          "How many plain stubs Paddle's barrier command waits for. Default: PADDLE_TRAINERS_NUM.")
  private @Nullable Integer trainers;

  @Option(
      names = "--busy-poll-micros",
      paramLabel = "N",
      description =
          "How long a thread goes on polling after a request, while they come in quick turns; 0 saves CPU time. Default: ${DEFAULT-VALUE}.")
  private int busyPollMicros = 200;

  @Mixin private StorageOptions storage;
  @Mixin private ServerSecurityOptions security;
  @Mixin private LimitOptions limits;
  @Mixin private MonitorOptions monitor;

  private final Map<String, String> environment;

  ServeCommand(Map<String, String> environment) {
    this.environment = environment;
  }

  @Override
  public Integer call() throws InterruptedException {
    try {
      var settings = new ServerConfig(spec, configFile(), environment);
      PrintWriter err = spec.commandLine().getErr();
      settings.warnings().forEach(warning -> err.println("ps4j serve: warning: " + warning));
      PsServer.Builder builder = Blame.onFailure(settings.choices(), ServeCommand::checked);
      settings.tables().forEach(table -> builder.table(table.spec()));
      if (!check) {
        return serve(builder);
      }
      builder.check();
      spec.commandLine().getOut().println(settings.describe());
      parse(settings.choices()).describePod().ifPresent(spec.commandLine().getOut()::println);
      return ExitCode.OK;
    } catch (IllegalArgumentException | ParameterException wrong) {
      throw new ParameterException(spec.commandLine(), wrong.getMessage(), wrong);
    }
  }

  private static int serve(PsServer.Builder builder) throws InterruptedException {
    // The hook comes first, since a server takes calls a moment before start() returns.
    var started = new CompletableFuture<Optional<PsServer>>();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(started), "ps4j-shutdown"));
    PsServer server;
    try {
      server = builder.start();
      started.complete(Optional.of(server));
      server.awaitStop();
    } finally {
      started.complete(Optional.empty());
    }
    return server.lastSaveFailed() ? ExitCode.SOFTWARE : ExitCode.OK;
  }

  /** A server that is still restoring has nothing to save, and is not waited for. */
  private static void stop(CompletableFuture<Optional<PsServer>> started) {
    Optional<PsServer> server =
        started.completeOnTimeout(Optional.empty(), START_WAIT_SECONDS, TimeUnit.SECONDS).join();
    server.ifPresent(PsServer::close);
    if (server.filter(PsServer::lastSaveFailed).isPresent()) {
      Runtime.getRuntime().halt(ExitCode.SOFTWARE); // in place of the signal's own status
    }
  }

  private @Nullable Path configFile() {
    String named = environment.getOrDefault("PS4J_CONFIG", "").strip();
    return config != null || named.isEmpty() ? config : Path.of(named);
  }

  /** Values from every source are read as flags are, so a new flag needs no further code. */
  private static ServeCommand parse(List<Choice> choices) {
    var command = new ServeCommand(Map.of());
    Main.withParserSettings(new CommandLine(command))
        .parseArgs(
            choices.stream().flatMap(one -> one.arguments().stream()).toArray(String[]::new));
    return command;
  }

  private static PsServer.Builder checked(List<Choice> choices) {
    PsServer.Builder builder = parse(choices).configure();
    builder.check();
    return builder;
  }

  private PsServer.Builder configure() {
    PsServer.Builder builder = PsServer.builder().layout(layout).elastic(elastic);
    Optional.ofNullable(listen).ifPresent(builder::listen);
    Optional.ofNullable(replicas).ifPresent(builder::replicas);
    Optional.ofNullable(advertise).ifPresent(builder::advertise);
    Optional<PodPlace> place = podPlace();
    place.ifPresent(own -> builder.advertise(own.address().toString()));
    boolean newcomer = join == null && place.filter(own -> !own.isListed()).isPresent();
    Optional.ofNullable(cluster).ifPresent(newcomer ? builder::join : builder::cluster);
    Optional.ofNullable(join).ifPresent(builder::join);
    Optional.ofNullable(shards).ifPresent(builder::shards);
    Optional.ofNullable(trainers).ifPresent(builder::trainers);
    builder.peerTransport(peerTransport);
    builder.busyPoll(Duration.ofNanos(busyPollMicros * 1000L));
    storage.applyTo(builder);
    security.applyTo(builder);
    limits.applyTo(builder);
    monitor.applyTo(builder);
    return builder;
  }

  private Optional<PodPlace> podPlace() {
    if (pod == null) {
      return Optional.empty();
    }
    String list = cluster != null ? cluster : join;
    if (list == null || advertise != null) {
      throw new IllegalArgumentException(
          "--pod needs --cluster or --join, and takes the place of --advertise");
    }
    List<Address> servers = Address.parseList(list);
    PodPlace place = PodPlace.of(pod, servers);
    if (!place.isListed() && join == null && !elastic && (replicas == null || replicas == 1)) {
      throw PodPlace.notListed(pod, servers);
    }
    return Optional.of(place);
  }

  private Optional<String> describePod() {
    return podPlace()
        .map(
            place ->
                place.isListed() && join == null
                    ? "pod %s is rank %d, at %s".formatted(pod, place.rank(), place.address())
                    : "pod %s joins the cluster, at %s".formatted(pod, place.address()));
  }
}
