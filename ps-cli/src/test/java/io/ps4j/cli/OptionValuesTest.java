package io.ps4j.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.ps4j.client.SaveMode;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine.TypeConversionException;

class OptionValuesTest {
  @ParameterizedTest
  @CsvSource({
    "256MB, 268435456", "256m, 268435456", "256 MiB, 268435456", "256Mi, 268435456",
    "2GiB, 2147483648", "1.5g, 1610612736", ".5T, 549755813888", "4096k, 4194304",
    "1048576, 1048576", "1048576B, 1048576", "010m, 10485760"
  })
  void sizesArePowersOfTwo(String text, long bytes) {
    assertThat(new Sizes().convert(text)).isEqualTo(bytes);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "MB",
        "-1g",
        "1,5g",
        "1e9",
        "12x",
        "1ib",
        "50%",
        "64t",
        "99999999999999999999"
      })
  void otherSizesAreRefused(String text) {
    assertThatExceptionOfType(TypeConversionException.class)
        .isThrownBy(() -> new Sizes().convert(text))
        .withMessageContaining("'" + text + "'");
  }

  @ParameterizedTest
  @CsvSource({
    "500ms, PT0.5S",
    "30s, PT30S",
    "30, PT30S",
    "0.5, PT0.5S",
    "10m, PT10M",
    "10min, PT10M",
    "1h, PT1H",
    "1H30M, PT1H30M",
    "1.5h, PT1H30M",
    "2d, PT48H"
  })
  void durationsHaveUnits(String text, Duration duration) {
    assertThat(new Durations().convert(text)).isEqualTo(duration);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "s", "0", "0.1ms", "-1s", "1h30", "1 week", "x1s", "366d"})
  void otherDurationsAreRefused(String text) {
    assertThatExceptionOfType(TypeConversionException.class)
        .isThrownBy(() -> new Durations().convert(text))
        .withMessageContaining("'" + text + "'");
  }

  @ParameterizedTest
  @CsvSource({
    "0, FULL",
    "1, SERVING_DELTA",
    "2, SERVING_BASE",
    "3, FULL_THEN_AGE",
    "full, FULL",
    "delta, DELTA",
    "serving-base, SERVING_BASE",
    "SERVING_DELTA, SERVING_DELTA",
    "full-then-age, FULL_THEN_AGE"
  })
  void modesHaveNamesAndPaddlesNumbers(String text, SaveMode mode) {
    assertThat(new SaveCommand.Modes().convert(text)).isEqualTo(mode);
  }
}
