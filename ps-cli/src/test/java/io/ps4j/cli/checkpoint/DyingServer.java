package io.ps4j.cli.checkpoint;

import io.ps4j.cli.Main;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/**
 * {@code ps4j} with a fuse: the file named by the first argument. While that holds a number, the
 * JVM takes so many steps on disk, prints the next, and halts before it as if it had been killed.
 */
final class DyingServer {
  static final int HALTED = 99;

  /** The checkpoint code announces every step here. */
  private static final Logger DISK = Logger.getLogger("io.ps4j.table.internal.checkpoint.Disk");

  private DyingServer() {}

  public static void main(String[] arguments) {
    Path fuse = Path.of(arguments[0]);
    DISK.setLevel(Level.ALL);
    DISK.setFilter(step -> burn(fuse, step));
    Main.main(Arrays.copyOfRange(arguments, 1, arguments.length));
  }

  private static synchronized boolean burn(Path fuse, LogRecord step) {
    try {
      if (Files.exists(fuse)) {
        int left = Integer.parseInt(Files.readString(fuse));
        if (left == 0) {
          System.out.println(step.getMessage());
          Runtime.getRuntime().halt(HALTED);
        }
        Files.writeString(fuse, Integer.toString(left - 1));
      }
      return false;
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
