package io.ps4j.cli.exchange;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How to read the files of an import. */
final class FileOptions {
  @Option(
      names = "--format",
      paramLabel = "NAME",
      description = "${COMPLETION-CANDIDATES}. Default: by the files' names.")
  @Nullable Format format;

  @Option(
      names = "--weights",
      paramLabel = "TENSOR",
      description = "The tensor of weights. Default: 'weights', or the only one of floats.")
  @Nullable String weights;

  @Option(
      names = "--keys",
      paramLabel = "TENSOR",
      description = "The tensor of keys. Default: 'keys', or else the row numbers.")
  @Nullable String keys;

  @Option(names = "--row-numbers", description = "Use row numbers as keys, whatever the tensors.")
  boolean rowNumbers;

  @Option(
      names = "--skip-lines",
      paramLabel = "N",
      description = "Pass over the first lines of each text file. Plain headers need no option.")
  int skipLines;

  boolean choosesTensors() {
    return weights != null || keys != null || rowNumbers;
  }
}
