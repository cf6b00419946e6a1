package io.ps4j.server.internal;

import io.ps4j.client.internal.Arguments;
import io.ps4j.proto.internal.SpecCodec;
import io.ps4j.proto.v1.JobPlan;
import io.ps4j.proto.v1.JobReport;
import io.ps4j.proto.v1.JobRequest;
import io.ps4j.proto.v1.SaveRequest;
import io.ps4j.proto.v1.SaveRequest.Mode;
import io.ps4j.proto.v1.TableState;
import io.ps4j.proto.v1.TableUsage;
import io.ps4j.table.internal.checkpoint.CheckpointDirectory;
import io.ps4j.table.internal.checkpoint.CheckpointException;
import io.ps4j.table.internal.checkpoint.Manifest;
import io.ps4j.table.internal.checkpoint.Manifest.Generation;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The lead of one save: it plans, has every server write its part, and commits. */
final class ClusterSave {
  private static final Logger LOG = LoggerFactory.getLogger(ClusterSave.class);

  /** Keeps loads quick and the directory small, however long a job saves deltas. */
  private static final int MAX_CHAIN = 256;

  private final SaveRequest request;
  private final CheckpointDirectory directory;
  private final Attempt attempt;
  private final Parts parts;
  private final boolean forServing;

  /** The tables that some server lacks. They must not keep a server's own save from the others. */
  private final Set<String> partial = new HashSet<>();

  private ClusterSave(Host host, SaveRequest request, Attempt attempt, Parts parts) {
    this.attempt = attempt;
    this.request = request;
    this.directory = new CheckpointDirectory(host.files().resolve(request.getDirectory()));
    this.parts = parts;
    this.forServing = SavePart.isForServing(request.getMode());
  }

  static JobReport run(Host host, Lead lead, SaveRequest request, Job job) {
    Arguments.checkMetadata(request.getMetadataMap());
    if (request.getKeep() < 1) {
      throw Refusal.invalid("at least 1 checkpoint must be kept, got " + request.getKeep());
    }
    var work = JobRequest.newBuilder().setSavePart(request.toBuilder().clearMetadata());
    return lead.save(
        job,
        attempt -> {
          host.tables().checkRestored();
          try (Parts parts = attempt.start(work)) {
            return new ClusterSave(host, request, attempt, parts).save();
          }
        });
  }

  static void checkName(Path root) {
    if (CheckpointDirectory.numberOf(root).isPresent()) {
      throw new IllegalArgumentException(
          root + " is named like one generation; save to the directory above it");
    }
  }

  private JobReport save() {
    checkName(directory.root());
    Map<String, List<TableState>> tables = chosenTables();
    Optional<Manifest> last = lastManifest();
    if (request.getAutomatic() && isSaved(tables, last)) {
      if (request.getSealed()) { // the parts learn from an empty plan that all is saved
        attempt.confirm();
        quietly(() -> parts.advance(SavePart.COMMITTED, JobPlan.getDefaultInstance()));
      }
      return JobReport.newBuilder().setSkipped(true).build();
    }
    if (tables.isEmpty() && !request.getAutomatic()) {
      throw Refusal.invalid("the cluster has no tables to save");
    }
    var plan = JobPlan.newBuilder().setJobId(attempt.job.id);
    tables.forEach(
        (name, states) -> {
          plan.addTables(states.get(0).getUsage().getTable());
          Optional<Manifest.Table> before = last.flatMap(manifest -> manifest.table(name));
          before.ifPresent(saved -> checkSameSeries(saved, states.get(0)));
          if (before.filter(saved -> canBuildOn(saved, states)).isPresent()) {
            plan.addDeltas(name);
          }
        });
    Generation generation = directory.begin(ThreadLocalRandom.current().nextLong() | 1);
    plan.setGenerationNumber(generation.number()).setGenerationId(generation.id());
    JobReport report = write(generation, plan.build(), last);
    if (!forServing) {
      attempt.record(report.getCheckpoint());
    }
    tidyUp(plan.build(), tables);
    LOG.info(
        "saved {} rows of {} in {}", report.getRows(), tables.keySet(), report.getCheckpoint());
    return report;
  }

