package io.ps4j.examples.reader;

import static io.ps4j.examples.reader.Samples.contents;
import static io.ps4j.examples.reader.Samples.eachLine;
import static io.ps4j.examples.reader.Samples.labels;
import static org.assertj.core.api.Assertions.assertThat;

import io.ps4j.examples.data.Dataset;
import io.ps4j.examples.data.Example;
import io.ps4j.examples.data.Task;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OtherFormatsTest {
  private static final String LIBSVM = "+1 1:1 5:0.5\n-1 2:1 18446744073709551615:1\n-1\n";
  private static final String RATINGS = "1::0091::4.5::99\n2::0091::3::98\n1::77::0::97\n";

  private Samples samples;

  @BeforeEach
  void setUp(@TempDir Path directory) {
    samples = new Samples(directory);
  }

  @Test
  void libsvmKeepsItsValuesAndGainsABias() {
    List<Example> examples = list(samples.read(LIBSVM));
    assertThat(examples).extracting(Example::label).containsExactly(1f, 0f, 0f);
    assertThat(examples).extracting(Example::size).containsExactly(3, 3, 1);
    assertThat(examples.get(0).value(1)).isEqualTo(0.5f);
  }

  @Test
  void libsvmVariationsGiveTheSameExamples() {
    List<String> expected = contents(samples.read(LIBSVM).training());
    for (String variation :
        List.of(
            "\ufeff" + LIBSVM.replace("\n", " \r\n\r\n"),
            "Clicks in May\n# generated\n" + LIBSVM.replace("\n", " # note\n"),
            LIBSVM.replace(" ", "\t "),
            LIBSVM.replace("-1", "0").replace("+1", "1.0 qid:3 4:0"),
            LIBSVM.replace("0.5", "5E-1"),
            LIBSVM.replace("0.5", "0,5"))) {
      assertThat(contents(samples.read(variation).training())).as(variation).isEqualTo(expected);
    }
  }

  @Test
  void unscaledLibsvmValuesAreBroughtNearOne() {
    StringBuilder text = new StringBuilder("1 9:5000000\n");
    for (int i = 0; i < 100; i++) {
      text.append("%d 1:%d 2:%d\n".formatted(i % 2, 1_000_000 * i + 1, 1950 + i));
    }
    for (Example example : list(samples.read(text.toString()))) {
      for (int i = 0; i < example.size(); i++) {
        assertThat(example.value(i)).isBetween(-8f, 8f);
      }
    }
  }

  @Test
  void weightsOfWordsKeepTheirValuesEvenForACommonWord() {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < 100; i++) {
      text.append("%d 1:0.0%d %d:0.5 %d:0.25\n".formatted(i % 2, 1 + i % 9, 100 + i, 200 + i));
    }
    Example example = list(samples.read(text.toString())).get(0);
    assertThat(List.of(example.value(0), example.value(1), example.value(2)))
        .containsExactly(0.01f, 0.5f, 0.25f);
  }

  @Test
  void ratingsAreKnownByTheirNamesUnlessAnotherColumnIsTheLabel() {
    String rows = "1,5,4.5,0,a\n2,5,3,1,b\n1,6,2,1,c\n";
    assertThat(samples.read("user,item,rating,seen,note\n" + rows).task()).isEqualTo(Task.RATING);
    assertThat(samples.read("user,item,rating,click,note\n" + rows).task())
        .isEqualTo(Task.CLASSIFICATION);
    assertThat(samples.read("user,item,rating,seen,note\n" + rows, Samples.label("seen")).task())
        .isEqualTo(Task.CLASSIFICATION);
  }

  @Test
  void libffmKeepsItsFieldsApart() {
    Example example = list(samples.read("1 3:7:1 5:7:0.25\n0 3:8:1\n")).get(0);
    assertThat(List.of(example.field(0), example.field(1))).containsExactly(3, 5);
    assertThat(example.key(0)).isNotEqualTo(example.key(1));
    assertThat(example.value(1)).isEqualTo(0.25f);
  }

  @Test
  void ratingsAreKnownByTheirSeparator() {
    Dataset data = samples.read(RATINGS);
    assertThat(data.task()).isEqualTo(Task.RATING);
    assertThat(labels(data.training())).containsExactly(4.5f, 3f, 0f);
    List<Example> examples = list(data);
    assertThat(examples.get(0).key(0)).isEqualTo(examples.get(2).key(0));
    assertThat(examples.get(0).key(1)).isEqualTo(examples.get(1).key(1));
  }

  @Test
  void aUserAndAnItemWithOneIdAreTwoFeatures() {
    Example example = list(samples.read("7::7::1\n8::9::2\n")).get(0);
    assertThat(example.key(0)).isNotEqualTo(example.key(1));
  }

  @Test
  void ratingsVariationsGiveTheSameExamples() {
    List<String> expected = contents(samples.read(RATINGS).training());
    ReadOptions options = new ReadOptions(Task.RATING, null, null, null, null, null, null);
    String named = "userId,movieId,rating,time\n" + RATINGS.replace("::", ",");
    for (String variation :
        List.of(
            named,
            eachLine(named, line -> line.replaceAll("(.*),(.*),(.*),(.*)", "$4,$3,$2,$1")),
            "Ratings\n" + RATINGS.replace("0091", "91"),
            RATINGS.replace("::", "\t"),
            RATINGS.replace("::", " "),
            RATINGS.replace("::", ";").replace('.', ','))) {
      assertThat(contents(samples.read(variation, options).training()))
          .as(variation)
          .isEqualTo(expected);
    }
  }

  private static List<Example> list(Dataset data) {
    List<Example> examples = new ArrayList<>();
    data.training().forEach(examples::add);
    return examples;
  }
}
