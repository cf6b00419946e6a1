package io.ps4j.cli.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.ps4j.cli.Main;
import io.ps4j.cli.Ps4jProcess;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;

/** What the tests of {@code ps4j train} share. */
final class TrainRuns {
  private static final Path DATA = Ps4jProcess.PROJECT.resolve("../shared/data").normalize();

  private TrainRuns() {}

  /** Skips the test if the data set is missing. */
  static String data(String name) {
    Path file = DATA.resolve(name);
    assumeTrue(Files.exists(file), "skipped, since the data set " + file + " is missing");
    return file.toString();
  }

  static Ps4jProcess.Result inThisJvm(String... arguments) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int exitCode =
        Main.commandLine()
            .setOut(new PrintWriter(out))
            .setErr(new PrintWriter(err))
            .execute(arguments);
    return new Ps4jProcess.Result(exitCode, out.toString(), err.toString());
  }

  /** Checks that a run succeeded, and that all of its standard output is one JSON object. */
  static JsonNode json(Ps4jProcess.Result result) {
    assertThat(result.exitCode()).as(result.err()).isZero();
    try {
      return new ObjectMapper()
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .readTree(result.out());
    } catch (JsonProcessingException e) {
      throw new AssertionError("not one JSON object: " + result.out(), e);
    }
  }

  /** Writes a table sorted by its label, of which each of 12 columns gives a weak hint. */
  static Path writeSortedTable(Path file, int rows) throws IOException {
    Random random = new Random(1);
    try (BufferedWriter out = Files.newBufferedWriter(file)) {
      for (int row = 0; row < rows; row++) {
        int label = row < rows / 2 ? 1 : 0;
        for (int column = 0; column < 12; column++) {
          int value = random.nextInt(4) == 0 ? 10 * label + random.nextInt(10) : random.nextInt(20);
          out.write("category-" + value + ",");
        }
        out.write(label + "\n");
      }
    }
    return file;
  }
}
