package io.ps4j.cli.bench;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Where the client runs. */
record Machine(String processor, int cores, String system, String jdk, List<String> flags) {
  static Machine current() {
    String architecture = System.getProperty("os.arch");
    return new Machine(
        procField("cpuinfo", "model name").orElse(architecture),
        Runtime.getRuntime().availableProcessors(),
        System.getProperty("os.name") + " " + System.getProperty("os.version") + " " + architecture,
        System.getProperty("java.vm.name") + " " + Runtime.version(),
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
            .filter(Machine::isTuningFlag)
            .toList());
  }

  static boolean isTuningFlag(String argument) {
    return argument.matches("(-X|--add-modules).*")
        && !argument.matches("-Xlog.*|-XX:.IgnoreUnrecognizedVMOptions");
  }

  /** The value of a {@code name: value} line in a file under /proc, on systems that have it. */
  static Optional<String> procField(String file, String name) {
    try {
      return Files.readAllLines(Path.of("/proc", file)).stream()
          .filter(line -> line.startsWith(name))
          .map(line -> line.substring(line.indexOf(':') + 1).strip())
          .findFirst();
    } catch (IOException absent) {
      return Optional.empty();
    }
  }
}
