package io.ps4j.server.internal;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.ps4j.client.internal.Allocations;
import io.ps4j.proto.internal.Payloads;
import io.ps4j.proto.v1.ApplyRound;
import io.ps4j.proto.v1.Collect;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.Gathering;
import io.ps4j.proto.v1.Meeting;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.WorkerRequest;
import io.ps4j.server.internal.Replicated.Kind;
import io.ps4j.table.internal.checkpoint.Forgery;
import io.ps4j.table.internal.checkpoint.Manifest;
import io.ps4j.table.internal.checkpoint.Manifest.Section;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Inputs that are well formed on the outside, and say what cannot be. */
class LyingInputsTest {
  private static final int HUGE = 50_000_000;

  @TempDir Path directory;

  @Test
  void aChangeThatIsCutShortIsRefused() {
    try (var copy = new ChangeTarget(directory)) {
      List<byte[]> seeds = copy.seeds();
      byte[] whole = seeds.get(seeds.size() - 1);
      assertThat(copy.accepts(whole)).isTrue();

      for (int length = 2; length < whole.length; length += 5) {
        assertThat(copy.accepts(Arrays.copyOf(whole, length))).isFalse();
      }
    }
  }

  @Test
  void changesInAnotherFormatAreRefused() {
    try (var copy = new ChangeTarget(directory)) {
      assertThat(copy.sendInFormat(1).getErrMsg()).contains("format 2, got 1");
      assertThat(copy.sendInFormat(2).getData().toByteArray()).containsExactly(1);
    }
  }

  @Test
  void aBackupThatLacksARowAcknowledgesNoGradientsForIt() {
    try (var copy = new ChangeTarget(directory)) {
      assertThat(copy.takesGradients(true)).isTrue();
      assertThat(copy.takesGradients(false)).isFalse();
    }
  }

  @Test
  void aLearnerMayLackRowsUntilItIsABackup() {
    try (var copy = new ChangeTarget(directory)) {
      assertThat(copy.repliesToGradientsBeforeAndAfterItIsFull().toByteArray())
          .containsExactly(1, 0);
    }
  }

