package io.ps4j.examples.train;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A list of blocks of bytes. The first stay in memory, and the rest go to a temporary file. */
final class Spool implements AutoCloseable {
  private final List<byte[]> inMemory = new ArrayList<>();
  private long freeBytes;
  private @Nullable FileChannel file;
  private long[] offsets = new long[16];
  private int inFile;

  Spool(long memoryBytes) {
    freeBytes = memoryBytes;
  }

  int size() {
    return inMemory.size() + inFile;
  }

  /** Takes ownership of the block. */
  void add(byte[] block) {
    if (inFile == 0 && block.length <= freeBytes) {
      freeBytes -= block.length;
      inMemory.add(block);
      return;
    }
    try {
      for (ByteBuffer rest = ByteBuffer.wrap(block); rest.hasRemaining(); ) {
        file().write(rest, offsets[inFile] + rest.position());
      }
    } catch (IOException e) {
      throw failure(e);
    }
    if (++inFile == offsets.length) {
      offsets = Arrays.copyOf(offsets, 2 * inFile);
    }
    offsets[inFile] = offsets[inFile - 1] + block.length;
  }

  ByteBuffer get(int index) {
    if (index < inMemory.size()) {
      return ByteBuffer.wrap(inMemory.get(index));
    }
    int at = index - inMemory.size();
    ByteBuffer block = ByteBuffer.allocate((int) (offsets[at + 1] - offsets[at]));
    try {
      while (block.hasRemaining()) {
        if (file().read(block, offsets[at] + block.position()) < 0) {
          throw new EOFException("the file has shrunk");
        }
      }
    } catch (IOException e) {
      throw failure(e);
    }
    return block.flip();
  }

  @Override
  public void close() {
    try {
      if (file != null) {
        file.close();
      }
    } catch (IOException e) {
      throw failure(e);
    }
  }

  private FileChannel file() throws IOException {
    if (file == null) {
      // On Unix this unlinks the file at once, so not even a killed process leaves it behind.
      file =
          FileChannel.open(Files.createTempFile("ps4j-", ".spool"), READ, WRITE, DELETE_ON_CLOSE);
    }
    return file;
  }

  private static UncheckedIOException failure(IOException cause) {
    return new UncheckedIOException(
        "cannot keep a temporary file in %s (%s); name another directory with -Djava.io.tmpdir"
            .formatted(System.getProperty("java.io.tmpdir"), cause),
        cause);
  }
}
