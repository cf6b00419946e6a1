package io.ps4j.cli.bench;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;

/** Undoes what a run has made, last first, when it is closed or the JVM is told to end. */
final class Cleanup implements AutoCloseable {
  interface Maker<T> {
    T make() throws IOException;
  }

  private final Deque<Runnable> undoings = new ArrayDeque<>();
  private final Thread hook = new Thread(this::undoAll, "ps4j-bench-cleanup");
  private boolean done;

  Cleanup() {
    Runtime.getRuntime().addShutdownHook(hook);
  }

  /** Whether the JVM is ending, as after Ctrl-C. It then takes no more hooks. */
  static boolean jvmIsEnding() {
    try {
      Runtime.getRuntime().removeShutdownHook(new Thread(() -> {}));
      return false;
    } catch (IllegalStateException ending) {
      return true;
    }
  }

  /** Holds the lock meanwhile, so that a signal cannot come between making and noting. */
  synchronized <T> T make(Maker<T> maker, Consumer<T> undo) throws IOException {
    if (done) {
      throw new IOException("the run was stopped");
    }
    T made = maker.make();
    undoings.push(() -> undo.accept(made));
    return made;
  }

  @Override
  public void close() {
    undoAll();
    if (!jvmIsEnding()) {
      Runtime.getRuntime().removeShutdownHook(hook);
    }
  }

  private synchronized void undoAll() {
    done = true;
    while (!undoings.isEmpty()) {
      undoings.pop().run();
    }
  }
}
