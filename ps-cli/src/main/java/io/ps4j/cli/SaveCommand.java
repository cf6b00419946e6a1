package io.ps4j.cli;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ps4j.client.PsClient;
import io.ps4j.client.SaveMode;
import io.ps4j.client.SaveOptions;
import io.ps4j.client.SaveResult;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;
import picocli.CommandLine.TypeConversionException;

@Command(
    name = "save",
    description = "Have the servers write a checkpoint. Training goes on meanwhile.",
    footer =
        "%nExamples:%n  ps4j save day-1 --servers 127.0.0.1:7070%n  ps4j save day-1 --mode delta --meta offset=81920")
final class SaveCommand implements Runnable {
  @Spec private CommandSpec spec;
  @Mixin private CheckpointOptions checkpoint;

  @Option(
      names = "--mode",
      paramLabel = "MODE",
      converter = Modes.class,
      description =
          "full (the default), or delta for what has changed since the directory's last save. For CTR rows also serving-base, serving-delta and full-then-age. Paddle's 0 to 3 work too.")
  private SaveMode mode = SaveMode.FULL;

  @Option(
      names = "--keep",
      paramLabel = "N",
      description = "How many checkpoints stay in the directory, this one included. Default: 1.")
  private int keep = 1;

  @Option(
      names = "--meta",
      paramLabel = "KEY=VALUE",
      description = "Text of your own to store, which a load prints; may be repeated.")
  private Map<String, String> metadata = new LinkedHashMap<>();

  @Mixin private ClusterOptions cluster;

  @Override
  public void run() {
    String directory = checkpoint.directory();
    SaveOptions options = options();
    PrintWriter err = spec.commandLine().getErr();
    SaveResult saved;
    try (PsClient ps = cluster.connectPatiently();
        var bar = new TerminalBar(err, TerminalBar.standardErrorIsTerminal(), "saving")) {
      saved = ps.save(directory, options.withProgress(bar::show));
    }
    spec.commandLine().getOut().println(cluster.json ? toJson(saved) : toText(saved));
  }

  private SaveOptions options() {
    try {
      return SaveOptions.defaults()
          .withMode(mode)
          .withTables(checkpoint.tables())
          .withKeep(keep)
          .withMetadata(metadata)
          .withTimeout(checkpoint.timeLimit);
    } catch (IllegalArgumentException wrong) {
      throw new ParameterException(spec.commandLine(), wrong.getMessage(), wrong);
    }
  }

  private static String toText(SaveResult saved) {
    return "saved %s in %s (%s, %s)"
        .formatted(
            CheckpointOptions.describe(saved.rows(), saved.denseElements(), saved.tables()),
            saved.checkpoint(),
            saved.isDelta() ? "delta" : "full",
            Sizes.describe(saved.bytes()));
  }

  private static ObjectNode toJson(SaveResult saved) {
    ObjectNode root = JsonNodeFactory.instance.objectNode().put("checkpoint", saved.checkpoint());
    saved.tables().forEach(root.putArray("tables")::add);
    return root.put("rows", saved.rows())
        .put("denseElements", saved.denseElements())
        .put("bytes", saved.bytes())
        .put("delta", saved.isDelta());
  }

  static final class Modes implements ITypeConverter<SaveMode> {
    @Override
    public SaveMode convert(String text) {
      return switch (text.toLowerCase(Locale.ROOT).replace('_', '-')) {
        case "full", "0" -> SaveMode.FULL;
        case "delta" -> SaveMode.DELTA;
        case "serving-delta", "1" -> SaveMode.SERVING_DELTA;
        case "serving-base", "2" -> SaveMode.SERVING_BASE;
        case "full-then-age", "3" -> SaveMode.FULL_THEN_AGE;
        default ->
            throw new TypeConversionException(
                "'%s' is not full, delta, serving-base, serving-delta, full-then-age or 0 to 3"
                    .formatted(text));
      };
    }
  }
}