  private Map<String, List<TableState>> chosenTables() {
    List<String> names = request.getTablesList();
    List<JobReport> surveys = parts.advance(SavePart.SURVEYED, JobPlan.getDefaultInstance());
    Predicate<String> wanted = name -> names.isEmpty() || names.contains(name);
    var tables = attempt.wholeTables(parts, surveys, wanted, this::passOver);
    for (String name : names) {
      if (!tables.containsKey(name)) {
        throw Refusal.invalid(
            "no table is named '%s'; the cluster has %s"
                .formatted(name, Parts.statesByName(surveys).keySet()));
      }
    }
    return tables;
  }

  private void passOver(String table, Refusal gap) {
    if (!request.getAutomatic()) {
      throw gap;
    }
    LOG.error("not saving a table: {}", gap.getMessage());
    partial.add(table);
  }

  /** A save of all tables needs nothing from the last one, so damage there does not stop it. */
  private Optional<Manifest> lastManifest() {
    Optional<Long> newest = directory.newest();
    try {
      return newest.map(directory::read);
    } catch (CheckpointException damaged) {
      if (request.getTablesCount() > 0) {
        throw damaged;
      }
      LOG.warn("saving in full, since {}", damaged.getMessage());
      return Optional.empty();
    }
  }

  private boolean isSaved(Map<String, List<TableState>> tables, Optional<Manifest> last) {
    List<Manifest.Table> saved =
        last.map(Manifest::tables).orElse(List.of()).stream()
            .filter(one -> !partial.contains(one.spec().name()))
            .toList();
    return saved.size() == tables.size()
        && saved.stream()
            .allMatch(one -> parts.allHold(one, tables.getOrDefault(one.spec().name(), List.of())));
  }

  /** A save for serving leaves rows out, so it may not take the place of one that has them all. */
  private void checkSameSeries(Manifest.Table saved, TableState state) {
    boolean filtered = forServing && state.getUsage().getTable().getDefinition().hasCtr();
    if (filtered != saved.forServing()) {
      throw Refusal.invalid(
          "%s holds table %s %s, so save it %s in another directory"
              .formatted(
                  request.getDirectory(),
                  saved.spec().name(),
                  filtered ? "whole" : "for serving",
                  filtered ? "for serving" : "whole"));
    }
  }

  private boolean canBuildOn(Manifest.Table saved, List<TableState> states) {
    ToLongFunction<TableState> base =
        saved.forServing() ? TableState::getServingBaseId : TableState::getBaseId;
    if ((request.getMode() != Mode.DELTA && request.getMode() != Mode.SERVING_DELTA)
        || !states.stream().allMatch(state -> base.applyAsLong(state) == saved.storedIn().id())) {
      return false;
    }
    try {
      directory.checkFiles(saved);
      return directory.chainOf(saved).size() < MAX_CHAIN;
    } catch (CheckpointException damaged) {
      LOG.warn("saving table {} in full, since {}", saved.spec().name(), damaged.getMessage());
      return false;
    }
  }

