package io.ps4j.cli.tune;

import static io.ps4j.client.internal.Arguments.require;

import io.ps4j.client.internal.config.ClientConfig;
import java.io.IOException;
import java.io.Reader;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.Optional;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** The settings file that a run writes. Its place is checked first, rather than a minute later. */
final class Output {
  private static final String WRITTEN = "# Written by ps4j tune for ";
  private static final String MEASURED = "# Measured with ";

  private final Path file;

  Output(Path file) {
    boolean exists = Files.exists(file);
    require(!exists || Files.isRegularFile(file), "--output must name a regular file", file);
    Path directory = file.toAbsolutePath().getParent();
    require(
        directory != null && Files.isDirectory(directory) && Files.isWritable(directory),
        "--output must be in a directory that exists and can be written",
        file);
    require(!exists || Files.isWritable(file), "--output must be writable", file);
    if (exists) {
      ClientConfig unused = ClientConfig.read(file); // its other keys are to stay
    }
    this.file = file;
  }

  /**
   * Returns where the file's earlier content was kept, if it had any. Its precision stays, unless
   * the run had a choice of them.
   */
  Optional<Path> write(Outcome outcome, boolean chosePrecision) throws IOException {
    String earlier = earlierText();
    Map<String, Object> settings = outcome.settings();
    if (!chosePrecision
        && new Yaml().load(earlier) instanceof Map<?, ?> keys
        && keys.containsKey(Knob.PRECISION.key)) {
      settings.remove(Knob.PRECISION.key);
    }
    String text =
        (WRITTEN + String.join(",", outcome.servers()) + "\n")
            + (MEASURED + outcome.describeCalls() + "\n")
            + YamlEdit.with(earlier, settings);

    Optional<Path> backup = Optional.empty();
    if (Files.exists(file) && Files.size(file) > 0) {
      backup = Optional.of(file.resolveSibling(file.getFileName() + ".bak"));
      Files.copy(file, backup.get(), StandardCopyOption.REPLACE_EXISTING);
    }
    Files.writeString(file, text);
    return backup;
  }

  /** Without the heading of an earlier run. */
  private String earlierText() throws IOException {
    if (!Files.exists(file)) {
      return "";
    }
    try (Reader reader = new UnicodeReader(Files.newInputStream(file))) {
      var text = new StringWriter();
      reader.transferTo(text);
      return text.toString().replaceAll("(?m)^" + WRITTEN + ".*\\R" + MEASURED + ".*\\R", "");
    }
  }
}
