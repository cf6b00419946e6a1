package io.ps4j.server.internal;

import io.ps4j.proto.internal.SharedMemory;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.time.Duration;
import java.time.Instant;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The private directory through which clients on this host share memory with one server. */
final class SharedMemoryHome implements AutoCloseable {
  /*
   * A server holds a lock on a file in its directory, which the system drops however the server
   * ends. That is how a later server knows which directories are left over.
   */

  private static final Logger LOG = LoggerFactory.getLogger(SharedMemoryHome.class);
  private static final String LOCK = "lock";

  /** A younger directory may belong to a server that is about to take its lock. */
  private static final Duration YOUNG = Duration.ofMinutes(1);

  private static boolean swept;

  final Path directory;
  private final FileChannel lock;

  /** Takes the lock, which some file systems refuse. */
  interface Locker {
    void lock(FileChannel file) throws IOException;
  }

  static SharedMemoryHome open(long token) throws IOException {
    sweepOnce();
    return new SharedMemoryHome(SharedMemory.directory(token), FileChannel::lock);
  }

  SharedMemoryHome(Path path, Locker locker) throws IOException {
    directory =
        Files.createDirectory(path, PosixFilePermissions.asFileAttribute(SharedMemory.OWNER_ONLY));
    try {
      lock =
          FileChannel.open(
              directory.resolve(LOCK), StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
    } catch (IOException failure) {
      remove(directory);
      throw failure;
    }
    try {
      locker.lock(lock);
    } catch (IOException | RuntimeException failure) {
      close();
      throw failure;
    }
  }

  /** Maps a client's file and removes its name, so that the memory goes with the two processes. */
  ByteBuffer map(long memoryId) throws IOException {
    Path path = SharedMemory.file(directory, memoryId);
    try (FileChannel file =
        FileChannel.open(
            path, StandardOpenOption.READ, StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS)) {
      Files.delete(path);
      return file.map(FileChannel.MapMode.READ_WRITE, 0, Math.min(file.size(), SharedMemory.BYTES));
    }
  }

  /** At once, since a server may not collect an old buffer for weeks. Nothing may use it after. */
  static void unmap(ByteBuffer mapping) {
    if (!mapping.isDirect()) {
      return;
    }
    try {
      Class<?> unsafe = Class.forName("sun.misc.Unsafe");
      Field instance = unsafe.getDeclaredField("theUnsafe");
      instance.setAccessible(true);
      unsafe.getMethod("invokeCleaner", ByteBuffer.class).invoke(instance.get(null), mapping);
    } catch (ReflectiveOperationException | RuntimeException unavailable) {
      LOG.debug("shared memory is left to the collector: {}", unavailable.toString());
    }
  }

  @Override
  public void close() {
    try (lock) {
      remove(directory);
    } catch (IOException failure) {
      LOG.warn("could not remove {}: {}", directory, failure.toString());
    }
  }

  /** Before this JVM holds a lock, which closing a second channel to the same file would drop. */
  private static synchronized void sweepOnce() {
    if (!swept) {
      swept = true;
      sweep(SharedMemory.root(), Instant.now().minus(YOUNG));
    }
  }

  /** Removes the directories from before this time whose servers are gone. */
  static void sweep(Path root, Instant before) {
    try (var places = Files.newDirectoryStream(root, SharedMemory.DIRECTORY_PREFIX + "*")) {
      UserPrincipal self =
          root.getFileSystem()
              .getUserPrincipalLookupService()
              .lookupPrincipalByName(System.getProperty("user.name"));
      places.forEach(place -> removeIfLeft(place, self, before));
    } catch (IOException | RuntimeException unreadable) {
      LOG.debug("cannot look for leftovers in {}: {}", root, unreadable.toString());
    }
  }

  private static void removeIfLeft(Path place, UserPrincipal self, Instant before) {
    try {
      var found = Files.readAttributes(place, PosixFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
      if (found.isDirectory()
          && found.owner().equals(self)
          && found.lastModifiedTime().toInstant().isBefore(before)) {
        // A server that was killed while it started or stopped has left no lock file.
        try (FileChannel file =
            FileChannel.open(
                place.resolve(LOCK), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
          if (file.tryLock() != null) {
            remove(place);
          }
        }
      }
    } catch (IOException | OverlappingFileLockException notOursToRemove) {
      LOG.debug("leaving {}: {}", place, notOursToRemove.toString());
    }
  }

  private static void remove(Path place) throws IOException {
    try (var files = Files.newDirectoryStream(place)) {
      for (Path file : files) {
        Files.deleteIfExists(file);
      }
    }
    Files.delete(place);
  }
}
