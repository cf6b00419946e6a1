package io.ps4j.server.contract;

import static io.ps4j.server.contract.Checkpoints.DELTA;
import static io.ps4j.server.contract.Checkpoints.FULL;
import static io.ps4j.server.contract.Checkpoints.createEveryKind;
import static io.ps4j.server.contract.Checkpoints.namesIn;
import static io.ps4j.server.contract.Checkpoints.setRows;
import static io.ps4j.server.contract.Checkpoints.train;
import static io.ps4j.server.contract.Fixtures.counting;
import static io.ps4j.server.contract.Fixtures.dense;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static io.ps4j.server.contract.Fixtures.weightsOf;
import static io.ps4j.server.contract.Snapshot.rowsWithState;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.ps4j.client.CheckpointInfo;
import io.ps4j.client.DenseTable;
import io.ps4j.client.LoadOptions;
import io.ps4j.client.LoadResult;
import io.ps4j.client.PsCheckpointException;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.SaveOptions;
import io.ps4j.client.SaveResult;
import io.ps4j.client.SparseTable;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.table.Admission;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SaveAndLoadTest {
  private final Site site = Site.of(2);
  private final PsClient ps = site.ps();
  private Path root;
  private String directory;

  @BeforeEach
  void chooseDirectory(@TempDir Path temporary) throws IOException {
    root = temporary.toRealPath().resolve("runs/day 1");
    directory = root.toString();
  }

  @AfterEach
  void stop() {
    site.close();
  }

  @Test
  void resultsSayWhatWasWrittenAndRead() throws IOException {
    SparseTable items = ps.sparseTable(sparse("items").build());
    setRows(items, 0, 100, 1);
    ps.denseTable(dense("layer", 11).build()).set(counting(0, 11));

    SaveResult full = ps.save(directory, FULL.withMetadata(Map.of("file", "día-1", "line", "7")));
    setRows(items, 95, 103, 2);
    SaveResult delta = ps.save(directory, DELTA.withMetadata(Map.of("file", "día-2")));
    LoadResult loaded = ps.load(directory);

    Path first = root.resolve("gen-000001");
    assertThat(full.checkpoint()).isEqualTo(first.toString());
    assertThat(namesIn(first)).containsExactly("manifest", "part-00000", "part-00001");
    assertThat(full.bytes())
        .isEqualTo(
            Files.size(first.resolve("part-00000")) + Files.size(first.resolve("part-00001")));
    assertThat(List.of(full.rows(), full.denseElements(), full.isDelta()))
        .isEqualTo(List.of(100L, 11L, false));
    assertThat(List.of(delta.rows(), delta.denseElements(), delta.isDelta()))
        .isEqualTo(List.of(8L, 0L, true));
    assertThat(List.of(loaded.rows(), loaded.denseElements(), loaded.changed()))
        .isEqualTo(List.of(103L, 11L, true));
    assertThat(loaded.checkpoint()).isEqualTo(delta.checkpoint());
    assertThat(loaded.tables()).isEqualTo(full.tables()).containsExactly("items", "layer");
    assertThat(loaded.metadata()).isEqualTo(Map.of("file", "día-2"));
    assertThat(ps.load(full.checkpoint()).metadata())
        .isEqualTo(Map.of("file", "día-1", "line", "7"));
  }

  @Test
  void loadUndoesLaterTrainingAndLeavesOtherTablesAlone() {
    createEveryKind(ps, 1003);
    train(ps, 1, 200);
    Snapshot saved = site.snapshot();
    ps.save(directory);
    train(ps, 2, 400);
    ps.sparseTable("adam").setLearningRate(0.5f);
    SparseTable later = ps.sparseTable(sparse("later").build());
    setRows(later, 0, 1, 9);

    ps.load(directory);

    assertThat(later.lookup(new long[] {0})).isEqualTo(rowsOf(9));
    ps.dropTable("later");
    assertThat(site.snapshot()).isEqualTo(saved);
  }

  @Test
  void handlesAndIdsSurvive() {
    ps.sparseTable(sparse("first").build());
    SparseTable items = ps.sparseTable(sparse("items").build());
    DenseTable layer = ps.denseTable(dense("layer", 3).build());
    setRows(items, 0, 2, 5);
    layer.set(filled(3, 5));
    ps.save(directory);
    ps.dropTable("layer");

    ps.load(directory);
    items.push(keysBelow(2), rowsOf(1, 2));

    assertThat(items.lookup(keysBelow(2))).isEqualTo(rowsOf(4, 3));
    assertThat(weightsOf(layer)).containsOnly(5);
    try (Site other = Site.of(1)) {
      SparseTable own = other.ps().sparseTable(sparse("items").build());
      other.ps().load(directory);

      assertThat(own.lookup(keysBelow(2))).isEqualTo(rowsOf(5, 5));
      assertThat(other.ps().sparseTable("items").id()).isEqualTo(own.id()).isZero();
      assertThat(other.ps().denseTable("layer").id()).isEqualTo(layer.id());
      assertThat(other.ps().sparseTable("first").id()).as("its id was taken").isEqualTo(3);
      assertThat(other.ps().sparseTable(sparse("next").build()).id()).isEqualTo(4);
    }
  }

  @Test
  void sightingsAndAgesCarryOn() {
    SparseTable table =
        ps.sparseTable(sparse("t").admission(Admission.afterSightings(3)).keepAges(true).build());
    setRows(table, 1, 2, 1);
    table.shrink(2);
    setRows(table, 2, 3, 2);
    table.pull(new long[] {7, 7, 8});
    ps.save(directory);

    try (Site other = Site.of(3)) {
      other.ps().load(directory);
      SparseTable loaded = other.ps().sparseTable("t");
      loaded.pull(new long[] {7, 8});

      assertThat(rowsWithState(loaded)).containsOnlyKeys(1L, 2L, 7L);
      assertThat(loaded.shrink(2)).isOne();
      assertThat(rowsWithState(loaded)).containsOnlyKeys(2L, 7L);
    }
  }

  @Test
  void tablesSavedOneByOneShareADirectory() {
    SparseTable a = ps.sparseTable(sparse("a").build());
    SparseTable b = ps.sparseTable(sparse("b").build());
    setRows(a, 0, 3, 1);
    setRows(b, 0, 5, 1);
    ps.save(directory, FULL.withTables("a").withMetadata(Map.of("a", "1")));
    assertThat(b.save(directory).rows()).isEqualTo(5);
    setRows(b, 0, 6, 2);
    ps.save(directory, FULL.withTables("b").withMetadata(Map.of("b", "2")));
    ps.clearAll();

    assertThat(namesIn(root)).containsExactly("gen-000001", "gen-000003");
    assertThat(a.load(directory).tables()).containsExactly("a");
    assertThat(List.of(a.stats().rows(), b.stats().rows())).containsExactly(3L, 0L);
    assertThat(ps.load(directory).metadata()).isEqualTo(Map.of("a", "1", "b", "2"));
    assertThat(b.lookup(keysBelow(6))).containsOnly(2);
  }

  @Test
  void theNewestCheckpointsStayWithWhatTheyBuildOn() throws IOException {
    SparseTable table = ps.sparseTable(sparse("t").build());
    List<SaveOptions> series = List.of(FULL, DELTA, DELTA, FULL, DELTA, FULL, FULL);
    List<String> kept = new ArrayList<>();
    for (int i = 0; i < series.size(); i++) {
      setRows(table, i, i + 1, 1);
      ps.save(directory, series.get(i).withKeep(2));
      kept.add(String.join("", namesIn(root)).replace("gen-00000", ""));
    }
    assertThat(kept).containsExactly("1", "12", "123", "1234", "45", "456", "67");
    assertThat(ps.load(root.resolve("gen-000006").toString()).rows()).isEqualTo(6);

    Files.writeString(root.resolve("gen-000006/notes.txt"), "mine");
    assertThat(ps.save(directory, DELTA).isDelta()).as("it holds 6, and 7 is the newest").isFalse();
    assertThat(namesIn(root)).containsExactly("gen-000006", "gen-000008");
    assertThat(namesIn(root.resolve("gen-000006"))).containsExactly("notes.txt");
  }

  @Test
  void deltaWithNothingToBuildOnIsSavedWhole() throws IOException {
    SparseTable table = ps.sparseTable(sparse("t").build());
    setRows(table, 0, 10, 1);
    assertThat(ps.save(directory, DELTA).rows()).as("the first").isEqualTo(10);
    assertThat(ps.save(directory, DELTA).rows()).isZero();

    ps.save(root.resolveSibling("elsewhere").toString());
    assertThat(ps.save(directory, DELTA).rows()).as("after a save elsewhere").isEqualTo(10);

    Files.delete(root.resolve("gen-000003/part-00001"));
    assertThat(ps.save(directory, DELTA).rows()).as("after damage").isEqualTo(10);

    table.clear();
    setRows(table, 20, 22, 1);
    assertThat(ps.save(directory, DELTA).isDelta()).as("after a clear").isFalse();
    assertThat(ps.load(directory).rows()).isEqualTo(2);
  }

  @Test
  void widestRowsAndExtremeKeysComeBack() {
    SparseTable wide =
        ps.sparseTable(
            SparseSpec.builder("wide", SparseSpec.MAX_DIM).optimizer(Optimizer.adam(1)).build());
    ps.sparseTable(sparse("empty").build());
    ps.denseTable(dense("unused", 5).initializer(Initializer.uniform(0, 1)).build());
    train(wide, new Random(1), new long[] {0, -1, Long.MIN_VALUE, Long.MAX_VALUE});
    ps.save(directory);

    try (Site other = Site.of(3)) {
      other.ps().load(directory);
      assertThat(other.snapshot()).isEqualTo(site.snapshot());
    }
  }

  @Test
  void saveWaitsForTheCallsBeforeIt() {
    SparseTable table = ps.sparseTable(sparse("t").build());
    for (int i = 0; i < 50; i++) {
      CompletableFuture<Void> unused = table.pushAsync(new long[] {i}, rowsOf(1));
    }
    assertThat(ps.saveAsync(directory).join().rows()).isEqualTo(50);
  }

  @Test
  void findingACheckpointChangesNothing() {
    assertThat(ps.findCheckpoint(directory)).isEmpty();
    SparseTable table = ps.sparseTable(sparse("t").build());
    SaveResult saved = ps.save(directory, FULL.withMetadata(Map.of("epoch", "3")));
    setRows(table, 0, 1, 1);

    CheckpointInfo found = ps.findCheckpoint(directory).orElseThrow();

    assertThat(found.checkpoint()).isEqualTo(saved.checkpoint());
    assertThat(found.tables()).containsExactly("t");
    assertThat(found.metadata()).isEqualTo(Map.of("epoch", "3"));
    assertThat(ps.findCheckpointAsync(directory).join()).contains(found);
    assertThat(table.stats().rows()).isOne();
  }

  @Test
  void anotherSpecIsRefusedBeforeAnyTableChanges() {
    setRows(ps.sparseTable(sparse("a").build()), 0, 3, 1);
    ps.sparseTable(sparse("b").build());
    ps.sparseTable(sparse("c").build());
    ps.save(directory);
    setRows(ps.sparseTable("a"), 0, 3, 2);
    ps.dropTable("b");
    ps.dropTable("c");
    ps.sparseTable(sparse("c").optimizer(Optimizer.adam(1)).build());
    Snapshot before = site.snapshot();

    assertThatExceptionOfType(PsInvalidCallException.class)
        .isThrownBy(() -> ps.load(directory))
        .withMessageContainingAll("table c", "adam", "sgd", "drop it");
    assertThat(site.snapshot()).isEqualTo(before);
  }

  @Test
  void mistakesAreExplained() throws IOException {
    assertThatThrownBy(() -> ps.save(directory)).hasMessageContaining("no tables to save");
    ps.sparseTable(sparse("items").build());
    assertThatExceptionOfType(PsCheckpointException.class)
        .isThrownBy(() -> ps.load(directory))
        .withMessageContaining("there is no checkpoint in " + directory);
    assertThatExceptionOfType(PsInvalidCallException.class)
        .isThrownBy(() -> ps.save(directory, FULL.withTables("item")))
        .withMessageContainingAll("'item'", "[items]");
    assertThat(root).doesNotExist();

    String generation = ps.save(directory).checkpoint();
    assertThatExceptionOfType(PsInvalidCallException.class)
        .isThrownBy(() -> ps.load(directory, LoadOptions.defaults().withTables("item")))
        .withMessageContainingAll("'item'", "[items]");
    assertThatThrownBy(() -> ps.save(generation)).hasMessageContaining("the directory above it");
    Path file = Files.createFile(root.resolve("file"));
    assertThatExceptionOfType(PsCheckpointException.class)
        .isThrownBy(() -> ps.save(file.toString()))
        .withMessageContaining(file + ": it is not a directory");
    assertThatIllegalArgumentException().isThrownBy(() -> ps.save(" "));
  }

  @Test
  void metadataMayFillOneMebibyte() {
    ps.sparseTable(sparse("t").build());
    Map<String, String> most = Map.of("k", "v".repeat((1 << 20) - 1));
    ps.save(directory, FULL.withMetadata(most));

    assertThat(ps.load(directory).metadata().equals(most)).isTrue();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> FULL.withMetadata(Map.of("kk", most.get("k"))))
        .withMessageContaining("1 MiB");
  }

  @Test
  void serversThatDoNotShareTheDirectorySaySo(@TempDir Path disks) {
    var started = new AtomicInteger();
    try (var apart =
            new ManualCluster(
                    2,
                    server -> server.dataDirectory(disks.resolve("" + started.getAndIncrement())))
                .startAll();
        PsClient client = PsClient.connect(apart.servers())) {
      setRows(client.sparseTable(sparse("t").build()), 0, 4, 1);
      ps.sparseTable(sparse("t").build());
      ps.save(disks.resolve("0/old").toString());

      for (Runnable call : List.<Runnable>of(() -> client.save("new"), () -> client.load("old"))) {
        assertThatExceptionOfType(PsCheckpointException.class)
            .isThrownBy(call::run)
            .withMessageContainingAll(apart.address(1), "all servers must share it");
      }
      assertThat(disks.resolve("0/new")).isEmptyDirectory();
      assertThat(client.sparseTable("t").stats().rows()).isEqualTo(4);
    }
  }

  @Test
  void paddlesCommandsActOnTheWholeClusterAtRankZero() {
    SparseTable a = ps.sparseTable(sparse("a").build());
    SparseTable b = ps.sparseTable(sparse("b").build());
    setRows(a, 0, 7, 1);
    setRows(b, 0, 4, 1);
    try (var first = new PlainStub(site.cluster().server(0));
        var second = new PlainStub(site.cluster().server(1))) {
      second.succeed(paddle(PsCmdID.PS_SAVE_ALL_TABLE, PlainStub.NO_TABLE, "0"));
      assertThat(root).doesNotExist();
      assertThat(
              first.call(paddle(PsCmdID.PS_SAVE_ALL_TABLE, PlainStub.NO_TABLE, "0")).getErrCode())
          .isEqualTo(11);
      setRows(b, 3, 5, 2);
      assertThat(first.call(paddle(PsCmdID.PS_SAVE_ONE_TABLE, b.id(), "delta")).getErrCode())
          .isEqualTo(2);
      Snapshot saved = site.snapshot();
      ps.clearAll();

      second.succeed(paddle(PsCmdID.PS_LOAD_ALL_TABLE, PlainStub.NO_TABLE, "0"));
      first.succeed(paddle(PsCmdID.PS_LOAD_ONE_TABLE, b.id(), "0"));
      assertThat(List.of(a.stats().rows(), b.stats().rows())).containsExactly(0L, 5L);
      first.succeed(paddle(PsCmdID.PS_LOAD_ALL_TABLE, PlainStub.NO_TABLE, "0"));
      assertThat(site.snapshot()).isEqualTo(saved);

      ps.dropTable("b");
      second.succeed(paddle(PsCmdID.PS_LOAD_ONE_TABLE, b.id(), "0"));
      first.succeed(paddle(PsCmdID.PS_LOAD_ONE_TABLE, b.id(), "0"));
      assertThat(site.snapshot()).isEqualTo(saved);
    }
  }

  @Test
  void paddlesCommandsExplainMistakes() {
    ps.sparseTable(sparse("t").build());
    ps.save(directory);
    try (var stub = new PlainStub(site.cluster().server(0))) {
      assertThat(stub.refuse(paddle(PsCmdID.PS_SAVE_ONE_TABLE, 0, "9"))).contains("mode", "'9'");
      assertThat(stub.refuse(paddle(PsCmdID.PS_SAVE_ONE_TABLE, 0, "0").clearParams()))
          .contains("params[0] must be the directory");
      assertThat(stub.refuse(paddle(PsCmdID.PS_SAVE_ONE_TABLE, 8, "0"))).contains("the id 8");
      assertThat(stub.refuse(paddle(PsCmdID.PS_LOAD_ONE_TABLE, 8, "0"))).contains("the id 8");
      assertThat(stub.refuse(paddle(PsCmdID.PS_LOAD_ONE_TABLE, 0, "0").clearTableId()))
          .contains("table_id");
    }
  }

  private PsRequestMessage.Builder paddle(PsCmdID command, int table, String mode) {
    return PlainStub.command(command.getNumber(), table)
        .addParams(ByteString.copyFromUtf8(directory))
        .addParams(ByteString.copyFromUtf8(mode));
  }
}
