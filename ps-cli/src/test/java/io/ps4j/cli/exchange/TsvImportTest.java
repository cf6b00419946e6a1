package io.ps4j.cli.exchange;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import io.ps4j.cli.Ps4jProcess.Result;
import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.server.PsServer;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TsvImportTest extends OnCluster {
  private static final Map<Long, List<Float>> ROWS =
      Map.of(7L, List.of(0.5f, -2f), -1L, List.of(1e-3f, 4f));

  @ParameterizedTest
  @ValueSource(
      strings = {
        "7>0.5>-2/18446744073709551615>1e-3>4",
        "\ufeffKEY>W0>W1\r/7>0.5>-2\r/-1>1E-3>4\r/",
        "Embeddings of 2024-01-02//id,a,b/7,.5,-2./ /-1, 0.001, +4//",
        "sep=;/key;w0;w1;/7;0,5;-2;/;;;/-1;0,001;4;",
        "\"key\",\"w0\",\"w1\"/\"7\",\"0,5\",\"-2\"/\"-1\",\"0,001\",\"4\"",
        ",0,1/7,0.5,-2/-1,0.001,4",
        "# key w0 w1/  7   0.5 −2/ -1 0.001  4/# end",
        "key|w0|w1/7|0.5|-2/\ufeffkey|w0|w1/-1|0.001|4",
        "w1,key,w0,remarks/-2,7,0.5,/4,-1,0.001,\"a, b\"",
        ",key,w0,w1/,(id),(kg),(kg)/0,7,0.5,-2/1,-1,0.001,4",
        "7>9>9/7>0.5>-2/-1>0.001>4"
      })
  void ordinaryVariationsGiveTheSameRows(String text) throws IOException {
    write("t.tsv", text);
    succeeds("import --table t @t.tsv");
    assertThat(rowsOf("t")).isEqualTo(ROWS);
  }

  @Test
  void aDirectoryIsReadWholeAndTheResultSaysWhatWasLeftOut() throws IOException {
    write("a.tsv", "");
    write("b.csv", "My title/7,0.5,-2");
    Files.writeString(directory.resolve("c.txt"), "-1\t0.001\t4\r\n", UTF_16);
    write("_SUCCESS", "");
    write("notes.md", "1 2 3");

    String json = succeeds("import --json --table t @ @b.csv");

    assertThat(rowsOf("t")).isEqualTo(ROWS);
    assertThat(json)
        .contains("\"created\":true", "\"files\":3,\"rows\":2", "notes.md", "title lines: 1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          1>1.5>2/2>3                   | line 2: has 2 cells, but line 1 has 3
          1>1.5>2/2>>3                  | line 2: a value is missing
          1>1.5>2/2>NaN>3               | line 2: 'NaN' is not a finite float
          1>1.5>2/2>1e39>3              | line 2: '1e39' is not a finite float
          1>1.5>2/2>1f>3                | line 2: '1f' is not a finite float
          1>1,234>2                     | line 1: '1,234' is not a finite float
          1>0.5,0.25,0.1,               | line 1: '0.5,0.25,0.1,' is several values in one cell
          1x>1.5>2/2>3>4                | line 1: the key '1x'
          >1.5>2/2>3>4                  | line 1: the key ''
          apple 0.5 0.25/pear 0.5 0.1   | line 1: the key 'apple'
          1>1.5>2/1.23457E+18>3>4       | line 2: the key '1.23457E+18'
          18446744073709551616>1>2      | line 1: the key '18446744073709551616'
          1>1.5>2/Total>1.5>2           | line 2: the key 'Total'
          ,item_id,a/0,17,0.5           | line 1: column 2 is 'item_id'
          key,w0,w2/1,0.5,0.25          | line 1: the header must have exactly one column 'w1'
          key,w0,w1,n/1,2,3,4/2,0.5,17  | line 3: has 3 cells, but line 1 has 4
          id,a,b/1,0.5                  | line 1: the header has 3 columns
          0,1,2/7,0.5,0.25              | line 1: 0, 1, 2 may be a header or a row
          1/2                           | line 1: has one column
          element>weight/0>1/2>1        | line 3: is element 2, but 1 comes next
          """)
  void aBrokenFileIsRefusedWithItsLineAndCause(String text, String cause) throws IOException {
    write("t.tsv", text);
    assertThat(fails(1, "import --table t @t.tsv")).contains("t.tsv, " + cause);
  }

  @Test
  void aFaultAtTheEndOfTheLastFileLeavesTheTableAsItWas() throws IOException {
    ps.sparseTable(SparseSpec.builder("t", 1).build()).set(new long[] {1}, new float[] {9});
    write("a.tsv", manyRows(20_000, ">0.5/"));
    write("b.tsv", "1>2/2>x");

    assertThat(fails(1, "import --table t @a.tsv @b.tsv")).contains("b.tsv, line 2: 'x'");
    assertThat(rowsOf("t")).isEqualTo(Map.of(1L, List.of(9f)));
  }

  @Test
  void anExistingTableKeepsItsOtherRowsAndItsOptimizerState() throws IOException {
    SparseTable table =
        ps.sparseTable(SparseSpec.builder("t", 1).optimizer(Optimizer.adagrad(1)).build());
    table.push(new long[] {1, 2}, new float[] {3, 3});
    write("t.tsv", "1>0.5");

    succeeds("import --table t --optimizer adagrad:rate=1 @t.tsv");

    assertThat(rowsOf(table.scan().withState()))
        .isEqualTo(Map.of(1L, List.of(0.5f, 9f), 2L, List.of(-1f, 9f)));
  }

  @Test
  void aLineOfUnitsDoesNotHideThatATableIsDense() throws IOException {
    write("t.tsv", "Element>Weight/(n)>(kg)/0>0.5/1>0.25");
    succeeds("import --table t @t.tsv");
    assertThat(ps.tables()).containsExactly(DenseSpec.builder("t", 2).build());
  }

  @Test
  void optionsDescribeTheNewTable() throws IOException {
    write("t.tsv", "2 1/0 0.5/1 0.25");

    succeeds("import --table d --dense --skip-lines 1 @t.tsv");
    succeeds(
        "import --table t --optimizer adam:rate=0.5,beta1=0.8 --initializer constant:value=2"
            + " --seed 3 --mix-keys @t.tsv");

    assertThat(ps.tables())
        .containsExactly(
            DenseSpec.builder("d", 2).build(),
            SparseSpec.builder("t", 1)
                .optimizer(Optimizer.adam(0.5f).withBetas(0.8f, 0.999f))
                .initializer(Initializer.constant(2))
                .seed(3)
                .mixKeys(true)
                .build());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          2 | @t.tsv                             | give --table NAME
          2 | --table t --optimizer sgd @t.tsv   | needs the setting 'rate'
          1 | --table t @absent.tsv              | absent.tsv: no such file
          1 | --table t @t.dat                   | give --format
          1 | --table t --keys ids @t.tsv        | has no --weights, --keys
          1 | --table t --dim 5 @t.tsv           | --dim 5 does not fit
          1 | --table wide @t.tsv                | has 1 value, but table wide takes 4
          1 | --table wide --bfloat16 @t.tsv     | the options for a new table differ
          1 | --table long @t.tsv                | has 1 element, but table long has 4
          """)
  void aWrongImportSaysWhatToDo(int exitCode, String options, String cause) throws IOException {
    ps.sparseTable(SparseSpec.builder("wide", 4).build());
    ps.denseTable(DenseSpec.builder("long", 4).build());
    write("t.tsv", "0>0.5");
    write("t.dat", "0>0.5");

    assertThat(fails(exitCode, "import " + options)).contains(cause);
  }

  @Test
  void aNewTableThatDoesNotFitIsDroppedAgain() throws IOException {
    write("t.tsv", manyRows(20_000, ">1".repeat(32) + "/"));

    try (PsServer small = PsServer.builder().listen("127.0.0.1:0").memory(4 << 20).start();
        PsClient client = PsClient.connect(small.address())) {
      Result result = run("import --table t --optimizer adam:rate=1 @t.tsv", small.address());

      assertThat(result.exitCode()).isOne();
      assertThat(result.err()).contains("the new table was dropped again");
      assertThat(client.tables()).isEmpty();
    }
  }

  private static String manyRows(int count, String afterKey) {
    return IntStream.range(0, count).mapToObj(key -> key + afterKey).collect(Collectors.joining());
  }
}
