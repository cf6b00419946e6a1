package io.ps4j.cli.exchange;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SafetensorsImportTest extends OnCluster {
  private static final String ONE_AND_TWO = "0000803f00000040";

  @ParameterizedTest
  @CsvSource({
    "F32, 0000c0bf, -1.5",
    "F64, 9a9999999999b93f, 0.1",
    "BF16, 49c0, -3.140625",
    "F16, ff7b, 65504",
    "F16, 5535, 0.333251953125",
    "F16, 0180, -0x1p-24",
    "F16, 0080, -0"
  })
  void floatsOfEveryWidthAreRead(String dtype, String bytes, String value) throws IOException {
    tensors("emb.weight " + dtype + " [1,1] " + bytes);
    succeeds("import --table t @t.safetensors");
    assertThat(rowsOf("t")).isEqualTo(Map.of(0L, List.of(Float.valueOf(value))));
  }

  @ParameterizedTest
  @CsvSource({
    "I8, fe, -2",
    "U8, fe, 254",
    "I16, feff, -2",
    "U16, feff, 65534",
    "I32, feffffff, -2",
    "U32, feffffff, 4294967294",
    "I64, 0100000001000000, 4294967297",
    "U64, feffffffffffffff, -2"
  })
  void keysOfEveryWidthAreRead(String dtype, String bytes, long key) throws IOException {
    tensors("keys " + dtype + " [1] " + bytes, "weights F32 [1,2] " + ONE_AND_TWO);
    succeeds("import --table t @t.safetensors");
    assertThat(rowsOf("t")).isEqualTo(Map.of(key, List.of(1f, 2f)));
  }

  @Test
  void tensorsAreChosenByOptionAndNeverGuessed() throws IOException {
    tensors("a F32 [2,1] " + ONE_AND_TWO, "b F16 [1] 003c", "ids U8 [2] 0709", "on BOOL [1] 01");

    assertThat(fails(1, "import --table t @")).contains("--weights NAME", "'a' (F32 [2, 1])");
    assertThat(fails(1, "import --table t --weights a @")).contains("--keys 'ids' or");
    assertThat(fails(1, "import --table t --weights c @")).contains("no tensor is named 'c'");
    assertThat(fails(1, "import --table t --weights ids @")).contains("weights must be F32");
    assertThat(fails(1, "import --table t --weights b --keys ids @")).contains("one integer for");
    succeeds("import --table keyed --weights a --keys ids @");
    succeeds("import --table numbered --weights a --row-numbers @");
    succeeds("import --table dense --weights a --dense @");

    float[] dense = new float[2];
    ps.denseTable("dense").pull(dense);
    assertThat(dense).containsExactly(1, 2);
    assertThat(rowsOf("keyed")).isEqualTo(Map.of(7L, List.of(1f), 9L, List.of(2f)));
    assertThat(rowsOf("numbered")).isEqualTo(Map.of(0L, List.of(1f), 1L, List.of(2f)));
  }

  @Test
  void severalFilesNeedKeys() throws IOException {
    tensors("w F32 [2] " + ONE_AND_TWO);
    Files.copy(directory.resolve("t.safetensors"), directory.resolve("u.safetensors"));
    assertThat(fails(1, "import --table t @")).contains("would collide");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          w F16 [2,1] 003c007c                   | tensor 'w', row 1: column 0 is Infinity
          w F64 [1,1] 000000000000e07f           | which is no finite float
          w F32 [1,1,1] 0000803f                 | needs [rows, dim] or [rows]
          w F32 [1000000000,1000] 0000803f       | needs 4000000000000 bytes
          w F32 [4611686018427387905,1] 0000803f | needs 18446744073709551620 bytes
          w F32 [-1,-1] 0000803f                 | the shape of tensor 'w' must be
          w F32 [0,4294967297]                   | a row has 1 to 65536 weights
          w F32 [9000000000000,0]                | a row has 1 to 65536 weights
          """)
  void aTensorThatCannotBeRowsIsRefused(String tensor, String cause) throws IOException {
    tensors(tensor);
    assertThat(fails(1, "import --table t @")).contains(cause);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'w':{'dtype':'F32','shape':[3],'data_offsets':[0,12]}} | is truncated
          {'w':{'dtype':'F32','shape':[1],'data_offsets':[4,8]}}  | leaves a gap
          {'w':{'dtype':'F32','shape':[1],'data_offsets':[0,4]}}  | 4 bytes after its last tensor
          {'w':{'dtype':'F32','shape':[1],'data_offsets':[8,4]}}  | two data_offsets in order
          {'w':{},'w':{}}                                         | not valid JSON
          []                                                      | not a JSON object
          """)
  void aHeaderThatLiesIsRefused(String header, String cause) throws IOException {
    file(header.length(), header, ONE_AND_TWO);
    assertThat(fails(1, "import --table t @")).contains("t.safetensors: ", cause);
  }

  @ParameterizedTest
  @ValueSource(longs = {-1, 3, Integer.MAX_VALUE, Long.MAX_VALUE})
  void aHeaderLongerThanItsFileIsRefused(long length) throws IOException {
    file(length, "{}", "");
    assertThat(fails(1, "import --table t @")).contains("cannot hold the header");
  }

  /** Each is a name, a dtype, a shape and bytes in hexadecimal. */
  private void tensors(String... tensors) throws IOException {
    List<String> entries = new ArrayList<>();
    StringBuilder data = new StringBuilder();
    for (String tensor : tensors) {
      String[] parts = (tensor + " ").split(" ", -1);
      int start = data.length() / 2;
      data.append(parts[3]);
      entries.add(
          "'%s':{'dtype':'%s','shape':%s,'data_offsets':[%d,%d]}"
              .formatted(parts[0], parts[1], parts[2], start, data.length() / 2));
    }
    String header = "{" + String.join(",", entries) + "}";
    file(header.length(), header, data.toString());
  }

  private void file(long headerLength, String header, String hex) throws IOException {
    ByteBuffer file = Disk.buffer(8 + header.length() + hex.length() / 2).putLong(headerLength);
    file.put(header.replace('\'', '"').getBytes(UTF_8)).put(HexFormat.of().parseHex(hex));
    Files.write(directory.resolve("t.safetensors"), file.array());
  }
}
