package io.ps4j.examples.reader;

import static io.ps4j.examples.reader.Samples.HEADER;
import static io.ps4j.examples.reader.Samples.eachLine;
import static io.ps4j.examples.reader.Samples.withLine;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.ps4j.examples.data.DataException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class BrokenFilesTest {
  private static final String BODY = Samples.rows(Samples.ROWS);
  private static final String TABLE = HEADER + BODY;
  private static final String LIBSVM = "+1 1:1 5:0.5\n-1 2:1\n".repeat(10);
  private static final String RATINGS = "1::10::4\n2::11::3\n".repeat(10);

  @TempDir Path directory;
  private Samples samples;

  @BeforeEach
  void setUp() {
    samples = new Samples(directory);
  }

  static Stream<Arguments> brokenTrainingFiles() {
    return Stream.of(
        arguments("", ": the file is empty", " \n\n"),
        arguments(", line 1", "no rows of data", "age,city,label\n"),
        arguments(", line 1", "no rows of data", "userId,movieId,rating\n"),
        arguments(", line 1", "the only row", HEADER),
        arguments(", line 1", "found no columns", "one\ntwo\nthree\n"),
        arguments(", line 9", "expected 4 cells", withLine(TABLE, 9, "30,Oslo,no")),
        arguments(", line 9", "found 5", withLine(TABLE, 9, "30,Oslo,1,50,no")),
        arguments(", line 1", "found 3", withLine(BODY, 1, "30,Oslo,no")),
        arguments(", line 2", "found 3", withLine(TABLE, 2, "30,Oslo,no")),
        arguments(", line 55", "quote", withLine(TABLE, 55, "30,Oslo,1.5,\"no")),
        arguments(", line 5", "quote", withLine(TABLE, 5, "30,\"Oslo,1.5,no")),
        arguments(", line 2", "'maybe' in column 4", withLine(TABLE, 2, "30,Oslo,1.5,maybe")),
        arguments(", line 9", "label is missing: 'NaN'", withLine(TABLE, 9, "30,Oslo,1.5,NaN")),
        arguments(", line 2", "needs two classes", TABLE.replace("yes", "no")),
        arguments(", line 1", "could be the label", eachLine(BODY, l -> l.length() % 2 + "," + l)),
        arguments(", line 1", "cannot tell which column", TABLE.replaceAll(",\\w+\n", "\n")),
        arguments(", line 1", "no column besides", "a,label\n" + "x,0\nx,1\n".repeat(5)),
        arguments(", line 4", "'3:nan' is not a finite", withLine(LIBSVM, 4, "-1 3:nan")),
        arguments(", line 4", "'3:1e99' is not a finite", withLine(LIBSVM, 4, "-1 3:1e99")),
        arguments(", line 4", "expected index:value", withLine(LIBSVM, 4, "-1 3:1 7")),
        arguments(", line 1", "expected index:value", withLine(LIBSVM, 1, "-1 x:1")),
        arguments(", line 4", "not a label", withLine(LIBSVM, 4, "3:1 4:1")),
        arguments(", line 4", "third label", withLine(LIBSVM, 4, "2 3:1")),
        arguments(", line 6", "the rating 'NaN'", withLine(RATINGS, 6, "1::10::NaN")),
        arguments(", line 6", "column 1 is empty", withLine(RATINGS, 6, "::10::3")),
        arguments(", line 6", "expected 3 cells", withLine(RATINGS, 6, "1::10")),
        arguments("", "is JSON", "{\"a\": 1, \"label\": 0}\n"));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("brokenTrainingFiles")
  void aBrokenTrainingFileGivesItsLineAndCause(String line, String cause, String content) {
    assertRefused(() -> samples.read(content), "train.txt" + line + ":", cause);
  }

  static Stream<Arguments> brokenTestFiles() {
    return Stream.of(
        arguments(", line 8", "'maybe' is neither", withLine(TABLE, 8, "30,Oslo,1.5,maybe")),
        arguments(", line 3", "'no' here and '-' on line 2", withLine(TABLE, 2, "-,,-,-")),
        arguments("", "no row has the label 'yes'", TABLE.replace("yes", "no")),
        arguments(", line 1", "lacks column 2 ('city')", TABLE.replace("city", "town")),
        arguments(", line 1", "has 3 columns", BODY.replaceAll("(?m)^\\d+,", "")),
        arguments(", line 1", "has 5 columns", eachLine(BODY, line -> line + ",7")),
        arguments(
            ", line 1", "column 1 holds text", BODY.replaceAll("(?m)^(\\d+),([^,]+)", "$2,$1")),
        arguments(", line 1", "looks like LIBSVM", LIBSVM));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("brokenTestFiles")
  void aTestFileThatDoesNotMatchGivesItsLineAndCause(String line, String cause, String content) {
    assertRefused(() -> samples.readTest(TABLE, content), "test.txt" + line + ":", cause);
  }

  @Test
  void truncatedGzipIsRefusedWhereverItEnds() throws IOException {
    byte[] whole = Samples.gzip(HEADER + Samples.rows(20_000));
    for (int length : new int[] {5, 200, whole.length / 2, whole.length - 3}) {
      assertRefused(
          () -> samples.read(Arrays.copyOf(whole, length), ReadOptions.DETECT),
          "train.txt, line ",
          "truncated");
    }
  }

  @Test
  void whatIsNotATextFileIsRefused() {
    byte[] noise = new byte[4096];
    new Random(1).nextBytes(noise);
    assertRefused(() -> samples.read(noise, ReadOptions.DETECT), "train.txt", "binary");
    assertRefused(() -> read(directory), directory.toString(), "is a directory");
    assertRefused(() -> read(directory.resolve("absent")), "absent", "no such file");
  }

  @Test
  void anUnknownLabelColumnListsTheKnownOnes() {
    assertRefused(() -> samples.read(TABLE, Samples.label("sold")), "'sold'", "age, city, price");
    assertRefused(() -> samples.read(TABLE, Samples.label("0")), "'0'", "from 1 to 4");
  }

  @Test
  void aDoubtfulHeaderNeedsTheUsersWord() {
    String table = withLine(BODY, 1, "age,Oslo,price,no");
    assertRefused(() -> samples.read(table), "line 1", "--header or --no-header");
    assertThat(samples.read(table, header(true)).size()).isEqualTo(Samples.ROWS - 1);
    assertThat(samples.read(table, header(false)).size()).isEqualTo(Samples.ROWS);
  }

  private static ReadOptions header(boolean header) {
    return new ReadOptions(null, null, null, header, null, null, null);
  }

  private void read(Path file) {
    DataFiles.read(file, null, ReadOptions.DETECT, samples.notes::add);
  }

  private static void assertRefused(ThrowingCallable reading, String... parts) {
    assertThatThrownBy(reading).isInstanceOf(DataException.class).hasMessageContainingAll(parts);
  }
}
