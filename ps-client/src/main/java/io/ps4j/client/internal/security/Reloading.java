package io.ps4j.client.internal.security;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What some small files hold now. Whoever asks reads them, at most once a second, so it needs no
 * thread and an idle process does nothing. It compares contents, since a mounted secret changes by
 * a link. Thread-safe.
 */
final class Reloading<T> {
  private static final Logger LOG = LoggerFactory.getLogger(Reloading.class);
  private static final long PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final int MAX_BYTES = 4 << 20;

  private final String name;
  private final List<Path> files;
  private final Function<Map<Path, String>, T> parser;
  private final Lock lock = new ReentrantLock();
  private volatile T value;
  private volatile long readNanos = System.nanoTime();
  private Map<Path, String> inForce;
  private String lastProblem = "";

  /** Throws, as the parser does, an {@link IllegalArgumentException} for files of no use. */
  Reloading(String name, List<Path> files, Function<Map<Path, String>, T> parser) {
    this.name = name;
    this.files = files;
    this.parser = parser;
    inForce = read(files);
    value = parser.apply(inForce);
  }

  /** The same object until the files change. */
  T get() {
    if (isDue() && lock.tryLock()) {
      try {
        reload();
      } finally {
        readNanos = System.nanoTime();
        lock.unlock();
      }
    }
    return value;
  }

  private boolean isDue() {
    return !files.isEmpty() && System.nanoTime() - readNanos >= PAUSE_NANOS;
  }

  private void reload() {
    try {
      Map<Path, String> texts = read(files);
      if (!texts.equals(inForce)) {
        value = parser.apply(texts);
        inForce = texts;
        LOG.info("reloaded {} from {}", name, files);
      }
      lastProblem = "";
    } catch (IllegalArgumentException unusable) {
      String problem = String.valueOf(unusable.getMessage());
      if (!problem.equals(lastProblem)) {
        LOG.warn("keeping {} from before: {}", name, problem);
      }
      lastProblem = problem;
    }
  }

  private static Map<Path, String> read(List<Path> files) {
    Map<Path, String> texts = new HashMap<>();
    files.forEach(file -> texts.put(file, read(file)));
    return texts;
  }

  private static String read(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MAX_BYTES + 1);
      if (bytes.length > MAX_BYTES) {
        throw new IOException("it has more than 4 MiB");
      }
      return new String(bytes, StandardCharsets.ISO_8859_1);
    } catch (NoSuchFileException missing) {
      throw new IllegalArgumentException("cannot read " + file + ": no such file", missing);
    } catch (AccessDeniedException denied) {
      throw new IllegalArgumentException("cannot read " + file + ": permission denied", denied);
    } catch (IOException failure) {
      throw new IllegalArgumentException(
          "cannot read " + file + ": " + failure.getMessage(), failure);
    }
  }
}
