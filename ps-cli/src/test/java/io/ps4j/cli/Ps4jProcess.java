package io.ps4j.cli;

import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A real bin/ps4j process on the packaged jar. Closing it kills it. */
public final class Ps4jProcess implements AutoCloseable {
  public static final Path PROJECT = Path.of("..").toAbsolutePath().normalize();
  public static final Path JAR = PROJECT.resolve("ps-cli/target/ps4j.jar");

  /** For a JVM that does little work, and should start soon and stay small. */
  public static final Map<String, String> LIGHT =
      Map.of("JAVA_OPTS", "-XX:TieredStopAtLevel=1 -Xmx256m -XX:-UseTransparentHugePages");

  private static final Duration PATIENCE = Duration.ofMinutes(3);
  private static final Pattern READY = Pattern.compile("ready on (\\S+)");

  public record Result(int exitCode, String out, String err) {}

  private final Process process;
  private final Path out;
  private final Path err;

  private Ps4jProcess(Map<String, String> environment, List<String> command) throws IOException {
    out = Files.createTempFile("ps4j", ".out");
    err = Files.createTempFile("ps4j", ".err");
    var builder =
        new ProcessBuilder(command).redirectOutput(out.toFile()).redirectError(err.toFile());
    builder.environment().keySet().removeIf(name -> name.matches("PADDLE_.*|POD_IP|JAVA_OPTS"));
    builder.environment().put("PS4J_JAR", JAR.toString());
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    builder.environment().putAll(environment);
    process = builder.start();
  }

  public static Ps4jProcess start(Map<String, String> environment, String... arguments) {
    return startAsIs(SharedClasses.addTo(environment, List.of(arguments)), arguments);
  }

  static Ps4jProcess startAsIs(Map<String, String> environment, String... arguments) {
    return launch(environment, List.of(PROJECT.resolve("bin/ps4j").toString()), arguments);
  }

  /** As {@link #start}, on a disk that refuses to let any file grow beyond this size. */
  public static Ps4jProcess startWithFileLimit(
      int kibibytes, Map<String, String> environment, String... arguments) {
    String script = "ulimit -f " + kibibytes + " && exec \"$0\" \"$@\"";
    return launch(
        environment,
        List.of("bash", "-c", script, PROJECT.resolve("bin/ps4j").toString()),
        arguments);
  }

  /** A user's program, with the jar as its dependency. */
  public static Ps4jProcess startJava(Map<String, String> environment, String... arguments) {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classPath = JAR + File.pathSeparator + PROJECT.resolve("ps-cli/target/test-classes");
    List<String> program = new ArrayList<>(List.of(java, "-cp", classPath));
    program.addAll(SharedClasses.flags());
    return launch(environment, program, arguments);
  }

  public static Result run(String... arguments) {
    return run(Map.of(), arguments);
  }

  public static Result run(Map<String, String> environment, String... arguments) {
    try (Ps4jProcess process = start(environment, arguments)) {
      return process.awaitExit();
    }
  }

  public Result awaitExit() {
    process.onExit().orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
    return new Result(process.exitValue(), read(out), read(err));
  }

  /** Waits for a server's log line, and returns the address in it. */
  public String awaitReady() {
    await()
        .atMost(PATIENCE)
        .pollInterval(Duration.ofMillis(20))
        .until(() -> !process.isAlive() || READY.matcher(read(err)).find());
    Matcher ready = READY.matcher(read(err));
    if (!ready.find()) {
      throw new AssertionError("the server did not start: " + read(err));
    }
    return ready.group(1);
  }

  /** What it has written to standard output so far. */
  public String out() {
    return read(out);
  }

  /** What it has written to standard error so far. */
  public String err() {
    return read(err);
  }

  public long pid() {
    return process.pid();
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  /** Sends SIGTERM, and does not wait. */
  public void terminate() {
    process.destroy();
  }

  /** Sends a signal, such as TERM or STOP. */
  public void signal(String name) throws IOException, InterruptedException {
    new ProcessBuilder("bash", "-c", "kill -" + name + " " + process.pid()).start().waitFor();
  }

  @Override
  public void close() {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly().onExit().join();
    out.toFile().delete();
    err.toFile().delete();
  }

  private static Ps4jProcess launch(
      Map<String, String> environment, List<String> program, String[] arguments) {
    List<String> command = new ArrayList<>(program);
    command.addAll(List.of(arguments));
    try {
      return new Ps4jProcess(environment, command);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static String read(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
