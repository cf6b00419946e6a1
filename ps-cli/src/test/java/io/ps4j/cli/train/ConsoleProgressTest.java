package io.ps4j.cli.train;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;

class ConsoleProgressTest {
  @Test
  void aTerminalGetsABarThatIsErasedBeforeTheEpochsLine() {
    assertThat(oneEpoch(true)).contains("100/100").containsPattern("\r +\repoch 1: done");
  }

  @Test
  void aLogGetsOnlyLines() {
    assertThat(oneEpoch(false)).isEqualTo("epoch 1: done" + System.lineSeparator());
  }

  private static String oneEpoch(boolean terminal) {
    StringWriter text = new StringWriter();
    try (ConsoleProgress progress = new ConsoleProgress(new PrintWriter(text), terminal)) {
      progress.epochStarted(1, 100);
      progress.advanced(100);
      progress.epochEnded(1, "done");
    }
    return text.toString();
  }
}
