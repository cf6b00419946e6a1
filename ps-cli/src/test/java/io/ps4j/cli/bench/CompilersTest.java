package io.ps4j.cli.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class CompilersTest {
  @Test
  void findsTheCompilerThreadsOfAJvmByItsProcess() {
    assumeThat(Path.of("/proc/self/task")).exists();

    assertThat(Compilers.millisOf(ProcessHandle.current())).isPositive();
  }

  @Test
  void countsNoOtherThread() throws IOException {
    Process busy = new ProcessBuilder("sh", "-c", "while :; do :; done").start();
    try {
      await().until(() -> busy.info().totalCpuDuration().orElseThrow().toMillis() > 50);

      assertThat(Compilers.millisOf(busy.toHandle())).isZero();
    } finally {
      busy.destroyForcibly();
    }
  }
}
