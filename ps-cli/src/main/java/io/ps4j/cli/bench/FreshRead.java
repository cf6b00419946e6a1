package io.ps4j.cli.bench;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A plain read that keeps what it reads, as a load must. It runs in a new JVM with the server's
 * flags, since only there is the heap untouched, and paged as the server's is.
 */
final class FreshRead implements Consumer<ByteBuffer> {
  /** Larger than the server's young generation, so that no collection copies an array. */
  private static final int ARRAY_BYTES = 40 << 20;

  private static final Pattern RESULT = Pattern.compile("read in (\\S+) s");

  private final List<ByteBuffer> kept = new ArrayList<>();
  private ByteBuffer current = ByteBuffer.allocate(0);

  private FreshRead() {}

  /** The seconds that the read took, without the JVM's start. */
  static double time(Children children, List<String> flags, Path directory) throws IOException {
    String said = children.runJava(flags, FreshRead.class, directory.toString());
    Matcher result = RESULT.matcher(said);
    if (!result.find()) {
      throw new IOException("the read into fresh memory failed: " + said.strip());
    }
    return Double.parseDouble(result.group(1));
  }

  /** Reads the directory that is named. */
  public static void main(String[] arguments) throws IOException {
    double seconds = PlainFiles.timeRead(Path.of(arguments[0]), new FreshRead());
    System.out.println("read in " + seconds + " s");
  }

  @Override
  public void accept(ByteBuffer block) {
    if (current.remaining() < block.remaining()) {
      kept.add(ByteBuffer.allocate(ARRAY_BYTES));
      current = kept.get(kept.size() - 1);
    }
    current.put(block);
  }
}
