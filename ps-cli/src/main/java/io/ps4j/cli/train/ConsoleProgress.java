package io.ps4j.cli.train;

import io.ps4j.examples.train.Progress;
import java.io.PrintWriter;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/** Writes a line for each note and epoch, and on a terminal a bar for the epoch under way. */
final class ConsoleProgress implements Progress, AutoCloseable {
  private static final int BAR_COLUMNS = 78;
  private static final int REDRAW_MILLIS = 100;

  private final PrintWriter err;
  private final boolean terminal;
  private @Nullable ProgressBar bar;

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
    if (terminal) {
      bar =
          new ProgressBarBuilder()
              .setTaskName("epoch " + epoch)
              .setInitialMax(examples)
              .setStyle(ProgressBarStyle.ASCII)
              .setUpdateIntervalMillis(REDRAW_MILLIS)
              .setConsumer(new DelegatingProgressBarConsumer(this::draw, BAR_COLUMNS))
              .build();
    }
  }

  @Override
  public void advanced(int examples) {
    if (bar != null) {
      bar.stepBy(examples);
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
      draw(" ".repeat(BAR_COLUMNS));
    }
  }

  private void draw(String line) {
    err.print(line + "\r");
    err.flush();
  }
}
