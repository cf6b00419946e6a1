package io.ps4j.examples.train;

import static org.assertj.core.api.Assertions.assertThat;

import io.ps4j.client.PsClient;
import io.ps4j.client.RowPage;
import io.ps4j.examples.data.Dataset;
import io.ps4j.examples.data.Example;
import io.ps4j.examples.data.Task;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.TableSpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** What the tests of whole runs share. */
final class Runs {
  private Runs() {}

  static final class Stopped extends RuntimeException {
    static final long serialVersionUID = 1;
  }

  /** Keeps the notes, and stops the run after so many batches. */
  static final class Watcher implements Progress {
    final List<String> notes = new ArrayList<>();
    private int batchesLeft;

    Watcher(int batches) {
      batchesLeft = batches;
    }

    @Override
    public void note(String message) {
      notes.add(message);
    }

    @Override
    public void advanced(int examples) {
      if (--batchesLeft == 0) {
        throw new Stopped();
      }
    }
  }

  /** Every weight of a job's tables and the rows' optimizer state, by table and key. */
  static Map<String, String> tables(PsClient client, TrainResult result) {
    Map<String, String> values = new TreeMap<>();
    for (TableSpec spec : client.tables()) {
      if (!spec.name().startsWith(result.job() + ".")) {
        continue;
      }
      String name = spec.name().substring(result.job().length());
      if (spec instanceof DenseSpec dense) {
        float[] weights = new float[(int) dense.length()];
        client.denseTable(dense).pull(weights);
        values.put(name, Arrays.toString(weights));
        continue;
      }
      for (RowPage page : client.sparseTable(spec.name()).scan().withState()) {
        for (int i = 0; i < page.keys().length; i++) {
          float[] row = Arrays.copyOfRange(page.values(), i * page.width(), (i + 1) * page.width());
          values.put(name + " " + page.keys()[i], Arrays.toString(row));
        }
      }
    }
    assertThat(values).isNotEmpty();
    return values;
  }

  /** Labels that are noise, so that the best epoch is an early one. */
  static Dataset noisy(int rows, float value) {
    Random random = new Random(1);
    List<Example> examples = new ArrayList<>();
    for (int row = 0; row < rows; row++) {
      var example = new Example.Builder().add(0, random.nextInt(90), value);
      examples.add(example.add(1, 100 + random.nextInt(90), 1).build(row % 2));
    }
    return new Dataset("noise", Task.CLASSIFICATION, rows, rows / 2, examples::forEach, null);
  }
}