  @Test
  void countsInAChangeTakeNoMemoryBeyondItsBytes() {
    try (var copy = new ChangeTarget(directory)) {
      assertThat(copy.takes(Kind.LEDGERS, (byte) 0, 1L, 1L, 1L, 0)).isTrue();
      long before = Allocations.totalBytes();

      assertThat(copy.takes(Kind.LEDGERS, (byte) 0, 1L, 1L, 1L, HUGE)).isFalse();
      assertThat(copy.takes(Kind.STAGES, (byte) 2, 1L, 1L, 103L, 0L, HUGE)).isFalse();
      assertThat(copy.takes(Kind.CHUNKS, (byte) 0, 4 * HUGE)).isFalse();
      assertThat(copy.takes(Kind.TABLES, 103L, (byte) 0, 0, HUGE, 0L)).isFalse();
      assertThat(copy.takes(Kind.TABLES, 100L, (byte) 2, HUGE)).isFalse();

      assertThat(Allocations.totalBytes() - before).isLessThan(3L * HUGE);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {-1, 1, HUGE})
  void aGeoReaderHasNoMoreKeysDueThanCameWithIt(int due) {
    try (var copy = new ChangeTarget(directory)) {
      assertThat(copy.takes(Kind.GEO, 100L, (byte) 1, 0, 0, 0, 0, (byte) 0, 0, 0, 0, 0)).isTrue();
      assertThat(copy.takes(Kind.GEO, 100L, (byte) 1, 0, 0, 0, 0, (byte) 0, due, 0, 0, 0))
          .isFalse();
    }
  }

  @Test
  void aGatheringHasEachWorkerOnce() {
    Gathering twice = Requests.GATHERING.toBuilder().mergeFrom(Requests.GATHERING).build();
    try (Rig rig = Rig.alone(1, directory)) {
      Requests.createTables(rig);
      Requests.teamwork().forEach(rig::succeed);

      for (PsRequestMessage.Builder request :
          List.of(
              Requests.typed(PsCmdID.PS_APPLY_ROUND, ApplyRound.newBuilder().setGathering(twice)),
              Requests.typed(PsCmdID.PS_COLLECT, Collect.newBuilder().setGathering(twice)))) {
        assertThat(rig.ask(request).getErrMsg())
            .isEqualTo("a gathering has the incarnation 7 twice");
      }
    }
  }

  @Test
  void aManifestThatContradictsItselfIsCalledDamaged() throws IOException {
    var target = new CheckpointTarget(directory);
    Forgery save = target.full;
    List<Manifest.Table> tables = save.manifest().tables();
    long bytes = save.blocks().length;
    var whole = new Section(0, bytes);

    for (Manifest lie :
        List.of(
            save.manifestWith(tables, new Section(-1, bytes)),
            save.manifestWith(tables, new Section(1, bytes)),
            save.manifestWith(tables, whole, new Section(0, 0)),
            save.manifestWith(tables, new Section(0, -bytes)),
            save.manifestWith(List.of(tables.get(0), tables.get(0)), whole),
            save.manifestWith(save.tablesOf(-1), whole))) {
      save.write(Forgery.bytesOf(lie), save.blocks());

      PsResponseMessage reply = target.load(1, 1);

      assertThat(reply.getErrorKind()).isEqualTo(ErrorKind.CHECKPOINT);
      assertThat(reply.getErrMsg()).contains("manifest is damaged");
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {-1, Integer.MAX_VALUE})
  void rowsThatABlockOnlyAnnouncesTakeNoMemory(int rows) throws IOException {
    var target = new CheckpointTarget(directory);
    ByteBuffer blocks = Payloads.writer(new byte[1000 * 20]);
    while (blocks.hasRemaining()) {
      blocks.putInt(0).putInt(1).putInt(0).putInt(rows).putInt(0);
    }
    var tables = target.full.tablesOf(Rig.BUDGET_BYTES / 8);
    Manifest manifest = target.full.manifestWith(tables, new Section(0, blocks.limit()));
    target.full.write(Forgery.bytesOf(manifest), blocks.array());
    long before = Allocations.totalBytes();

    assertThat(target.load(1, 1).getErrCode()).isZero();

    assertThat(Allocations.totalBytes() - before).isLessThan(3L * HUGE);
  }

  @Test
  void aPushThatHasBeenAppliedIsNotDeniedForItsReplyPacking() {
    try (Rig rig = Rig.alone(1, directory)) {
      Requests.createTables(rig);
      var push = Requests.write(PsCmdID.PS_PUSH_SPARSE_TABLE, 0, Requests.DIM, 1);
      push.getReplyPackingBuilder().getRowsBuilder().setCount(5).setWidth(1);

      assertThat(rig.succeed(push).hasAttachmentPacking()).isFalse();
      assertThat(rig.tables().get(0).getRows()).isEqualTo(1);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"a\nERROR forged", "\u001b[2J", "\u009b2J", "a\u2028b", "\u202eb", ""})
  void namesThatOthersWouldSeeAreShortAndPlain(String given) {
    String name = given.isEmpty() ? "n".repeat(1025) : given;
    Map<String, PsRequestMessage.Builder> requests =
        Map.of(
            "a job's name", joining(join -> join.getWorkerBuilder().setJob(name)),
            "a worker's mode", joining(join -> join.getWorkerBuilder().setMode(name)),
            "a worker's address", joining(join -> join.getWorkerBuilder().setAddress(name)),
            "a barrier's name", joining(one -> one.setMeeting(Meeting.newBuilder().setName(name))),
            "a meeting's purpose", joining(one -> one.getMeetingBuilder().setPurpose(name)),
            "a job's", Requests.typed(PsCmdID.PS_COLLECT, Collect.newBuilder().setJob(name)));

    try (Rig rig = Rig.alone(1, directory)) {
      rig.succeed(joining(join -> join.getWorkerBuilder().setJob("Übung 数据 <b>")));
      requests.forEach(
          (subject, request) -> assertThat(rig.ask(request).getErrMsg()).startsWith(subject));
    }
  }

  @Test
  void aRefusalThatQuotesItsCallerIsShortAndPlain() {
    var save = Requests.of(PsCmdID.PS_SAVE_ALL_TABLE, 0).addParams(ByteString.copyFromUtf8("a"));
    save.addParams(ByteString.copyFromUtf8("\n\u001b".repeat(100_000)));

    try (Rig rig = Rig.alone(1, directory)) {
      assertThat(rig.ask(save).getErrMsg()).contains("got '????").hasSizeLessThan(5000);
    }
  }

  private static PsRequestMessage.Builder joining(Consumer<WorkerRequest.Builder> change) {
    WorkerRequest.Builder request = Requests.worker().setJoin(true);
    change.accept(request);
    return Requests.typed(PsCmdID.PS_WORKER, request);
  }
}
