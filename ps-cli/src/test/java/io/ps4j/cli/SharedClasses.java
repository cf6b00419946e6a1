package io.ps4j.cli;

import java.io.File;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** An archive of the jar's loaded classes, which halves the start of the tests' many JVMs. */
final class SharedClasses {
  private static final String NO_OPTIMISER = "-XX:TieredStopAtLevel=1";

  private SharedClasses() {}

  private static final class Archive {
    static final File FILE = make();

    private static File make() {
      String name = "ps4j-classes-" + ProcessHandle.current().pid() + ".jsa";
      File file = new File(System.getProperty("java.io.tmpdir"), name);
      file.deleteOnExit();
      var options = Map.of("JAVA_OPTS", NO_OPTIMISER + " -XX:ArchiveClassesAtExit=" + file);
      try (var run = Ps4jProcess.startAsIs(options, "train", "--model", "lr", "--epochs", "1")) {
        run.awaitExit();
      }
      return file;
    }
  }

  /** None where the JVM has made no archive. An archive needs the usual alignment of objects. */
  static List<String> flags() {
    return Archive.FILE.exists()
        ? List.of("-XX:ObjectAlignmentInBytes=8", "-XX:SharedArchiveFile=" + Archive.FILE)
        : List.of();
  }

  /** Servers keep the script's alignment, unless they run in a light form and not short of heap. */
  static Map<String, String> addTo(Map<String, String> environment, List<String> arguments) {
    String options = environment.getOrDefault("JAVA_OPTS", "");
    boolean isLight = options.contains(NO_OPTIMISER) && !options.contains("OutOfMemory");
    if (environment.containsKey("JAVA_HOME")
        || arguments.contains("bench")
        || (arguments.contains("serve") && !isLight)) {
      return environment;
    }
    Map<String, String> shared = new HashMap<>(environment);
    shared.put("JAVA_OPTS", options + " " + String.join(" ", flags()));
    return shared;
  }
}