  private JobReport write(Generation generation, JobPlan plan, Optional<Manifest> last) {
    try {
      List<Manifest.Table> tables = new ArrayList<>(carriedOver(plan, last));
      parts.advance(SavePart.SEES_DIRECTORY, plan);
      List<JobReport> written = parts.advance(SavePart.WRITTEN, plan);
      Parts.statesByName(written)
          .forEach(
              (name, states) -> {
                Optional<Generation> previous =
                    last.filter(any -> plan.getDeltasList().contains(name))
                        .flatMap(manifest -> manifest.table(name))
                        .map(Manifest.Table::storedIn);
                tables.add(entryFor(states, generation, previous));
              });
      List<Manifest.Part> files =
          IntStream.range(0, written.size())
              .mapToObj(part -> partOf(attempt.ranks[part], written.get(part)))
              .toList();
      attempt.confirm();
      directory.commit(
          new Manifest(
              generation,
              System.currentTimeMillis(),
              metadata(last),
              attempt.map.founders(),
              tables,
              files));
      return JobReport.newBuilder()
          .setRows(written.stream().mapToLong(JobReport::getRows).sum())
          .setDenseElements(written.stream().mapToLong(JobReport::getDenseElements).sum())
          .setBytes(files.stream().mapToLong(Manifest.Part::bytes).sum())
          .setCheckpoint(directory.pathOf(generation.number()).toString())
          .addAllTables(Parts.statesByName(written).keySet())
          .setDelta(plan.getDeltasCount() > 0)
          .build();
    } catch (RuntimeException failure) {
      parts.close();
      if (directory.sees(generation)) { // or a later lead may have given its number to another
        quietly(() -> directory.abandon(generation));
      }
      throw failure;
    }
  }

  /** A save keeps what the directory has of the tables that it leaves out. */
  private List<Manifest.Table> carriedOver(JobPlan plan, Optional<Manifest> last) {
    if (last.isEmpty()) {
      return List.of();
    }
    List<String> names =
        plan.getTablesList().stream().map(t -> t.getDefinition().getName()).toList();
    List<Manifest.Table> others =
        last.get().tables().stream()
            .filter(
                table ->
                    request.getTablesCount() > 0
                        ? !names.contains(table.spec().name())
                        : partial.contains(table.spec().name()))
            .toList();
    others.forEach(directory::checkFiles);
    return others;
  }

  private Map<String, String> metadata(Optional<Manifest> last) {
    Map<String, String> metadata = new TreeMap<>();
    if (request.getTablesCount() > 0) {
      last.ifPresent(manifest -> metadata.putAll(manifest.metadata()));
    }
    metadata.putAll(request.getMetadataMap());
    return metadata;
  }

  private Manifest.Table entryFor(
      List<TableState> states, Generation generation, Optional<Generation> previous) {
    TableUsage first = states.get(0).getUsage();
    return new Manifest.Table(
        SpecCodec.decode(first.getTable().getDefinition()),
        first.getTable().getId(),
        first.getTable().getUid(),
        first.getLearningRate(),
        states.stream().mapToLong(TableState::getClockMicros).max().orElseThrow(),
        states.stream().mapToLong(state -> state.getUsage().getBytes()).sum(),
        forServing && first.getTable().getDefinition().hasCtr(),
        generation,
        previous);
  }

  private Manifest.Part partOf(int rank, JobReport report) {
    int[] shards = attempt.map.shardsOf(rank);
    return new Manifest.Part(
        IntStream.range(0, shards.length)
            .mapToObj(i -> new Manifest.Section(shards[i], report.getSectionBytes(i)))
            .toList());
  }

  /** The checkpoint exists, so nothing from here on can fail the save. */
  private void tidyUp(JobPlan plan, Map<String, List<TableState>> tables) {
    quietly(() -> parts.advance(SavePart.COMMITTED, plan));
    // After a crash, newer checkpoints mix old shards with new, so the last even one must stay.
    Set<Long> pinned =
        tables.values().stream()
            .flatMap(List::stream)
            .map(state -> Path.of(state.getUsage().getTable().getRestoredFrom()))
            .filter(path -> directory.root().equals(path.getParent()))
            .flatMap(path -> CheckpointDirectory.numberOf(path).stream())
            .collect(Collectors.toSet());
    quietly(() -> directory.prune(request.getKeep(), pinned));
  }

  private void quietly(Runnable step) {
    try {
      step.run();
    } catch (Refusal | CheckpointException failure) {
      LOG.warn("could not tidy up after a save to {}: {}", directory.root(), failure.getMessage());
    }
  }
}
