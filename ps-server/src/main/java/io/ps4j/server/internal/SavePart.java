package io.ps4j.server.internal;

import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.JobPlan;
import io.ps4j.proto.v1.JobReport;
import io.ps4j.proto.v1.SaveRequest;
import io.ps4j.proto.v1.SaveRequest.Mode;
import io.ps4j.proto.v1.TableInfo;
import io.ps4j.table.internal.Capture;
import io.ps4j.table.internal.SparseStore;
import io.ps4j.table.internal.Store;
import io.ps4j.table.internal.Sweep;
import io.ps4j.table.internal.checkpoint.CheckpointDirectory;
import io.ps4j.table.internal.checkpoint.Manifest.Generation;
import io.ps4j.table.internal.checkpoint.PartWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** One server's part in a save. It captures its shards one after another, into one file. */
final class SavePart {
  static final int SURVEYED = 1;
  static final int SEES_DIRECTORY = 2;
  static final int WRITTEN = 3;
  static final int COMMITTED = 4;

  private static final int REST_PER_WORK = 1;

  private final Tenure tenure;
  private final Host host;
  private final SaveRequest request;
  private final Job job;
  private final Map<HostedTable, Capture.Kind> kinds = new LinkedHashMap<>();

  private SavePart(Tenure tenure, SaveRequest request, Job job) {
    this.tenure = tenure;
    this.host = tenure.host;
    this.request = request;
    this.job = job;
  }

  static JobReport run(Tenure tenure, SaveRequest request, Job job) {
    return job.holding(tenure.host.turn(), new SavePart(tenure, request, job)::saveSealedIfAsked);
  }

  static boolean isForServing(Mode mode) {
    return mode == Mode.SERVING_BASE || mode == Mode.SERVING_DELTA;
  }

  private JobReport saveSealedIfAsked() {
    if (!request.getSealed()) {
      return save();
    }
    host.shards().seal.hold();
    try {
      JobReport report = save();
      host.shards().seal.noteSaved();
      return report;
    } finally {
      host.shards().seal.release();
    }
  }

  private JobReport save() {
    var directory = new CheckpointDirectory(host.files().resolve(request.getDirectory()));
    JobPlan plan = job.finishStage(SURVEYED, host.survey());
    if (!plan.hasGenerationId()) {
      return JobReport.getDefaultInstance();
    }
    var generation = new Generation(plan.getGenerationNumber(), plan.getGenerationId());
    if (!directory.sees(generation)) {
      throw host.notShared(directory);
    }
    job.finishStage(SEES_DIRECTORY, JobReport.getDefaultInstance());
    plan.getTablesList().forEach(table -> choose(table, plan));
    long startMillis = System.currentTimeMillis();
    JobReport report = write(directory, generation);
    job.finishStage(WRITTEN, report);
    kinds.forEach((table, kind) -> setBase(table, kind, generation.id()));
    kinds.forEach(
        (table, kind) -> {
          if (!kind.isServing()) { // training cannot go on from such a one
            table.savedAtMillis = startMillis;
          }
        });
    tenure.forgetCheckpointsIfMoved();
    if (request.getMode() == Mode.FULL_THEN_AGE) {
      passDay(plan.getJobId());
    }
    return report;
  }

  private void passDay(long jobId) {
    List<HostedTable.Sparse> tables =
        kinds.keySet().stream().filter(HostedTable::hasCtrRows).map(Tables::asSparse).toList();
    Function<SparseStore, List<Sweep>> ageing = store -> store.contents().passingOfDay();
    if (host.shards().map.isElastic()) {
      new SweepOnce(jobId, tables, (store, removed) -> ageing.apply(store))
          .run(host.shards().owned, any -> {});
    } else {
      tables.forEach(table -> Upkeep.sweep(host.shards(), table, ageing, any -> {}));
    }
  }

  private void choose(TableInfo info, JobPlan plan) {
    String name = info.getDefinition().getName();
    HostedTable table = host.tables().byUid(info.getUid()).orElseThrow(() -> overtaken(name));
    boolean delta = plan.getDeltasList().contains(name);
    Capture.Kind kind;
    if (table.hasCtrRows() && isForServing(request.getMode())) {
      kind = delta ? Capture.Kind.SERVING_DELTA : Capture.Kind.SERVING_BASE;
    } else {
      kind = delta ? Capture.Kind.DELTA : Capture.Kind.FULL;
    }
    kinds.put(table, kind);
    setBase(table, kind, 0); // a capture uses up the record of changes, even if the save fails
  }

  private static void setBase(HostedTable table, Capture.Kind kind, long generationId) {
    if (kind.isServing()) {
      table.servingBaseId = generationId;
    } else {
      table.baseId = generationId;
    }
  }

  private JobReport write(CheckpointDirectory directory, Generation generation) {
    List<Shard> owned = host.shards().owned;
    try (PartWriter writer =
        directory.write(generation, tenure.partNumber(), host.budget().saveBufferBytes())) {
      var pace = Pace.forCallsTo(owned, REST_PER_WORK);
      for (int done = 0; done < owned.size(); done++) {
        writeShard(owned.get(done), writer, pace);
        job.setProgress((done + 1.0) / (owned.size() + 1));
      }
      tenure.check();
      var report = JobReport.newBuilder();
      writer.finish().sections().forEach(section -> report.addSectionBytes(section.bytes()));
      kinds.keySet().forEach(table -> report.addStates(TableReports.state(table)));
      return report.setRows(writer.rows()).setDenseElements(writer.denseElements()).build();
    }
  }

  private void writeShard(Shard shard, PartWriter writer, Pace pace) {
    List<Capture> captures = new ArrayList<>();
    try {
      shard.visit(
          () -> {
            shard.checkServed();
            kinds.forEach((table, kind) -> captures.addAll(capture(table, shard, kind, writer)));
          });
      for (Capture capture : captures) {
        for (boolean more = true; more; ) {
          job.checkWanted();
          more = shard.copyOut(capture);
          writer.drain();
          pace.afterStep();
        }
      }
    } finally {
      shard.visit(
          () -> {
            captures.forEach(Capture::end);
            writer.endSection(shard.number);
          });
    }
  }

  private static List<Capture> capture(
      HostedTable table, Shard shard, Capture.Kind kind, PartWriter writer) {
    Store store = table.store(shard);
    if (!table.availability.isOpen() || (kind == Capture.Kind.DELTA && !store.knowsChanges())) {
      throw overtaken(table.spec.name());
    }
    if (kind == Capture.Kind.DELTA && table.hasCtrRows() && store instanceof SparseStore ctr) {
      writer.totals(table.id, (int) ctr.rows(), (int) ctr.contents().embeddings());
    }
    return store.capture(kind, writer.sinkFor(table.id));
  }

  private static Refusal overtaken(String table) {
    return new Refusal(
        ErrorKind.BUSY, "table " + table + " was cleared or dropped during the save; save again");
  }
}
