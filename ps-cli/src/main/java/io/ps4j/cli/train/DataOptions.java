package io.ps4j.cli.train;

import io.ps4j.examples.data.Task;
import io.ps4j.examples.reader.ReadOptions;
import io.ps4j.examples.reader.ReadOptions.Format;
import java.nio.file.Path;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.TypeConversionException;

/** The files to learn from, and how to read them where their content leaves doubt. */
final class DataOptions {
  @Option(
      names = "--train",
      paramLabel = "FILE",
      description =
          "CSV, TSV, LIBSVM, libffm or user::item::rating; plain or gzipped. Default: generated"
              + " data.")
  @Nullable Path training;

  @Option(
      names = "--test",
      paramLabel = "FILE",
      description = "The examples to test on. Default: a fifth of the training file.")
  @Nullable Path test;

  @Option(
      names = "--label",
      paramLabel = "COLUMN",
      description = "The label's column: a name, a number from 1, first or last.")
  private @Nullable String label;

  @Option(names = "--positive", paramLabel = "LABEL", description = "The positive class.")
  private @Nullable String positive;

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = "csv, tsv, libsvm, libffm or ratings.")
  private @Nullable Format format;

  @Option(
      names = "--separator",
      paramLabel = "TEXT",
      converter = SeparatorConverter.class,
      description = "What stands between cells, such as ';', tab or space.")
  private @Nullable String separator;

  @Option(
      names = "--header",
      negatable = true,
      description = "Whether tables start with the names of their columns.")
  private @Nullable Boolean header;

  @Option(
      names = "--decimal",
      paramLabel = "point|comma",
      description = "The decimal mark, which decides what 1,234 means.")
  private @Nullable Decimal decimal;

  private enum Decimal {
    POINT,
    COMMA
  }

  /** Refuses options that would have no effect, as they show a misunderstanding. */
  void check(CommandLine command, @Nullable Task task) {
    if (training == null && (test != null || !toReadOptions(null).equals(ReadOptions.DETECT))) {
      throw new ParameterException(command, "--test and the options about files need --train FILE");
    }
    if (format == Format.RATINGS && task == Task.CLASSIFICATION) {
      throw new ParameterException(command, "--format ratings needs --model mf");
    }
    if (positive != null && task == Task.RATING) {
      throw new ParameterException(command, "--positive does not apply to --model mf");
    }
  }

  ReadOptions toReadOptions(@Nullable Task task) {
    Boolean decimalComma = decimal == null ? null : decimal == Decimal.COMMA;
    return new ReadOptions(task, format, separator, header, decimalComma, label, positive);
  }

  /** Accepts names for the separators that are hard to type. */
  static final class SeparatorConverter implements ITypeConverter<String> {
    @Override
    public String convert(String text) {
      if (text.isEmpty() || text.chars().anyMatch(c -> c == '"' || c == '\n' || c == '\r')) {
        throw new TypeConversionException("it cannot be empty, a quote or a line break");
      }
      return switch (text.toLowerCase(Locale.ROOT)) {
        case "tab", "\\t" -> "\t";
        case "space" -> " ";
        default -> text;
      };
    }
  }
}
