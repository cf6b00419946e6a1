package io.ps4j.cli;

import java.io.IOException;
import java.io.PrintWriter;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/** A bar for the share of some work that is done. It is drawn only on a terminal. */
public final class TerminalBar implements AutoCloseable {
  private static final int COLUMNS = 78;
  private static final int REDRAW_MILLIS = 100;
  private static final int PERCENT = 100;

  private final PrintWriter err;
  private final boolean terminal;
  private final String task;
  private final long steps;
  private @Nullable ProgressBar bar;

  /** Draws nothing before the first {@link #show}. */
  public TerminalBar(PrintWriter err, boolean terminal, String task) {
    this(err, terminal, task, PERCENT);
  }

  /** The same for work that is counted in so many steps. */
  public TerminalBar(PrintWriter err, boolean terminal, String task, long steps) {
    this.steps = steps;
    this.err = err;
    this.terminal = terminal;
    this.task = task;
  }

  /** {@code System.console()} speaks only of standard input and output, so ask a shell. */
  public static boolean standardErrorIsTerminal() {
    try {
      Process shell = new ProcessBuilder("sh", "-c", "test -t 2").inheritIO().start();
      return shell.onExit().join().exitValue() == 0;
    } catch (IOException noShell) {
      return false;
    }
  }

  /** Moves the bar to a share from 0 to 1. */
  public void show(double share) {
    stepTo((long) (share * steps));
  }

  /** Moves the bar to a number of steps. */
  public void stepTo(long done) {
    if (terminal && bar == null) {
      bar =
          new ProgressBarBuilder()
              .setTaskName(task)
              .setInitialMax(steps)
              .setStyle(ProgressBarStyle.ASCII)
              .setUpdateIntervalMillis(REDRAW_MILLIS)
              .setConsumer(new DelegatingProgressBarConsumer(this::draw, COLUMNS))
              .build();
    }
    if (bar != null) {
      bar.stepTo(done);
    }
  }

  /** Erases the bar, so that the next line starts clean. */
  @Override
  public void close() {
    if (bar != null) {
      bar.close();
      bar = null;
      draw(" ".repeat(COLUMNS));
    }
  }

  private void draw(String line) {
    err.print(line + "\r");
    err.flush();
  }
}
