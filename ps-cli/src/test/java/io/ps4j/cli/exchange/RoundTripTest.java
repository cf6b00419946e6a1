package io.ps4j.cli.exchange;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.ps4j.client.RowPage;
import io.ps4j.client.SparseTable;
import io.ps4j.table.Admission;
import io.ps4j.table.Ctr;
import io.ps4j.table.CtrRule;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.WeightType;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RoundTripTest extends OnCluster {
  private static final ObjectMapper JSON = new ObjectMapper();

  @ParameterizedTest
  @CsvSource({"t.safetensors, 3", "t.safetensors, 4", "t.tsv, 1", "T.TSV.GZ, 4"})
  void everyKeyAndFloatComesBackWithItsBits(String file, int dim) {
    long[] keys =
        LongStream.concat(
                LongStream.of(0, -1, Long.MIN_VALUE, Long.MAX_VALUE), new Random(1).longs(2001))
            .toArray();
    float[] values = anyFloats(keys.length * dim);
    ps.sparseTable(SparseSpec.builder("t", dim).build()).set(keys, values);

    assertThat(succeeds("export @" + file)).startsWith("exported 2005 rows of t to ");
    succeeds("import --table copy @" + file);

    assertThat(rowsOf("copy")).hasSize(keys.length).isEqualTo(rowsOf("t"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"d.safetensors", "d.tsv.gz"})
  void aDenseTableComesBackDense(String file) {
    float[] values = anyFloats(70_001);
    ps.denseTable(DenseSpec.builder("d", values.length).build()).set(values);

    succeeds("export @" + file);
    assertThat(succeeds("import --table copy @" + file)).contains("imported 70001 elements");

    float[] copy = new float[values.length];
    ps.denseTable("copy").pull(copy);
    assertThat(copy).isEqualTo(values);
  }

  @Test
  void safetensorsMakeEqualTablesInAnEmptyCluster() {
    SparseSpec items =
        SparseSpec.builder("items", 2)
            .optimizer(Optimizer.adamW(0.003f))
            .initializer(Initializer.normal(0, 0.1f))
            .seed(-5)
            .weightType(WeightType.BFLOAT16)
            .admission(Admission.afterSightings(3))
            .expireAfter(Duration.ofDays(2))
            .mixKeys(true)
            .build();
    Ctr ctr = Ctr.of(CtrRule.adagrad(0.1f), CtrRule.adam(0.01f)).withDecay(0.5f);
    SparseSpec clicks = SparseSpec.builder("clicks", 2).ctr(ctr).build();
    DenseSpec net = DenseSpec.builder("net", 5).optimizer(Optimizer.sgd(0.1f)).build();
    SparseSpec empty = SparseSpec.builder("empty", 7).build();
    ps.sparseTable(items).set(new long[] {9}, new float[] {1, 2});
    ps.sparseTable(clicks).set(new long[] {9}, new float[] {20, 3, 0.5f, 0.25f});
    ps.denseTable(net);
    ps.sparseTable(empty);
    List<String> names = List.of("items", "clicks", "net", "empty");
    names.forEach(name -> succeeds("export --table %s @%1$s.safetensors".formatted(name)));
    dropTables();

    names.forEach(name -> succeeds("import @" + name + ".safetensors"));

    assertThat(ps.tables()).containsExactly(items, clicks, net, empty);
    assertThat(rowsOf("items")).isEqualTo(Map.of(9L, List.of(1f, 2f)));
    assertThat(rowsOf("clicks")).isEqualTo(Map.of(9L, List.of(20f, 3f, 0.5f, 0.25f)));
    assertThat(fails(1, "import --table all @")).contains("is not from the same table");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void tensorsAreAlignedAndWhereTheHeaderSays(int dim) throws IOException {
    ps.sparseTable(SparseSpec.builder("t", dim).initializer(Initializer.constant(1.5f)).build())
        .pull(new long[] {-2});

    JsonNode result = JSON.readTree(succeeds("export --json --format safetensors @new/out"));

    byte[] bytes = Files.readAllBytes(directory.resolve("new/out"));
    ByteBuffer file = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    int data = 8 + (int) file.getLong();
    JsonNode header = JSON.readTree(bytes, 8, data - 8);
    int keysAt = data + header.at("/keys/data_offsets/0").asInt();
    assertThat(header.at("/keys/dtype").asText()).isEqualTo("I64");
    assertThat(header.at("/weights/shape")).hasToString("[1," + dim + "]");
    assertThat(keysAt % 8).isZero();
    assertThat(file.getLong(keysAt)).isEqualTo(-2);
    assertThat(file.getFloat(data + header.at("/weights/data_offsets/0").asInt())).isEqualTo(1.5f);
    assertThat(result.get("bytes").asInt()).isEqualTo(bytes.length).isEqualTo(data + 8 + 4 * dim);
    assertThat(result.get("rows").asInt()).isOne();
  }

  @Test
  void tsvHasAHeaderUnsignedKeysAndShortFloats() {
    Ctr ctr = Ctr.of(CtrRule.naive(0.1f), CtrRule.naive(0.1f));
    ps.sparseTable(SparseSpec.builder("t", 2).ctr(ctr).build())
        .set(new long[] {-1}, new float[] {4, 1, 0.1f, -2e-5f});

    succeeds("export @t.tsv");
    succeeds("import --table copy --ctr-rule naive @t.tsv");

    assertThat(directory.resolve("t.tsv"))
        .hasContent("key\tshow\tclick\tw0\tw1\n18446744073709551615\t4.0\t1.0\t0.1\t-2.0E-5\n");
    assertThat(ps.sparseTable("copy").dim()).isEqualTo(2);
    assertThat(rowsOf("copy")).isEqualTo(rowsOf("t"));
  }

  @Test
  void rowsThatComeDuringTheScanStillMakeAWholeFile() throws IOException {
    SparseTable table = ps.sparseTable(SparseSpec.builder("t", 3).build());
    table.pull(LongStream.range(0, 64).toArray());
    Path path = directory.resolve("t.safetensors");

    try (var file = new PendingFile(path);
        var writer = new SafetensorsWriter(file, table.spec())) {
      for (RowPage page : table.scan()) {
        writer.write(page.keys(), page.values());
        table.pull(LongStream.range(0, 5000).toArray());
      }
      writer.finish();
      file.commit();
    }
    succeeds("import --table copy @t.safetensors");

    assertThat(rowsOf("copy")).hasSizeGreaterThan(4000).containsKeys(0L, 63L);
  }

  @ParameterizedTest
  @CsvSource({"old.tsv, TSV", "old.safetensors, SAFETENSORS"})
  void aFailedExportLeavesTheOlderFileAndNothingElse(String name, Format format)
      throws IOException {
    Path old = write(name, "older");
    SparseSpec dropped = SparseSpec.builder("dropped", 2).build();

    try (var feedback = new Feedback(new PrintWriter(Writer.nullWriter()))) {
      assertThatThrownBy(() -> new Exporter(ps, feedback).export(dropped, old, format))
          .hasMessageContaining("no table is named 'dropped'");
    }

    assertThat(files()).containsExactly(name);
    assertThat(old).hasContent("older");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1 | @x.tsv                       | choose a table with --table; the cluster has [a, b]
          1 | --table c @x.tsv             | no table is named 'c'
          1 | --table a --format tsv @     | it is a directory
          2 | --table a @x.bin             | ends in .safetensors, .tsv or .tsv.gz
          2 | --table a @x.csv             | ends in .safetensors, .tsv or .tsv.gz
          2 | --table a @x.safetensors.gz  | only TSV can be gzipped
          """)
  void aWrongExportSaysWhatToDo(int exitCode, String options, String cause) throws IOException {
    ps.sparseTable(SparseSpec.builder("a", 1).build());
    ps.sparseTable(SparseSpec.builder("b", 1).build());

    assertThat(fails(exitCode, "export " + options)).contains(cause);
    assertThat(files()).isEmpty();
  }

  private static float[] anyFloats(int count) {
    float[] values = new float[count];
    Random random = new Random(2);
    for (int i = 0; i < count; i++) {
      float value = Float.intBitsToFloat(random.nextInt());
      values[i] = Float.isFinite(value) ? value : 1;
    }
    float[] edges = {-0f, Float.MIN_VALUE, Float.MIN_NORMAL, -Float.MAX_VALUE, 7.038531e-26f};
    System.arraycopy(edges, 0, values, 0, edges.length);
    return values;
  }
}
