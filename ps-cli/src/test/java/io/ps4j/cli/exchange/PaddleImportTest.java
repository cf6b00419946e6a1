package io.ps4j.cli.exchange;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.ps4j.client.SparseTable;
import io.ps4j.table.Ctr;
import io.ps4j.table.CtrRule;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PaddleImportTest extends OnCluster {
  private static final String ADAM_META =
      "# saved/param=emb/shard_id=0/row_names=Param,Moment1,Moment2,Beta1Pow,Beta2Pow,LearningRate"
          + "/row_dims=2,2,2,1,1,1/count=%d/";

  /** The powers are those of 21 steps. */
  private static final String ADAM_VALUES = "0.5,-1,0.25,0.125,2,3,0.109419,0.979209,0.000100";

  @Test
  void earlyAndLaterRowsBringAdamsState() throws IOException {
    write("emb_txt/emb.block0.meta", ADAM_META.formatted(1));
    write("emb_txt/emb.block0.txt", "18446744073709551615>" + ADAM_VALUES + ",/");
    write("emb_txt/emb.block1.meta", ADAM_META.formatted(2));
    write("emb_txt/emb.block1.txt", "5>40>0>1>1,2,0,0,0,0,0,0,0.0001/6>1>0>0>" + ADAM_VALUES);

    String out = succeeds("import @");

    SparseTable table = ps.sparseTable("emb");
    assertThat(table.spec().optimizer()).isEqualTo(Optimizer.adam(1e-4f));
    assertThat(rowsOf(table.scan().withState()))
        .isEqualTo(
            Map.of(
                -1L, List.of(0.5f, -1f, 0.25f, 0.125f, 2f, 3f, 21f),
                5L, List.of(1f, 2f, 0f, 0f, 0f, 0f, 20_000f)));
    assertThat(out)
        .contains("2 rows", "LearningRate", "count and unseen_days", "(is_entry 0): 1")
        .doesNotContain("Moment");
  }

  @Test
  void anotherOptimizerGetsTheWeightsAlone() throws IOException {
    write("e.meta", ADAM_META.formatted(1));
    write("e.txt", "3>" + ADAM_VALUES);

    String out = succeeds("import --optimizer adagrad:rate=0.1 @e.txt @e.meta");

    assertThat(rowsOf(ps.sparseTable("emb").scan().withState()))
        .isEqualTo(Map.of(3L, List.of(0.5f, -1f, 0f, 0f)));
    assertThat(out).contains("from 1 file", "left out Moment1", "left out Beta2Pow");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          row_dims=2,1/count=2 | 1>1,2,0.1         | e.txt: has 1 row, but e.meta says count=2
          row_dims=2,1         | 1>1,2,0.1/2>1,2   | e.txt, line 2: has 2 values, but the row_dims
          row_dims=2,1         | 1>0,5,0,5,0,1     | e.txt, line 1: has 6 values
          row_dims=2,1         | x>1.0,2.0,0.1     | e.txt, line 1: the key 'x'
          row_dims=2,1         | 1>4>0>1,2,0.1     | e.txt, line 1: a row must be a key
          row_dims=2,1         | 1>4>0>7>1,2,0.1   | e.txt, line 1: is_entry must be 0 or 1
          row_dims=2,1         | 1>1,2,0           | give the new table an --optimizer
          row_dims=2           | 1>1,2             | e.meta, line 3: row_dims has 1 entries
          row_dims=2,-1        | 1>1,2             | e.meta, line 3: row_dims has '-1'
          count=1              | 1>1,2             | e.meta: row_dims is missing
          """)
  void brokenTextIsRefused(String meta, String rows, String cause) throws IOException {
    write("e.meta", "param=e/row_names=Param,LearningRate/" + meta);
    write("e.txt", rows);

    assertThat(fails(1, "import @e.txt")).contains(cause);
  }

  @Test
  void partFilesFillACtrTable() throws IOException {
    write("000/part-000-00000", "18446744073709551615 3 1 0.5 20 4 0.25 2 1e-05 -0.5 6/");
    write("000/part-000-00001", "");
    gzip("000/part-001-00002.gz", "2 -1 0 0 1 0 0.125 7\n");
    gzip("000/part-001-00004.gz", "");

    String out = succeeds("import --table c --dim 3 --ctr-rule adagrad --ctr decay=1 @");

    SparseTable table = ps.sparseTable("c");
    CtrRule rule = CtrRule.adagrad(0.05f);
    assertThat(out).contains("imported 2 rows into c from 4 files", "only 4 of the shards 0 to 4");
    assertThat(table.spec().ctr()).contains(Ctr.of(rule, rule).withDecay(1));
    assertThat(table.stats().embeddings()).isOne();
    assertThat(table.pull(new long[] {-1})).containsExactly(20, 4, 0.25f, 1e-5f, -0.5f);
    assertThat(rowsOf(table.scan().withState()))
        .isEqualTo(
            Map.of(
                -1L, List.of(3f, 1f, 0.5f, 20f, 4f, 0.25f, 2f, 1e-5f, -0.5f, 6f, 1f),
                2L, List.of(-1f, 0f, 0f, 1f, 0f, 0.125f, 7f, 0f, 0f, 0f, 0f)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --table c                            | 1 0 0 0 1 0 0.5 1  | give --dim (1 + embedx_dim)
          --table plain                        | 1 0 0 0 1 0 0.5 1  | table plain has none
          --table c --dim 3 --ctr-rule adam    | 1 0 0 0 1 0 0.5 1  | needs 18, or 10 without
          --table c --dim 3 --ctr-rule adagrad | 1 0 0 0 1 0 0.5 -1 | line 1: training cannot go on
          """)
  void partFilesThatDoNotFitAreRefused(String options, String row, String cause)
      throws IOException {
    ps.sparseTable(SparseSpec.builder("plain", 7).build());
    write("part-000-00000", row);

    assertThat(fails(1, "import @ " + options)).contains("part-000-00000", cause);
  }

  @Test
  void aTruncatedGzipFileIsRefused() throws IOException {
    Path file = gzip("part-000-00000.gz", "1 0 0 0 1 0 0.5\n".repeat(100));
    Files.write(file, Arrays.copyOf(Files.readAllBytes(file), (int) Files.size(file) - 9));

    assertThat(fails(1, "import --table c --dim 3 --ctr-rule naive @")).contains("truncated");
    Files.write(file, new byte[0]);
    assertThat(fails(1, "import --table c --dim 3 --ctr-rule naive @")).contains("truncated");
  }

  @Test
  void theDirectoriesOfSeveralTablesAreNotMixed() throws IOException {
    write("000/part-000-00000", "");
    write("001/part-000-00000", "");

    assertThat(fails(1, "import --table c @")).contains("name the one to import, such as 000");
  }

  private Path gzip(String name, String text) throws IOException {
    try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(directory.resolve(name)))) {
      out.write(text.getBytes(UTF_8));
    }
    return directory.resolve(name);
  }
}
