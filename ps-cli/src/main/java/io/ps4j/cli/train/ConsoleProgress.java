package io.ps4j.cli.train;

import io.ps4j.cli.TerminalBar;
import io.ps4j.examples.train.Progress;
import java.io.PrintWriter;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Writes a line for each note and epoch, and on a terminal a bar for the epoch under way. */
final class ConsoleProgress implements Progress, AutoCloseable {
  private final PrintWriter err;
  private final boolean terminal;
  private final AtomicLong examplesDone = new AtomicLong();
  private @Nullable TerminalBar bar;

  ConsoleProgress(PrintWriter err, boolean terminal) {
    this.err = err;
    this.terminal = terminal;
  }

  @Override
  public void note(String message) {
    err.println(message);
    err.flush();
  }

  @Override
  public void epochStarted(int epoch, long examples) {
    examplesDone.set(0);
    bar = new TerminalBar(err, terminal, "epoch " + epoch, examples);
    bar.stepTo(0);
  }

  @Override
  public void advanced(int examples) {
    if (bar != null) {
      bar.stepTo(examplesDone.addAndGet(examples));
    }
  }

  @Override
  public void epochEnded(int epoch, String results) {
    close();
    note("epoch " + epoch + ": " + results);
  }

  /** Erases the bar, so that the next line starts clean. */
  @Override
  public void close() {
    if (bar != null) {
      bar.close();
      bar = null;
    }
  }
}
