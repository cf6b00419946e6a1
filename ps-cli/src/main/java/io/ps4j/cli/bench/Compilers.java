package io.ps4j.cli.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The time that JIT compilers have taken, which a measurement must not share the cores with. */
final class Compilers {
  /** In a thread's stat file: its name, and then its user and system time as fields 14 and 15. */
  private static final Pattern COMPILER_THREAD =
      Pattern.compile("\\(C[12] Compiler.*\\)(?: \\S+){11} (\\d+) (\\d+)");

  private static final long MILLIS_PER_TICK = 10;

  private Compilers() {}

  /** In this JVM, and in the servers that it has started. */
  static long millis() {
    return ownMillis() + ProcessHandle.current().descendants().mapToLong(Compilers::millisOf).sum();
  }

  /** 0 without /proc. It falls when an idle compiler thread ends. */
  static long millisOf(ProcessHandle jvm) {
    try (Stream<Path> threads = Files.list(Path.of("/proc", Long.toString(jvm.pid()), "task"))) {
      return threads.mapToLong(Compilers::ticksOf).sum() * MILLIS_PER_TICK;
    } catch (IOException | UncheckedIOException absent) {
      return 0;
    }
  }

  private static long ticksOf(Path thread) {
    try {
      Matcher stat = COMPILER_THREAD.matcher(Files.readString(thread.resolve("stat")));
      return stat.find() ? Long.parseLong(stat.group(1)) + Long.parseLong(stat.group(2)) : 0;
    } catch (IOException ended) {
      return 0;
    }
  }

  private static long ownMillis() {
    CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
    return compiler != null && compiler.isCompilationTimeMonitoringSupported()
        ? compiler.getTotalCompilationTime()
        : 0;
  }
}
