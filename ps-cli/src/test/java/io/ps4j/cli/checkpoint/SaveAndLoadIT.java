package io.ps4j.cli.checkpoint;

import static io.ps4j.cli.checkpoint.Models.DIM;
import static io.ps4j.cli.checkpoint.Models.adam;
import static io.ps4j.cli.checkpoint.Models.digestOf;
import static io.ps4j.cli.checkpoint.Models.keys;
import static io.ps4j.cli.checkpoint.Models.namesIn;
import static io.ps4j.cli.checkpoint.Models.plain;
import static io.ps4j.cli.checkpoint.Models.push;
import static io.ps4j.cli.checkpoint.Models.random;
import static io.ps4j.cli.checkpoint.Models.rowsOf;
import static io.ps4j.cli.checkpoint.Models.weightsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.ps4j.cli.Ps4jProcess;
import io.ps4j.cli.ServerProcesses;
import io.ps4j.client.PsCheckpointException;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.SaveMode;
import io.ps4j.client.SaveOptions;
import io.ps4j.client.SaveResult;
import io.ps4j.client.SparseTable;
import io.ps4j.table.Admission;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.WhenFull;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What three server processes save, they and others load again, or refuse without harm. */
class SaveAndLoadIT {
  private static final SaveOptions DELTA = SaveOptions.defaults().withMode(SaveMode.DELTA);

  private static Path data;
  private static ServerProcesses three;
  private static PsClient ps;

  @BeforeAll
  static void start(@TempDir Path parent) throws IOException {
    data = parent.toRealPath().resolve("made/by/serve");
    three = start(3);
    ps = PsClient.connect(three.servers());
  }

  @AfterEach
  void dropTables() {
    ps.status().tables().forEach(table -> ps.dropTable(table.spec().name()));
  }

  @AfterAll
  static void stop() {
    three.close();
    ps.close();
  }

  @Test
  void extremeKeysStayDistinct() {
    long[] keys = {0, -1, -2, Long.MIN_VALUE, Long.MAX_VALUE};
    SparseTable table = ps.sparseTable(plain("extreme").build());
    for (int i = 0; i < keys.length; i++) {
      push(table, -1 - i, keys[i]);
    }

    assertThat(ps.save("extreme").rows()).isEqualTo(5);
    ps.dropTable("extreme");
    assertThat(ps.load("extreme").rows()).isEqualTo(5);

    assertThat(ps.sparseTable("extreme").pull(keys))
        .containsExactly(1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 5, 5, 5, 5);
  }

