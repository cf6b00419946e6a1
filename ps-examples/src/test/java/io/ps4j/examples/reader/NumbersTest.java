package io.ps4j.examples.reader;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.Locale;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NumbersTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1,234     | 1234    | 1.234
          1.234     | 1.234   | 1234
          0,234     | 0.234   | 0.234
          1,234.5   | 1234.5  | 1234.5
          1.234,5   | 1234.5  | 1234.5
          1 234,5   | 1234.5  | 1234.5
          -.5e1     | -5      | -5
          −7        | -7      | -7
          (7)       | -7      | -7
          12 €      | 12      | 12
          """)
  void theStylesDifferOnlyWhereThereAreTwoReadings(String text, double point, double comma) {
    assertThat(Numbers.DECIMAL_POINT.parse(text)).isEqualTo(point);
    assertThat(Numbers.DECIMAL_COMMA.parse(text)).isEqualTo(comma);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "-", "inf", "12d", "1e500000", "2024-01-02", "1.2.3", "1234567890123456789"})
  void otherTextIsNoNumber(String text) {
    assertThat(Numbers.DECIMAL_POINT.parse(text)).isNaN();
  }

  @Test
  void theFastPathAgreesWithTheJdk() {
    Random random = new Random(1);
    for (int i = 0; i < 5000; i++) {
      String format = "%." + random.nextInt(18) + "f";
      String text = String.format(Locale.ROOT, format, 1000 * random.nextGaussian());
      assertThat(Numbers.DECIMAL_POINT.parse(text)).isEqualTo(Double.parseDouble(text));
    }
  }

  @Test
  void distinctValuesAreCountedExactlyWhenFewAndCloselyWhenMany() {
    DistinctCounter counter = new DistinctCounter();
    for (int i = 0; i < 3000; i++) {
      counter.add(Cells.identity(i % 1000));
    }
    assertThat(counter.count()).isEqualTo(1000);
    for (int i = 0; i < 200_000; i++) {
      counter.add(Cells.identity(i % 100_000));
    }
    assertThat(counter.count()).isCloseTo(100_000, withinPercentage(10));
  }
}
