package io.ps4j.client;

import io.ps4j.client.internal.Cluster;
import io.ps4j.client.internal.JobClient;
import io.ps4j.proto.v1.JobReport;
import io.ps4j.proto.v1.JobRequest;
import io.ps4j.proto.v1.LoadRequest;
import io.ps4j.proto.v1.SaveRequest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** The steps of a save, a load or a look at a checkpoint. Each waits first for the open calls. */
final class Checkpoints {
  private record Saved(
      String checkpoint,
      List<String> tables,
      long rows,
      long denseElements,
      long bytes,
      boolean isDelta)
      implements SaveResult {}

  private record Loaded(
      String checkpoint,
      List<String> tables,
      long rows,
      long denseElements,
      Map<String, String> metadata,
      boolean changed)
      implements LoadResult {}

  private record Found(String checkpoint, List<String> tables, Map<String, String> metadata)
      implements CheckpointInfo {}

  private Checkpoints() {}

  static Supplier<SaveResult> save(Cluster cluster, String directory, SaveOptions options) {
    var save =
        SaveRequest.newBuilder()
            .setDirectory(checked(directory))
            .setMode(SaveRequest.Mode.valueOf(options.mode.name()))
            .addAllTables(options.tables)
            .putAllMetadata(options.metadata)
            .setKeep(options.keep)
            .setTimeoutMillis(options.timeout.toMillis());
    var work = JobRequest.newBuilder().setSave(save);
    Supplier<SaveResult> steps =
        () -> {
          JobReport done =
              new JobClient(cluster)
                  .runAtLead("saving to " + directory, work, options.timeout, options.progress);
          return new Saved(
              done.getCheckpoint(),
              List.copyOf(done.getTablesList()),
              done.getRows(),
              done.getDenseElements(),
              done.getBytes(),
              done.getDelta());
        };
    return cluster.calls().afterOpenCalls(steps);
  }

  static Supplier<LoadResult> load(Cluster cluster, String directory, LoadOptions options) {
    var load =
        LoadRequest.newBuilder()
            .setDirectory(checked(directory))
            .addAllTables(options.tables)
            .setFollow(options.follows)
            .setTimeoutMillis(options.timeout.toMillis());
    var work = JobRequest.newBuilder().setLoad(load);
    Supplier<LoadResult> steps =
        () -> {
          JobReport done =
              new JobClient(cluster)
                  .runAtLead("loading " + directory, work, options.timeout, options.progress);
          return new Loaded(
              done.getCheckpoint(),
              List.copyOf(done.getTablesList()),
              done.getRows(),
              done.getDenseElements(),
              Map.copyOf(done.getMetadataMap()),
              !done.getSkipped());
        };
    return cluster.calls().afterOpenCalls(steps);
  }

  static Supplier<Optional<CheckpointInfo>> find(Cluster cluster, String directory) {
    Duration timeout = JobClient.DEFAULT_TIMEOUT; // it may have to wait for a save
    var inspect = LoadRequest.newBuilder().setDirectory(checked(directory)).setInspect(true);
    var work = JobRequest.newBuilder().setLoad(inspect.setTimeoutMillis(timeout.toMillis()));
    Supplier<Optional<CheckpointInfo>> steps =
        () -> {
          JobReport done =
              new JobClient(cluster).runAtLead("reading " + directory, work, timeout, any -> {});
          return done.getCheckpoint().isEmpty()
              ? Optional.empty()
              : Optional.of(
                  new Found(
                      done.getCheckpoint(),
                      List.copyOf(done.getTablesList()),
                      Map.copyOf(done.getMetadataMap())));
        };
    return cluster.calls().afterOpenCalls(steps);
  }

  private static String checked(String directory) {
    if (directory.isBlank()) {
      throw new IllegalArgumentException("a checkpoint needs a directory");
    }
    return directory;
  }
}
