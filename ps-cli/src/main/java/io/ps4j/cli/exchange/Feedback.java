package io.ps4j.cli.exchange;

import io.ps4j.cli.TerminalBar;
import java.io.PrintWriter;
import org.jspecify.annotations.Nullable;

/** On a terminal, a bar for the pass over the rows that is under way. */
final class Feedback implements AutoCloseable {
  private final PrintWriter err;
  private final boolean terminal = TerminalBar.standardErrorIsTerminal();
  private @Nullable TerminalBar bar;
  private long expected;
  private long done;

  Feedback(PrintWriter err) {
    this.err = err;
  }

  /** More rows than expected may come, as when the table grows. */
  void start(String task, long expectedRows) {
    close();
    bar = new TerminalBar(err, terminal, task);
    expected = Math.max(1, expectedRows);
    done = 0;
    advance(0);
  }

  void advance(int rows) {
    done += rows;
    if (bar != null) {
      bar.show(Math.min(1, (double) done / expected));
    }
  }

  @Override
  public void close() {
    if (bar != null) {
      bar.close();
    }
  }
}
