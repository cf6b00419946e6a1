package io.ps4j.cli.exchange;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.UUID;

/** A file that takes its name only once it is whole. Closing it before then leaves nothing. */
final class PendingFile implements Closeable {
  private final Path target;
  private final Path directory;
  private final Path temporary;
  private final FileChannel channel;

  PendingFile(Path path) throws IOException {
    if (Files.exists(path) && !Files.isRegularFile(path)) {
      throw new IOException("it is a directory, a pipe or a device; name a file");
    }
    target = Files.exists(path) ? path.toRealPath() : path.toAbsolutePath();
    directory = target.resolveSibling("");
    if (!Files.exists(directory)) {
      Files.createDirectories(directory);
    }
    temporary = unusedName(directory);
    temporary.toFile().deleteOnExit(); // for Ctrl-C
    channel = FileChannel.open(temporary, CREATE_NEW, WRITE);
  }

  /** Opens a file that vanishes when it is closed. */
  static FileChannel scratchIn(Path directory) throws IOException {
    return FileChannel.open(unusedName(directory), CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE);
  }

  FileChannel channel() {
    return channel;
  }

  Path directory() {
    return directory;
  }

  /** Syncs the file, puts it in place of any older one, and returns its size. */
  long commit() throws IOException {
    long bytes = channel.size();
    channel.force(true);
    channel.close();
    Files.move(temporary, target, StandardCopyOption.ATOMIC_MOVE);
    return bytes;
  }

  @Override
  public void close() throws IOException {
    try (channel) {
      Files.deleteIfExists(temporary);
    }
  }

  private static Path unusedName(Path directory) {
    return directory.resolve(".ps4j-" + UUID.randomUUID() + ".tmp");
  }
}
