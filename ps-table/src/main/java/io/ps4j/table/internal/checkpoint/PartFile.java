package io.ps4j.table.internal.checkpoint;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/** A file that is filled under a shard's lock, and written outside it. */
final class PartFile implements AutoCloseable {
  /*
   * Full buffers wait in a queue for the saving thread. Only if the disk falls so far behind that
   * the queue is at its bound does the filling thread write one itself, which slows pushes down to
   * the disk's pace and keeps memory bounded. A failure is kept for the saving thread to throw.
   */

  /** Syncing this much in the background lets the disk work while the rest is being gathered. */
  private static final long SYNC_BYTES = 32 << 20;

  private final Path path;
  private final FileChannel channel;
  private final Queue<ByteBuffer> full = new ConcurrentLinkedQueue<>();
  private final Queue<ByteBuffer> empty = new ConcurrentLinkedQueue<>();
  private final List<ByteBuffer> taken = new ArrayList<>();
  private final long maxBuffers;
  private ByteBuffer current = ByteBuffer.allocate(0);
  private long queuedBytes;
  private long unsyncedBytes;
  private CompletableFuture<Void> syncing = CompletableFuture.completedFuture(null);
  private volatile @Nullable CheckpointException failure;

  PartFile(Path path, long maxBufferedBytes) {
    this.path = path;
    this.maxBuffers = Math.max(2, maxBufferedBytes / Blocks.MAX_BLOCK_BYTES);
    try {
      channel = FileChannel.open(path, CREATE_NEW, WRITE);
    } catch (IOException refused) {
      throw CheckpointException.cannot("create", path, refused);
    }
  }

  /** The buffer to append this many bytes to. One thread at a time. */
  ByteBuffer room(int bytes) {
    if (current.remaining() < bytes) {
      queueCurrent();
      ByteBuffer next = empty.poll();
      if (next == null && taken.size() < maxBuffers) {
        next = BlockBuffers.take();
        taken.add(next);
      }
      for (; next == null; next = empty.poll()) {
        writeOne();
      }
      current = next.clear();
    }
    return current;
  }

  /** The place in the file of the next byte to be appended. */
  long position() {
    return queuedBytes + current.position();
  }

  /** Writes the full buffers, and throws what has gone wrong so far. */
  void drain() {
    while (!full.isEmpty()) {
      writeOne();
    }
    CheckpointException failed = failure;
    if (failed != null) {
      throw failed;
    }
  }

  /** Returns once everything is on the disk. Nothing may be appended meanwhile. */
  void finish() {
    queueCurrent();
    drain();
    synchronized (this) {
      syncing.join();
    }
    attempt("sync", () -> channel.force(true));
    attempt("close", channel::close);
    drain();
  }

  @Override
  public void close() {
    current = ByteBuffer.allocate(0);
    full.clear();
    empty.clear();
    taken.forEach(BlockBuffers::giveBack);
    taken.clear();
    try {
      channel.close();
    } catch (IOException unimportant) {
      // After finish it is closed already, and otherwise the save has failed anyway.
    }
  }

  private void queueCurrent() {
    if (current.position() > 0) {
      queuedBytes += current.position();
      full.add(current.flip());
      current = ByteBuffer.allocate(0);
    }
  }

  private synchronized void writeOne() {
    ByteBuffer buffer = full.poll();
    if (buffer != null) {
      unsyncedBytes += buffer.remaining();
      attempt(
          "write",
          () -> {
            while (buffer.hasRemaining()) {
              channel.write(buffer);
            }
          });
      empty.add(buffer);
      if (unsyncedBytes >= SYNC_BYTES && syncing.isDone()) {
        unsyncedBytes = 0;
        syncing =
            CompletableFuture.runAsync(
                () -> attempt("sync", () -> channel.force(false)), PartFile::inBackground);
      }
    }
  }

  private void attempt(String verb, Disk.Step step) {
    try {
      if (failure == null) {
        Disk.attempt(verb, path, step);
      }
    } catch (CheckpointException failed) {
      failure = failed;
    }
  }

  private static void inBackground(Runnable task) {
    Thread thread = new Thread(task, "ps4j-sync");
    thread.setDaemon(true);
    thread.start();
  }
}
