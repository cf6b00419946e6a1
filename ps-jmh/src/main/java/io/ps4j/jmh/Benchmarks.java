package io.ps4j.jmh;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.openjdk.jmh.Main;

/** Runs JMH with the JVM flags that {@code bin/ps4j} gives a server. */
final class Benchmarks {
  private static final Pattern SERVE_FLAGS =
      Pattern.compile("\\bserve\\)(?:(?!;;).)*?flags\\+=\\(([^)$]*)\\)", Pattern.DOTALL);

  private Benchmarks() {}

  /** Takes JMH's arguments. Flags given with {@code -jvmArgsAppend} override a server's. */
  public static void main(String[] arguments) throws IOException {
    List<String> all = new ArrayList<>();
    all.add("-jvmArgsPrepend=-XX:+IgnoreUnrecognizedVMOptions " + String.join(" ", serveFlags()));
    all.addAll(List.of(arguments));
    Main.main(all.toArray(String[]::new));
  }

  static List<String> serveFlags() throws IOException {
    try (InputStream launcher = Benchmarks.class.getResourceAsStream("ps4j")) {
      byte[] script = Objects.requireNonNull(launcher, "the copy of bin/ps4j").readAllBytes();
      Matcher flags = SERVE_FLAGS.matcher(new String(script, UTF_8));
      if (!flags.find()) {
        throw new IOException("bin/ps4j has no literal flags+=(...) under serve)");
      }
      return List.of(flags.group(1).strip().split("\\s+", -1));
    }
  }
}
