package io.ps4j.cli.checkpoint;

import static io.ps4j.cli.checkpoint.Models.keys;
import static io.ps4j.cli.checkpoint.Models.namesIn;
import static io.ps4j.cli.checkpoint.Models.plain;
import static io.ps4j.cli.checkpoint.Models.push;
import static io.ps4j.cli.checkpoint.Models.rowsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.ps4j.cli.Ps4jProcess;
import io.ps4j.cli.ServerProcesses;
import io.ps4j.client.PsCheckpointException;
import io.ps4j.client.PsClient;
import io.ps4j.client.SaveMode;
import io.ps4j.client.SaveOptions;
import io.ps4j.client.SparseTable;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Server 1 cannot write a file beyond 256 KiB. Its data directory lies inside that of server 0, so
 * the two share an absolute path into it, but no relative one.
 */
class DiskFaultsIT {
  private static Path outer;
  private static Path inner;
  private static ServerProcesses cluster;
  private static PsClient ps;
  private static SparseTable table;

  @BeforeAll
  static void start(@TempDir Path data) throws IOException {
    outer = data.toRealPath();
    inner = outer.resolve("inner");
    cluster =
        ServerProcesses.launch(
            2,
            (rank, arguments) ->
                Ps4jProcess.startWithFileLimit(
                    rank == 0 ? 1 << 20 : 256,
                    Ps4jProcess.LIGHT,
                    ServerProcesses.plus(arguments, "--data-dir", rank == 0 ? outer : inner)));
    ps = PsClient.connect(cluster.servers());
    table = ps.sparseTable(plain("items").build());
  }

  @BeforeEach
  void fill() {
    table.clear();
    push(table, -1, keys(0, 100));
  }

  @AfterAll
  static void stop() {
    cluster.close();
    ps.close();
  }

  @Test
  void aFailingDiskHarmsNeitherTheEarlierCheckpointNorTheTables() throws IOException {
    Path directory = inner.resolve("full");
    ps.save(directory.toString());
    var saved = rowsOf(table);
    push(table, -1, keys(0, 50_000));

    assertThatExceptionOfType(PsCheckpointException.class)
        .isThrownBy(() -> ps.save(directory.toString()))
        .withMessageContainingAll(cluster.address(1), "cannot write", "part-00001");

    assertThat(namesIn(directory)).containsExactly("gen-000001");
    assertThat(table.stats().rows()).isEqualTo(50_000);
    ps.load(directory.toString());
    assertThat(rowsOf(table)).isEqualTo(saved);
  }

  @Test
  void theDeltaAfterAFailedSaveLosesNoChange() {
    String directory = inner.resolve("delta").toString();
    var delta = SaveOptions.defaults().withMode(SaveMode.DELTA);
    ps.save(directory);
    push(table, -1, keys(0, 50_000));
    assertThatExceptionOfType(PsCheckpointException.class)
        .isThrownBy(() -> ps.save(directory, delta));
    table.remove(keys(200, 50_000));
    var live = rowsOf(table);

    ps.save(directory, delta);

    table.clear();
    ps.load(directory);
    assertThat(rowsOf(table)).isEqualTo(live);
  }

  @Test
  void aSaveSaysWhenTheServersDoNotShareItsDirectory() {
    assertThatExceptionOfType(PsCheckpointException.class)
        .isThrownBy(() -> ps.save("apart"))
        .withMessageContainingAll(cluster.address(1), "all servers must share it");

    assertThat(outer.resolve("apart")).isEmptyDirectory();
    assertThat(inner.resolve("apart")).doesNotExist();
  }

  @Test
  void aLoadSaysSoTooAndChangesNothing() {
    ps.save(inner.resolve("shared").toString());
    push(table, -1, 1, 2);
    var live = rowsOf(table);

    assertThatExceptionOfType(PsCheckpointException.class)
        .isThrownBy(() -> ps.load("inner/shared"))
        .withMessageContainingAll(cluster.address(1), "all servers must share it");

    assertThat(rowsOf(table)).isEqualTo(live);
  }
}
