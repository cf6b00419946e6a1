package io.ps4j.server.contract;

import static io.ps4j.server.contract.Checkpoints.DELTA;
import static io.ps4j.server.contract.Checkpoints.assertNothingIsCharged;
import static io.ps4j.server.contract.Checkpoints.flipBit;
import static io.ps4j.server.contract.Checkpoints.namesIn;
import static io.ps4j.server.contract.Checkpoints.setRows;
import static io.ps4j.server.contract.Fixtures.eventually;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ps4j.client.PsCheckpointException;
import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.table.SparseSpec;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test damages a full save with two deltas, and the live table has moved on since. */
class DamagedCheckpointTest {
  private final Site site = Site.of(2, server -> server.shards(2).memory(1 << 20));
  private final PsClient ps = site.ps();
  private Path root;
  private Snapshot live;

  @BeforeEach
  void saveThreeGenerations(@TempDir Path temporary) throws IOException {
    root = temporary.toRealPath();
    SparseTable table = ps.sparseTable(SparseSpec.builder("t", 1).build());
    for (int save = 1; save <= 3; save++) {
      setRows(table, 0, 4, save);
      table.remove(new long[] {save});
      ps.save(root.toString(), DELTA);
    }
    setRows(table, 0, 6, 9);
    live = site.snapshot();
  }

  @AfterEach
  void nothingHasChangedOrLeaked() {
    try (site) {
      assertThat(site.snapshot()).isEqualTo(live);
      assertNothingIsCharged(ps);
      eventually().untilAsserted(() -> assertThat(openFiles()).isEmpty());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"gen-000003/manifest", "gen-000003/part-00001", "gen-000001/part-00000"})
  void everyByteIsChecked(String name) throws IOException {
    Path file = root.resolve(name);
    for (int position = 0; position < Files.size(file); position++) {
      flipBit(file, position);
      assertRefused(file + " is damaged");
      flipBit(file, position);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"gen-000003/manifest", "gen-000002/manifest", "gen-000002/part-00001"})
  void shortLongAndMissingFilesAreNamed(String name) throws IOException {
    Path file = root.resolve(name);
    byte[] whole = Files.readAllBytes(file);
    for (int length : new int[] {0, 7, 24, whole.length / 2, whole.length - 1, whole.length + 1}) {
      Files.write(file, Arrays.copyOf(whole, length));
      assertRefused(file + " is damaged");
    }
    Files.delete(file);
    assertRefused(file + ": it is missing");
  }

  @Test
  void missingMiddleDeltaIsNamed() throws IOException {
    Files.move(root.resolve("gen-000002"), root.resolve("away"));
    assertRefused(root.resolve("gen-000002/manifest") + ": it is missing");
  }

  @Test
  void partsCannotStandInForEachOther() throws IOException {
    Path first = root.resolve("gen-000002/part-00000");
    Path second = root.resolve("gen-000002/part-00001");
    byte[] own = Files.readAllBytes(second);
    byte[] other = Files.readAllBytes(first);
    Files.write(first, own);
    Files.write(second, other);
    assertRefused(root.resolve("gen-000002/part-0000").toString());

    Files.write(first, other);
    Files.copy(root.resolve("gen-000003/part-00001"), second, StandardCopyOption.REPLACE_EXISTING);
    assertRefused(second + " is damaged");
  }

  @Test
  void generationOfAnotherRunIsRefused(@TempDir Path elsewhere) throws IOException {
    ps.save(elsewhere.toString());
    Files.move(root.resolve("gen-000001"), root.resolve("away"));
    Files.move(elsewhere.resolve("gen-000001"), root.resolve("gen-000001"));

    assertRefused(root.resolve("gen-000001") + " is not the save that the later ones build on");
  }

  @Test
  void renamedGenerationIsToldItsName() throws IOException {
    Files.move(root.resolve("gen-000003"), root.resolve("gen-000007"));
    assertRefused("it must be " + root.resolve("gen-000003"));
  }

  @Test
  void laterFormatIsToldFromDamage() throws IOException {
    Path file = root.resolve("gen-000003/manifest");
    ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file)).order(ByteOrder.LITTLE_ENDIAN);
    CRC32C crc = new CRC32C();
    crc.update(bytes.putInt(8, 99).array(), 0, bytes.limit() - 4);
    Files.write(file, bytes.putInt(bytes.limit() - 4, (int) crc.getValue()).array());

    assertRefused(file + " has format 99");
  }

  @Test
  void theRefusalNamesAnEarlierCheckpointThatLoads() throws IOException {
    flipBit(root.resolve("gen-000003/part-00001"), 50);
    Path earlier = root.resolve("gen-000002");
    assertRefused("to go back one checkpoint, load " + earlier);

    try (Site other = Site.of(1)) {
      assertThatThrownBy(() -> other.ps().load(root.toString())).hasMessageContaining("damaged");
      assertThat(other.ps().tables()).isEmpty();
      other.ps().load(earlier.toString());
      assertThat(other.ps().sparseTable("t").lookup(keysBelow(4))).containsExactly(2, 2, 0, 2);
    }
  }

  @Test
  void unfinishedSaveIsPassedOverAndClearedAway() throws IOException {
    Path unfinished = Files.createDirectory(root.resolve("gen-000004"));
    Files.createFile(unfinished.resolve("unfinished"));
    Files.writeString(unfinished.resolve("part-00000"), "half");

    assertThat(ps.findCheckpoint(root.toString()).orElseThrow().checkpoint())
        .endsWith("gen-000003");
    ps.save(root.toString());
    assertThat(namesIn(root)).containsExactly("gen-000005");
  }

  private void assertRefused(String reason) {
    assertThatExceptionOfType(PsCheckpointException.class)
        .isThrownBy(() -> ps.load(root.toString()))
        .withMessageContaining(reason);
  }

  /** Empty on a system that does not list them. */
  private List<Path> openFiles() {
    Path descriptors = Path.of("/proc/self/fd");
    List<Path> open = new ArrayList<>();
    for (String name : Files.isDirectory(descriptors) ? namesIn(descriptors) : List.<String>of()) {
      try {
        open.add(Files.readSymbolicLink(descriptors.resolve(name)));
      } catch (IOException closed) {
        // It was closed since it was listed.
      }
    }
    return open.stream().filter(file -> file.startsWith(root)).toList();
  }
}
