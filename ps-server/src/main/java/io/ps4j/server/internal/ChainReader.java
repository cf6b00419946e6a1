package io.ps4j.server.internal;

import io.ps4j.table.internal.checkpoint.CheckpointDirectory;
import io.ps4j.table.internal.checkpoint.GenerationReader;
import io.ps4j.table.internal.checkpoint.Manifest;
import io.ps4j.table.internal.checkpoint.TableReader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Reads what this server needs of some tables' saves, oldest first, on several threads. */
final class ChainReader implements AutoCloseable {
  private static final int MAX_THREADS = 8;

  private record Save(GenerationReader files, Set<String> tables) {}

  private final CheckpointDirectory directory;
  private final Shards shards;
  private final Job job;
  private final SortedMap<Long, Save> saves = new TreeMap<>();
  private final List<GenerationReader.Buffers> buffers = new ArrayList<>();
  private double progress;

  ChainReader(CheckpointDirectory directory, Shards shards, Job job) {
    this.directory = directory;
    this.shards = shards;
    this.job = job;
  }

  /** Opens the files, and checks their lengths. */
  void add(String table, List<Manifest> chain) {
    for (Manifest manifest : chain) {
      saves
          .computeIfAbsent(manifest.generation().number(), any -> open(manifest))
          .tables
          .add(table);
    }
  }

  /** Feeds the tables' readers. {@code share} is this reading's part of the progress to come. */
  void read(Map<String, TableReader> readers, double share, Runnable afterEachSave) {
    List<Save> wanted =
        saves.values().stream()
            .filter(save -> !Collections.disjoint(save.tables, readers.keySet()))
            .toList();
    if (wanted.isEmpty()) {
      return;
    }
    double before = progress;
    double span = (1 - before) * share;
    long total = Math.max(1, wanted.stream().mapToLong(save -> save.files.bytes()).sum());
    AtomicLong done = new AtomicLong();
    for (Save save : wanted) {
      Map<String, TableReader> own = new HashMap<>(readers);
      own.keySet().retainAll(save.tables);
      run(
          save.files.tasks(own),
          bytes -> job.setProgress(before + span * done.addAndGet(bytes) / total));
      afterEachSave.run();
    }
    progress = before + span;
  }

  @Override
  public void close() {
    saves.values().forEach(save -> save.files.close());
    buffers.forEach(GenerationReader.Buffers::close);
    buffers.clear();
  }

  /** Under another routing, any shard of the save may hold keys or elements of this server. */
  private Save open(Manifest manifest) {
    boolean sameRouting = manifest.founders().equals(shards.map.founders());
    return new Save(
        directory.open(manifest, shard -> !sameRouting || shards.find(shard) != null),
        new HashSet<>());
  }

  private void run(List<GenerationReader.Task> tasks, LongConsumer onRead) {
    Queue<GenerationReader.Task> open = new ConcurrentLinkedQueue<>(tasks);
    AtomicReference<@Nullable Refusal> failure = new AtomicReference<>();
    int threads = Math.min(MAX_THREADS, Runtime.getRuntime().availableProcessors());
    while (buffers.size() < threads) {
      buffers.add(new GenerationReader.Buffers());
    }
    LongConsumer afterBlock =
        bytes -> {
          job.checkWanted();
          onRead.accept(bytes);
        };
    List<CompletableFuture<Void>> workers = new ArrayList<>();
    try {
      for (GenerationReader.Buffers own : buffers) {
        Runnable work =
            () -> {
              try {
                for (var task = open.poll(); task != null; task = open.poll()) {
                  task.run(own, afterBlock);
                }
              } catch (RuntimeException | Error failed) {
                open.clear();
                failure.compareAndSet(null, Refusal.of(failed));
              }
            };
        workers.add(CompletableFuture.runAsync(work, task -> Daemons.start("ps4j-load", task)));
      }
    } finally {
      workers.forEach(CompletableFuture::join); // none may outlive its buffers or its table
    }
    Refusal first = failure.get();
    if (first != null) {
      throw first;
    }
  }
}
