package io.ps4j.cli.bench;

import io.ps4j.client.PsClient;
import io.ps4j.client.PsException;
import java.io.IOException;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;

/** Makes tables under names that nobody else has, and drops them at the end. */
final class ScratchTables implements AutoCloseable {
  private final String prefix = "bench-" + UUID.randomUUID() + "-";
  private final Cleanup cleanup = new Cleanup();
  private final PsClient ps;
  private final boolean outliveRun;
  private final Consumer<String> log;
  private int count;

  /** Unless the servers {@code outliveRun}, the tables end with them and need no dropping. */
  ScratchTables(PsClient ps, boolean outliveRun, Consumer<String> log) {
    this.ps = ps;
    this.outliveRun = outliveRun;
    this.log = log;
  }

  <T> T create(Function<String, T> creator) throws IOException {
    // Noted first, since a creation that fails may still have reached some servers.
    String name = cleanup.make(() -> prefix + count++, this::drop);
    return cleanup.make(() -> creator.apply(name), table -> {});
  }

  @Override
  public void close() {
    cleanup.close();
  }

  private void drop(String name) {
    try {
      if (outliveRun) {
        ps.dropTable(name);
      }
    } catch (PsException failure) {
      log.accept("warning: could not drop the table " + name + ": " + failure.getMessage());
    }
  }
}