  @Test
  void twoAndFiveServersGoOnWithTheSameBits() {
    ps.sparseTable(adam("items").initializer(Initializer.normal(0, 1)).build());
    ps.denseTable(DenseSpec.builder("net", 1003).optimizer(Optimizer.adam(0.01f)).build());
    step(ps, 1);
    step(ps, 2);
    assertThat(ps.save("moved").rows()).isEqualTo(100_000);
    List<Object> saved = bitsOf(ps);
    step(ps, 3);
    List<Object> uninterrupted = bitsOf(ps);
    assertThat(uninterrupted).doesNotContainAnyElementsOf(saved);

    for (int servers : new int[] {2, 5}) {
      try (var cluster = start(servers);
          PsClient other = PsClient.connect(cluster.servers())) {
        other.load("moved");
        assertThat(bitsOf(other)).isEqualTo(saved);
        step(other, 3);
        assertThat(bitsOf(other)).isEqualTo(uninterrupted);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "flip, part-00000",
    "flip, part-00002",
    "flip, manifest",
    "cut, part-00001",
    "cut, manifest",
    "delete, part-00000",
    "delete, part-00002",
    "delete, manifest"
  })
  void damageIsRefusedByFileNameAndHarmsNothingElse(String damage, String name) throws IOException {
    String directory = damage + "-" + name;
    SparseTable table = ps.sparseTable(adam("items").build());
    push(table, 1, keys(0, 1000));
    String earlier = ps.save(directory).checkpoint();
    var earlierRows = rowsOf(table);
    push(table, 2, keys(500, 1500));
    Path file = Path.of(ps.save(directory, SaveOptions.defaults().withKeep(2)).checkpoint(), name);
    push(table, 3, keys(1000, 2000));
    var liveRows = rowsOf(table);

    byte[] bytes = Files.readAllBytes(file);
    switch (damage) {
      case "flip" -> {
        bytes[bytes.length / 2] ^= 1;
        Files.write(file, bytes);
      }
      case "cut" -> Files.write(file, Arrays.copyOf(bytes, bytes.length - 1));
      default -> Files.delete(file);
    }

    assertThatExceptionOfType(PsCheckpointException.class)
        .isThrownBy(() -> ps.load(directory))
        .withMessageContaining(file.toString());
    assertThat(rowsOf(table)).isEqualTo(liveRows);
    ps.load(earlier);
    assertThat(rowsOf(table)).isEqualTo(earlierRows);
  }

  @Test
  void deltasCarryChangesAdditionsAndEvictionsAndNoneMayBeMissing() throws IOException {
    // All on server 0, so that only one budget has to be filled.
    long a = 3;
    long b = 6;
    long c = 9;
    var spec = SparseSpec.builder("cache", 64).optimizer(Optimizer.sgd(1)).whenFull(WhenFull.EVICT);
    SparseTable table = ps.sparseTable(spec.build());
    push(table, -1, a, c);
    ps.save("chain");
    for (long next = 100; table.lookup(new long[] {c})[0] != 0; next += 2000) {
      assertThat(next).as("keys pushed without evicting the coldest").isLessThan(500_000);
      push(table, -1, LongStream.range(next, next + 2000).map(key -> 3 * key).toArray());
      push(table, -1, a, b);
    }
    SaveResult middle = ps.save("chain", DELTA);
    push(table, -1, a);
    SaveResult last = ps.save("chain", DELTA);
    assertThat(middle.isDelta()).isTrue();
    assertThat(last.rows()).isEqualTo(1);
    List<Long> live = digestOf(table);
    float[] rows = table.lookup(new long[] {a, b});

    table.clear();
    ps.load("chain");

    assertThat(digestOf(table)).isEqualTo(live);
    assertThat(table.lookup(new long[] {a, b})).isEqualTo(rows).doesNotContain(0);
    assertThat(table.lookup(new long[] {c})).containsOnly(0);

    Files.move(Path.of(middle.checkpoint()), data.resolve("elsewhere"));
    assertThatExceptionOfType(PsCheckpointException.class)
        .isThrownBy(() -> ps.load("chain"))
        .withMessageContaining(middle.checkpoint());
    assertThat(digestOf(table)).isEqualTo(live);
  }

  @Test
  void sightingsAgesAndMomentsOutliveARestart() {
    long idle = 1;
    long busy = 2;
    long[] seenTwice = {3};
    var spec = adam("gated").admission(Admission.afterSightings(3)).keepAges(true).build();
    SparseTable table = ps.sparseTable(spec);
    table.pull(new long[] {idle, idle, idle, busy, busy, busy});
    push(table, 1, idle, busy);
    assertThat(table.shrink(100)).isZero();
    push(table, 2, busy);
    table.pull(seenTwice);
    table.pull(seenTwice);
    assertThat(ps.save("gated").rows()).isEqualTo(2);
    push(table, 3, busy);
    var uninterrupted = rowsOf(table);

    three.restart(0, 1, 2);
    ps.load("gated");

    push(table, 3, busy);
    assertThat(rowsOf(table)).isEqualTo(uninterrupted);
    table.pull(seenTwice);
    assertThat(rowsOf(table)).containsOnlyKeys(idle, busy, seenTwice[0]);
    assertThat(table.shrink(2)).isEqualTo(1);
    assertThat(rowsOf(table)).containsOnlyKeys(busy, seenTwice[0]);
  }

  @Test
  void nothingOutsideTheDataDirectoryIsWrittenOrRead(@TempDir Path outside) throws IOException {
    push(ps.sparseTable(plain("items").build()), 1, 7);
    Files.createSymbolicLink(data.resolve("link"), outside);

    for (String path :
        List.of(
            outside.toString(), "../beside", "in/../../beside", "link", "link/new", data + "-2")) {
      assertThatExceptionOfType(PsInvalidCallException.class)
          .isThrownBy(() -> ps.save(path))
          .withMessageContainingAll(path, "outside", "--data-dir");
      assertThatExceptionOfType(PsInvalidCallException.class)
          .isThrownBy(() -> ps.load(path))
          .withMessageContainingAll(path, "outside", "--data-dir");
    }

    assertThat(outside).isEmptyDirectory();
    assertThat(namesIn(data.resolve("..").normalize())).containsExactly("serve");
    ps.save(data.resolve("absolute").toString());
    assertThat(ps.load("in/../absolute").rows()).isEqualTo(1);
  }

  private static ServerProcesses start(int servers) {
    return ServerProcesses.start(
        servers, Ps4jProcess.LIGHT, "--data-dir", data, "--memory", "16MB");
  }

  private static void step(PsClient client, int seed) {
    client.sparseTable("items").push(keys(0, 100_000), random(100_000 * DIM, seed));
    client.denseTable("net").push(random(1003, seed));
  }

  private static List<Object> bitsOf(PsClient client) {
    return List.of(
        digestOf(client.sparseTable("items")),
        Arrays.toString(weightsOf(client.denseTable("net"))));
  }
}
