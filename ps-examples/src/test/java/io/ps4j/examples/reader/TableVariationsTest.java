package io.ps4j.examples.reader;

import static io.ps4j.examples.reader.Samples.HEADER;
import static io.ps4j.examples.reader.Samples.ROWS;
import static io.ps4j.examples.reader.Samples.contents;
import static io.ps4j.examples.reader.Samples.eachLine;
import static io.ps4j.examples.reader.Samples.labels;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import io.ps4j.examples.data.Dataset;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class TableVariationsTest {
  private static final String BODY = Samples.rows(ROWS);
  private static final String TABLE = HEADER + BODY;

  private Samples samples;
  private List<String> expected;

  @BeforeEach
  void readThePlainTable(@TempDir Path directory) {
    samples = new Samples(directory);
    expected = contents(samples.read(TABLE).training());
    assertThat(expected).hasSize(ROWS);
  }

  private static String numbered(String rows, int step) {
    int[] number = {0};
    return eachLine(rows, line -> (number[0] += step) + "," + line);
  }

  @Test
  void rowNumbersAreIgnoredWithANoteUnlessThereIsNothingElse() {
    samples.read("x,label\n" + numbered("0\n".repeat(20) + "1\n".repeat(20), 1));
    assertThat(samples.notes).noneMatch(note -> note.contains("ignoring"));
    samples.read("id," + HEADER + numbered(BODY, 1));
    assertThat(samples.notes).anyMatch(note -> note.contains("('id'), which counts the rows"));
  }

  static Stream<Named<String>> variations() {
    return Stream.of(
        named("byte-order mark", "\ufeff" + TABLE),
        named("CRLF", TABLE.replace("\n", "\r\n")),
        named("CR", TABLE.replace("\n", "\r")),
        named("no last line end", TABLE.strip()),
        named("semicolons", TABLE.replace(',', ';')),
        named("decimal commas", TABLE.replace(',', ';').replace('.', ',')),
        named("tabs", TABLE.replace(',', '\t')),
        named("pipes", TABLE.replace(',', '|')),
        named("blanks", TABLE.replace("São Paulo", "\"São Paulo\"").replace(",", "  ")),
        named("quotes", eachLine(TABLE, line -> '"' + line.replace(",", "\",\"") + '"')),
        named("padded quotes", eachLine(TABLE, line -> '"' + line.replace(",", "\", \"") + '"')),
        named("quotes and tabs", eachLine(TABLE, line -> '"' + line.replace(",", "\"\t\"") + '"')),
        named("padding", TABLE.replace(",", " , ")),
        named("blank lines", "\n" + TABLE.replace("yes\n", "yes\n\n  \n,,,\n")),
        named("title", "Sales, by city\n\n" + TABLE),
        named("padded title", "Sales,,,\n,,,\n" + TABLE),
        named("comments", "# exported today\n" + TABLE + "# end\n"),
        named("Excel's separator line", "sep=;\n" + TABLE.replace(',', ';')),
        named("closing separator", eachLine(TABLE, line -> line + ",")),
        named("closing separator below the header", HEADER + eachLine(BODY, line -> line + ",")),
        named(
            "a closing remark", HEADER.strip() + ",note\n" + eachLine(BODY, line -> line + ",ok")),
        named("R's row names", HEADER + numbered(BODY, 7)),
        named(
            "R's row names and blanks",
            eachLine(HEADER + numbered(BODY, 1), line -> '"' + line.replace(",", "\" \"") + '"')),
        named("row numbers", "id," + HEADER + numbered(BODY, 1)),
        named("repeated header", TABLE + HEADER),
        named("capitals", TABLE.toUpperCase(Locale.ROOT)),
        named("decomposed accents", Normalizer.normalize(TABLE, Normalizer.Form.NFD)),
        named("whole numbers with a point", TABLE.replaceAll("(?m)^(\\d+)", "$1.0")),
        named("currency", TABLE.replaceAll("(\\d+\\.\\d+)", "\\$$1")),
        named("labels with a full stop", HEADER + BODY.replace("\n", ".\n")),
        named("labels 0 and 1", TABLE.replace("yes", "1").replace("no", "0")),
        named("labels -1 and +1", TABLE.replace("yes", "+1").replace("no", "-1")),
        named("reordered columns", eachLine(TABLE, line -> line.replaceAll("(.*),(.*)", "$2,$1"))));
  }

  @ParameterizedTest
  @MethodSource("variations")
  void aVariationGivesTheSameExamplesAsTrainingOrTestFile(String variation) {
    assertThat(contents(samples.read(variation).training())).isEqualTo(expected);
    assertThat(samples.readTest(TABLE, variation)).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-16", "x-UTF-16LE-BOM", "UTF-16LE", "UTF-16BE", "windows-1252"})
  void theEncodingChangesNothing(String charset) {
    Dataset data = samples.read(TABLE.getBytes(Charset.forName(charset)), ReadOptions.DETECT);
    assertThat(contents(data.training())).isEqualTo(expected);
  }

  @Test
  void gzipIsKnownByItsContent() throws IOException {
    Dataset data = samples.read(Samples.gzip(TABLE), ReadOptions.DETECT);
    assertThat(contents(data.training())).isEqualTo(expected);
  }

  @Test
  void aTestFileMayLackTheHeaderOrHaveMoreColumns() {
    assertThat(samples.readTest(TABLE, "|1x3 A title\n" + BODY)).isEqualTo(expected);
    assertThat(samples.readTest(TABLE, "shop," + HEADER + eachLine(BODY, line -> "north," + line)))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"bought", "BOUGHT", "4", "last"})
  void theLabelCanBeNamed(String label) {
    assertThat(contents(samples.read(TABLE, Samples.label(label)).training())).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"2,1,1", "1,2,0", "false,true,0", "spam,ham,1"})
  void thePositiveClassIsTheLargerTheYesOrTheRarer(String rare, String common, float first) {
    String table = HEADER + BODY.replace("yes", rare).replace("no", common);
    assertThat(labels(samples.read(table).training())).startsWith(first, 1 - first);
  }

  @Test
  void theUserCanNameThePositiveClass() {
    ReadOptions options = new ReadOptions(null, null, null, null, null, null, "No");
    assertThat(samples.read(TABLE, options).positives()).isEqualTo(40);
  }

  @Test
  void aHeaderIsToldFromDataWithoutAnyNumbers() {
    String body = "red,round,yes\nblue,flat,no\nred,flat,no\ngreen,long,yes\n";
    assertThat(samples.read(body, Samples.label("last")).size()).isEqualTo(4);
    assertThat(samples.read("colour,shape,ripe\n" + body).size()).isEqualTo(4);
  }

  @Test
  void aHeaderMayBeNumbers() {
    assertThat(samples.read("0,1,2,3\n" + BODY.replace("yes", "1").replace("no", "0")).size())
        .isEqualTo(ROWS);
  }

  @Test
  void criteoRowsKeepTheirEmptyCells() {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < 30; i++) {
      String count = i % 4 == 0 ? "" : Integer.toString(i * i - 1);
      String last = i % 5 == 0 ? "" : "%08x".formatted(0x1e500000 + i % 7);
      text.append("%d\t%s\t\t%08x\t%s\n".formatted(i % 2, count, 0x68fd1e64 * (i % 3), last));
    }
    Dataset data = samples.read(text.toString());
    assertThat(data.size()).isEqualTo(30);
    assertThat(labels(data.training())).startsWith(0f, 1f, 0f);
  }

  @Test
  void nanInAColumnOfNumbersIsMissingAndReported() {
    Dataset withNan = samples.read(Samples.withLine(TABLE, 7, "30,Oslo,NaN,no"));
    assertThat(samples.notes).anyMatch(note -> note.contains("train.txt, line 7: 'NaN'"));
    Dataset withGap = samples.read(Samples.withLine(TABLE, 7, "30,Oslo,,no"));
    assertThat(contents(withNan.training())).isEqualTo(contents(withGap.training()));
  }

  @Test
  void numbersWithTwoReadingsAreReported() {
    samples.read("1\t1.250\n0\t980\n1\t2.400\n");
    assertThat(samples.notes).anyMatch(note -> note.contains("line 1: '1.250' has two readings"));
  }

  @Test
  void datesThatTheTestFileSpellsAnotherWayAreReported() {
    String table =
        "day," + HEADER + eachLine(BODY, line -> "2024-03-1" + line.length() % 3 + "," + line);
    samples.readTest(table, table);
    assertThat(samples.notes).noneMatch(note -> note.contains("share no value"));
    samples.readTest(table, table.replaceAll("2024-03-(\\d+)", "$1/03/2024"));
    assertThat(samples.notes)
        .filteredOn(note -> note.contains("share no value"))
        .singleElement()
        .asString()
        .contains("test.txt", "column 1 ('day')");
  }

  @Test
  void aColumnOfUniqueTextIsIgnored() {
    int[] row = {0};
    String table = "id," + HEADER + eachLine(BODY, line -> "row" + row[0]++ + "," + line);
    assertThat(contents(samples.read(table).training())).isEqualTo(expected);
  }
}
