package io.ps4j.examples.reader;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ps4j.examples.data.Dataset;
import io.ps4j.examples.data.Example;
import io.ps4j.examples.data.Examples;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.zip.GZIPOutputStream;

/** Writes small files into a directory and reads them back. */
final class Samples {
  static final String HEADER = "age,city,price,bought\n";
  static final int ROWS = 60;

  final List<String> notes = new ArrayList<>();
  private final Path directory;

  Samples(Path directory) {
    this.directory = directory;
  }

  /** Rows such as {@code 34,Oslo,12.50,yes}. Every third is positive, from the first. */
  static String rows(int count) {
    Random random = new Random(1);
    List<String> cities = List.of("Oslo", "São Paulo", "Lima", "Pune");
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < count; i++) {
      text.append(
          String.format(
              Locale.ROOT,
              "%d,%s,%.2f,%s\n",
              18 + random.nextInt(60),
              cities.get(random.nextInt(cities.size())),
              100 * random.nextDouble(),
              i % 3 == 0 ? "yes" : "no"));
    }
    return text.toString();
  }

  static String eachLine(String text, UnaryOperator<String> change) {
    return text.lines().map(change).collect(Collectors.joining("\n", "", "\n"));
  }

  static String withLine(String text, int number, String line) {
    List<String> lines = new ArrayList<>(text.lines().toList());
    lines.set(number - 1, line);
    return String.join("\n", lines) + "\n";
  }

  static byte[] gzip(String text) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(bytes)) {
      out.write(text.getBytes(UTF_8));
    }
    return bytes.toByteArray();
  }

  static ReadOptions label(String label) {
    return new ReadOptions(null, null, null, null, null, label, null);
  }

  /** Spells out every example, for comparing. */
  static List<String> contents(Examples examples) {
    List<String> all = new ArrayList<>();
    examples.forEach(
        example -> {
          StringBuilder text = new StringBuilder().append(example.label());
          for (int i = 0; i < example.size(); i++) {
            text.append(" " + example.field(i) + ":" + example.key(i) + ":" + example.value(i));
          }
          all.add(text.toString());
        });
    return all;
  }

  static List<Float> labels(Examples examples) {
    List<Float> labels = new ArrayList<>();
    examples.forEach(example -> labels.add(example.label()));
    return labels;
  }

  Path write(String name, byte[] content) {
    try {
      return Files.write(directory.resolve(name), content);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Dataset read(String training) {
    return read(training, ReadOptions.DETECT);
  }

  Dataset read(String training, ReadOptions options) {
    return read(training.getBytes(UTF_8), options);
  }

  /** Reads a training file from end to end, as the trainer would. */
  Dataset read(byte[] training, ReadOptions options) {
    Dataset data = DataFiles.read(write("train.txt", training), null, options, notes::add);
    List<Example> examples = new ArrayList<>();
    data.training().forEach(examples::add);
    return new Dataset(
        data.name(), data.task(), data.size(), data.positives(), examples::forEach, null);
  }

  List<String> readTest(String training, String test) {
    Path trainingFile = write("train.txt", training.getBytes(UTF_8));
    Path testFile = write("test.txt", test.getBytes(UTF_8));
    return contents(DataFiles.read(trainingFile, testFile, ReadOptions.DETECT, notes::add).test());
  }
}
