package io.ps4j.cli.train;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.ps4j.cli.Ps4jProcess;
import java.io.BufferedWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;

/** What the tests of {@code ps4j train} share. */
final class TrainRuns {
  private TrainRuns() {}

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
