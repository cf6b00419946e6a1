package io.ps4j.cli;

import io.ps4j.cli.bench.BenchCommand;
import io.ps4j.cli.exchange.ExportCommand;
import io.ps4j.cli.exchange.ImportCommand;
import io.ps4j.cli.train.TrainCommand;
import io.ps4j.cli.tune.TuneCommand;
import io.ps4j.client.PsException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IFactory;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code ps4j} command. Exit status: 0 done, 1 failed, 2 wrong usage. */
@Command(
    name = "ps4j",
    description = "A parameter server for the JVM.",
    scope = ScopeType.INHERIT,
    mixinStandardHelpOptions = true,
    versionProvider = Main.Version.class,
    sortOptions = false,
    usageHelpWidth = 100,
    subcommands = {
      TrainCommand.class,
      ServeCommand.class,
      StatusCommand.class,
      GetCommand.class,
      SaveCommand.class,
      LoadCommand.class,
      ExportCommand.class,
      ImportCommand.class,
      DropCommand.class,
      DrainCommand.class,
      StopCommand.class,
      BenchCommand.class,
      TuneCommand.class,
    })
public final class Main {
  private Main() {}

  /** Runs one subcommand and exits. */
  public static void main(String[] arguments) {
    Locale.setDefault(Locale.Category.FORMAT, Locale.ROOT); // scripts read these numbers
    NameCache.shorten();
    GrpcLog.quieten();
    System.exit(commandLine().execute(arguments));
  }

  /** The command with all its subcommands, ready to execute. */
  public static CommandLine commandLine() {
    return commandLine(System.getenv());
  }

  static CommandLine commandLine(Map<String, String> environment) {
    IFactory factory =
        new IFactory() {
          @Override
          public <K> K create(Class<K> type) throws Exception {
            return type == ServeCommand.class
                ? type.cast(new ServeCommand(environment))
                : CommandLine.defaultFactory().create(type);
          }
        };
    var root = new CommandLine(new Main(), factory);
    root.getSubcommands().values().forEach(ClientDefaults::addOption);
    return withParserSettings(root)
        .setExecutionStrategy(
            parsed -> {
              Integer helped = CommandLine.executeHelpRequest(parsed);
              if (helped != null) {
                return helped;
              }
              parsed.asCommandLineList().forEach(one -> ClientDefaults.fill(one, environment));
              return new CommandLine.RunLast().execute(parsed);
            })
        .setParameterExceptionHandler(Main::wrongUsage)
        .setExecutionExceptionHandler(Main::failed);
  }

  static CommandLine withParserSettings(CommandLine command) {
    return command.setCaseInsensitiveEnumValuesAllowed(true).setExpandAtFiles(false);
  }

  private static int wrongUsage(ParameterException problem, String[] arguments) {
    CommandLine command = problem.getCommandLine();
    String name = command.getCommandSpec().qualifiedName();
    if (arguments.length == 0) {
      command.usage(command.getErr());
    } else {
      command.getErr().println(name + ": " + problem.getMessage());
      UnmatchedArgumentException.printSuggestions(problem, command.getErr());
      command.getErr().println("See '" + name + " --help'.");
    }
    return ExitCode.USAGE;
  }

  /** One line for what a user can mend, and a stack trace only for a fault of ours. */
  private static int failed(Exception failure, CommandLine command, ParseResult parsed) {
    boolean expected =
        failure instanceof PsException
            || failure instanceof IOException
            || failure instanceof UncheckedIOException
            || failure instanceof IllegalArgumentException
            || !failure.getClass().getName().startsWith("java.");
    command
        .getErr()
        .println(
            command.getCommandSpec().qualifiedName()
                + ": "
                + (expected ? failure.getMessage() : failure));
    if (!expected) {
      failure.printStackTrace(command.getErr());
    }
    return ExitCode.SOFTWARE;
  }

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      String version = Main.class.getPackage().getImplementationVersion();
      return new String[] {"ps4j " + Objects.requireNonNullElse(version, "(unpackaged)")};
    }
  }
}
