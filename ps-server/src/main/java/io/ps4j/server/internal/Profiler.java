package io.ps4j.server.internal;

import com.google.protobuf.ByteString;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.table.internal.checkpoint.CheckpointException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.ParseException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import jdk.jfr.Configuration;
import jdk.jfr.Recording;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Paddle's start and stop profiler, as a JDK flight recording. Both are safe to repeat. */
final class Profiler {
  private static final Logger LOG = LoggerFactory.getLogger(Profiler.class);

  /** Older events make way, so that a recording which is never stopped cannot fill the disk. */
  private static final long MAX_BYTES = 256 << 20;

  private final Host host;
  private volatile boolean running;
  private @Nullable Recording recording;
  private @Nullable Path lastFile;

  Profiler(Host host) {
    this.host = host;
  }

  /**
   * Adds an event for the command while it records. Otherwise no class of the recorder is loaded.
   */
  CompletableFuture<Frame<PsResponseMessage>> around(
      PsRequestMessage request, Supplier<CompletableFuture<Frame<PsResponseMessage>>> handler) {
    if (!running) {
      return handler.get();
    }
    Consumer<Frame<PsResponseMessage>> end = CommandEvent.open(host.shards().rank, request);
    return handler.get().whenComplete((reply, never) -> end.accept(reply));
  }

  CompletableFuture<Frame<PsResponseMessage>> start(PsRequestMessage request) {
    return inBackground(request, this::start);
  }

  /** The reply's data is the path of the file. */
  CompletableFuture<Frame<PsResponseMessage>> stop(PsRequestMessage request) {
    return inBackground(request, this::stop);
  }

  /** Keeps what a running recording has. */
  void close() {
    try {
      if (running) {
        stop();
      }
    } catch (Refusal | CheckpointException | IllegalArgumentException failure) {
      LOG.warn("the profile is lost: {}", failure.getMessage());
    }
  }

  private synchronized String start() {
    if (recording == null) {
      directory();
      try {
        Recording started = new Recording(Configuration.getConfiguration("profile"));
        started.enable(CommandEvent.class);
        started.disable("jdk.InitialEnvironmentVariable"); // it may hold secrets
        started.setMaxSize(MAX_BYTES);
        started.start();
        recording = started;
      } catch (IOException | ParseException | IllegalStateException failure) {
        throw new Refusal(
            ErrorKind.NOT_SERVED, "this JVM's flight recorder does not start: " + failure);
      }
      running = true;
    }
    return "";
  }

  private synchronized String stop() {
    Recording current = recording;
    if (current != null) {
      String time =
          DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmss.SSS'Z'", Locale.ROOT)
              .withZone(ZoneOffset.UTC)
              .format(Instant.now());
      Path file = directory().resolve("server-" + host.shards().rank + "-" + time + ".jfr");
      try {
        current.dump(file);
      } catch (IOException failure) {
        throw CheckpointException.cannot("write", file, failure); // it goes on, for another try
      }
      running = false;
      recording = null;
      current.close();
      lastFile = file;
      LOG.info("wrote the profile {}", file);
    }
    if (lastFile == null) {
      throw Refusal.invalid("the profiler has not been started");
    }
    return lastFile.toString();
  }

  private Path directory() {
    Path directory = host.files().resolve("profiles");
    try {
      return Files.createDirectories(directory);
    } catch (IOException failure) {
      throw CheckpointException.cannot("create", directory, failure);
    }
  }

  private static CompletableFuture<Frame<PsResponseMessage>> inBackground(
      PsRequestMessage request, Supplier<String> work) {
    return CompletableFuture.supplyAsync(work, task -> Daemons.start("ps4j-profiler", task))
        .thenApply(text -> Replies.withData(request, ByteString.copyFromUtf8(text)))
        .exceptionally(failure -> Replies.error(request, Refusal.of(failure)));
  }
}
