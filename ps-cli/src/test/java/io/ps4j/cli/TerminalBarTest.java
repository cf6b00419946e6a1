package io.ps4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class TerminalBarTest {
  @Test
  void aTerminalGetsABarThatIsErasedAtTheEnd() {
    assertThat(drawn(true, 0.1, 0.5)).contains("saving", "50%").matches("(?s).*\r +\r");
  }

  @Test
  void aFileGetsNothingAndNeitherDoesWorkThatNeverBegan() {
    assertThat(drawn(false, 0.5)).isEmpty();
    assertThat(drawn(true)).isEmpty();
  }

  private static String drawn(boolean terminal, double... shares) {
    var text = new StringWriter();
    try (var bar = new TerminalBar(new PrintWriter(text), terminal, "saving")) {
      Arrays.stream(shares).forEach(bar::show);
    }
    return text.toString();
  }
}
