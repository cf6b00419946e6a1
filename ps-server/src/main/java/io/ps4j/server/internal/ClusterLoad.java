package io.ps4j.server.internal;

import io.ps4j.proto.internal.SpecCodec;
import io.ps4j.proto.v1.JobPlan;
import io.ps4j.proto.v1.JobReport;
import io.ps4j.proto.v1.JobRequest;
import io.ps4j.proto.v1.LoadRequest;
import io.ps4j.proto.v1.TableInfo;
import io.ps4j.proto.v1.TableState;
import io.ps4j.proto.v1.TableUsage;
import io.ps4j.table.internal.checkpoint.CheckpointDirectory;
import io.ps4j.table.internal.checkpoint.CheckpointException;
import io.ps4j.table.internal.checkpoint.Manifest;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Rank 0's lead of one load. No server replaces a table before all have verified their part. */
final class ClusterLoad {
  private static final Logger LOG = LoggerFactory.getLogger(ClusterLoad.class);

  private ClusterLoad() {}

  static JobReport run(Host host, Peers peers, LoadRequest request, Job job) {
    Path path = host.files().resolve(request.getDirectory());
    CheckpointDirectory directory = CheckpointDirectory.around(path);
    Optional<Long> number = CheckpointDirectory.numberOf(path).or(directory::newest);
    if (number.isEmpty() && request.getFollow()) {
      return JobReport.newBuilder().setSkipped(true).build();
    }
    Manifest manifest =
        directory.read(
            number.orElseThrow(() -> new CheckpointException("there is no checkpoint in " + path)));
    List<Manifest.Table> tables = choose(manifest, request.getTablesList());
    var report =
        JobReport.newBuilder()
            .setCheckpoint(directory.pathOf(manifest.generation().number()).toString())
            .putAllMetadata(manifest.metadata());
    tables.forEach(table -> report.addTables(table.spec().name()));
    var work = JobRequest.newBuilder().setLoadPart(request);
    try (Parts parts = new Parts(peers, job, work, request.getTimeoutMillis())) {
      List<JobReport> reports = parts.advance(LoadPart.SURVEYED, JobPlan.getDefaultInstance());
      Map<String, List<TableState>> live = Parts.statesByName(reports);
      report.setSkipped(
          request.getFollow()
              && tables.stream()
                  .allMatch(
                      one -> parts.allHold(one, live.getOrDefault(one.spec().name(), List.of()))));
      if (!report.getSkipped()) {
        reports = replace(parts, plan(manifest, tables, live));
        LOG.info("loaded {} from {}", report.getTablesList(), report.getCheckpoint());
      }
      return count(reports, report);
    }
  }

  private static List<JobReport> replace(Parts parts, JobPlan plan) {
    parts.advance(LoadPart.VERIFIED, plan);
    parts.advance(LoadPart.FENCED, plan);
    try {
      parts.advance(LoadPart.REPLACED, plan);
      return parts.advance(LoadPart.OPENED, plan);
    } catch (Refusal midway) {
      throw new Refusal(
          midway.kind, midway.getMessage() + "; the tables are unavailable until loaded again");
    }
  }

  private static List<Manifest.Table> choose(Manifest manifest, List<String> names) {
    if (names.isEmpty()) {
      return manifest.tables();
    }
    return names.stream()
        .distinct()
        .map(
            name ->
                manifest
                    .table(name)
                    .orElseThrow(
                        () ->
                            Refusal.invalid(
                                "the checkpoint has no table named '%s'; it has %s"
                                    .formatted(
                                        name,
                                        manifest.tables().stream()
                                            .map(table -> table.spec().name())
                                            .toList()))))
        .toList();
  }

  /** A table that is live keeps its id. Another gets its saved one, unless that is taken. */
  static JobPlan plan(
      Manifest manifest, List<Manifest.Table> tables, Map<String, List<TableState>> live) {
    Set<Integer> taken = new HashSet<>();
    live.values()
        .forEach(states -> states.forEach(one -> taken.add(one.getUsage().getTable().getId())));
    int nextId =
        IntStream.concat(
                    taken.stream().mapToInt(Integer::intValue),
                    tables.stream().mapToInt(Manifest.Table::id))
                .max()
                .orElse(0)
            + 1;
    var plan =
        JobPlan.newBuilder()
            .setGenerationNumber(manifest.generation().number())
            .setGenerationId(manifest.generation().id());
    for (Manifest.Table table : tables) {
      List<TableState> states = live.get(table.spec().name());
      if (states != null) {
        plan.addTables(states.get(0).getUsage().getTable());
      } else {
        plan.addTables(infoOf(table).setId(taken.add(table.id()) ? table.id() : nextId++));
      }
    }
    return plan.build();
  }

  private static TableInfo.Builder infoOf(Manifest.Table table) {
    return TableInfo.newBuilder()
        .setDefinition(SpecCodec.encode(table.spec()))
        .setId(table.id())
        .setUid(table.uid());
  }

  private static JobReport count(List<JobReport> parts, JobReport.Builder report) {
    Map<String, List<TableState>> states = Parts.statesByName(parts);
    for (String name : report.getTablesList()) {
      for (TableState state : states.getOrDefault(name, List.of())) {
        TableUsage usage = state.getUsage();
        if (usage.getTable().getDefinition().hasDim()) {
          report.setRows(report.getRows() + usage.getRows());
        } else {
          report.setDenseElements(report.getDenseElements() + usage.getRows());
        }
      }
    }
    return report.build();
  }
}
