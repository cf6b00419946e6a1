package io.ps4j.server.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.ps4j.proto.internal.SharedMemory;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A server's directory goes with it, however it ends. */
class SharedMemoryHomeTest {
  @TempDir private Path root;

  private Path place(String name) {
    return root.resolve(SharedMemory.DIRECTORY_PREFIX + name);
  }

  @Test
  void closeLeavesNothingNotEvenAFileThatWasNeverMapped() throws IOException {
    try (var place = new SharedMemoryHome(place("a"), FileChannel::lock)) {
      Path mapped = Files.write(SharedMemory.file(place.directory, 1), new byte[8]);
      Files.createFile(SharedMemory.file(place.directory, 3));
      SharedMemoryHome.unmap(place.map(1));
      assertThat(mapped).doesNotExist();
    }
    assertThat(root).isEmptyDirectory();
  }

  @Test
  void aRefusedLockLeavesNoChannelAndNoDirectory() {
    List<FileChannel> opened = new ArrayList<>();
    SharedMemoryHome.Locker refusing =
        file -> {
          opened.add(file);
          throw new IOException("No locks available");
        };

    assertThatIOException()
        .isThrownBy(() -> new SharedMemoryHome(place("a"), refusing))
        .withMessage("No locks available");

    assertThat(opened).map(FileChannel::isOpen).containsExactly(false);
    assertThat(root).isEmptyDirectory();
  }

  @Test
  void aSweepRemovesLeftoversAndSparesAllElse() throws IOException {
    Path killed = Files.createDirectory(place("killed"));
    Files.createFile(killed.resolve("lock"));
    Files.createFile(SharedMemory.file(killed, 1));
    Path lockless = Files.createDirectory(place("lockless"));
    Path young = Files.createDirectory(place("young"));
    Path unrelated = Files.createDirectory(root.resolve("unrelated"));
    Path precious = Files.createFile(unrelated.resolve("precious"));
    Path link = Files.createSymbolicLink(place("link"), unrelated);
    Instant limit = Instant.now().plusSeconds(3600);
    Files.setLastModifiedTime(young, FileTime.from(limit.plusSeconds(1)));

    try (var live = new SharedMemoryHome(place("live"), FileChannel::lock)) {
      SharedMemoryHome.sweep(root, limit);

      assertThat(List.of(killed, lockless)).noneMatch(Files::exists);
      assertThat(List.of(live.directory, young, precious, link)).allMatch(Files::exists);
    }
  }
}
