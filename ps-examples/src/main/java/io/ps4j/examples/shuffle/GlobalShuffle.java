package io.ps4j.examples.shuffle;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ps4j.client.Messenger;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsUnreachableException;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentSkipListMap;

/**
 * Paddle's global shuffle. Each worker has read its own files, which may hold one day or one label,
 * and sends each example to a random worker, so that every worker trains on a sample of the whole.
 */
public final class GlobalShuffle {
  /** The message type that this takes for itself. */
  public static final int MESSAGE_TYPE = 0;

  private static final int BATCH_BYTES = 256 << 10;

  private GlobalShuffle() {}

  /**
   * Returns this worker's share of all workers' examples. Every worker of the job calls it. The
   * same examples and seed give the same shares, in the same order. It does not change the given
   * list, so after a failure nothing is lost.
   */
  public static List<String> shuffle(PsClient ps, List<String> examples, long seed) {
    // A sender waits for each reply, so its batches come in order and one at a time.
    Map<Integer, List<String>> bySender = new ConcurrentSkipListMap<>();
    Messenger messenger = ps.messenger();
    messenger.handle(
        MESSAGE_TYPE,
        (sender, batch) -> {
          unpack(batch, bySender.computeIfAbsent(sender, any -> new ArrayList<>()));
          return new byte[0];
        });
    ps.barrier("shuffle begins"); // no worker still has the handler of an earlier shuffle

    var random = new SplittableRandom(new SplittableRandom(seed).nextLong() + ps.rank());
    List<ByteArrayOutputStream> batches = new ArrayList<>();
    while (batches.size() < ps.workerCount()) {
      batches.add(new ByteArrayOutputStream());
    }
    for (String example : examples) {
      int rank = random.nextInt(ps.workerCount());
      pack(example, batches.get(rank));
      if (batches.get(rank).size() >= BATCH_BYTES) {
        send(messenger, rank, batches.get(rank));
      }
    }
    for (int rank = 0; rank < ps.workerCount(); rank++) {
      send(messenger, rank, batches.get(rank));
    }
    awaitAll(ps);

    List<String> share = new ArrayList<>();
    bySender.values().forEach(share::addAll);
    bySender.clear(); // the handler stays registered, and would keep them
    Collections.shuffle(share, new Random(random.nextLong()));
    return share;
  }

  /** A barrier would also open if a worker had failed and closed, with examples still unsent. */
  private static void awaitAll(PsClient ps) {
    float[] done = new float[ps.workerCount()];
    done[ps.rank()] = 1;
    ps.allReduce(done);
    for (int rank = 0; rank < done.length; rank++) {
      if (done[rank] == 0) {
        throw new PsUnreachableException("worker " + rank + " left before the shuffle had ended");
      }
    }
  }

  private static void send(Messenger messenger, int rank, ByteArrayOutputStream batch) {
    if (batch.size() > 0) {
      messenger.send(rank, MESSAGE_TYPE, batch.toByteArray());
      batch.reset();
    }
  }

  private static void pack(String example, ByteArrayOutputStream batch) {
    byte[] bytes = example.getBytes(UTF_8);
    batch.writeBytes(ByteBuffer.allocate(Integer.BYTES).putInt(bytes.length).array());
    batch.writeBytes(bytes);
  }

  private static void unpack(byte[] batch, List<String> into) {
    for (ByteBuffer rest = ByteBuffer.wrap(batch); rest.hasRemaining(); ) {
      byte[] bytes = new byte[rest.getInt()];
      rest.get(bytes);
      into.add(new String(bytes, UTF_8));
    }
  }
}
