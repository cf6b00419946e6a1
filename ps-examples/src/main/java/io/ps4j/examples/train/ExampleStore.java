package io.ps4j.examples.train;

import io.ps4j.examples.data.Example;
import io.ps4j.examples.data.Examples;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Parsed examples, kept in bounded memory so that no epoch parses text again.
 *
 * <p>Examples are packed into small blocks. To shuffle, the buffer is filled with blocks taken at
 * even steps through the whole store, so even a file sorted by its label gives well-mixed batches.
 */
final class ExampleStore implements Examples, AutoCloseable {
  private static final int BLOCK_HEAP_BYTES = 16 << 10;
  private static final int EXAMPLE_HEAP_BYTES = 96;
  private static final int HEADER_BYTES = Float.BYTES + Integer.BYTES;
  private static final int FEATURE_BYTES = Long.BYTES + Float.BYTES + 1;

  private final Spool blocks;
  private final long bufferBytes;
  private final List<Example> pending = new ArrayList<>();
  private long pendingHeapBytes;
  private long heapBytes;
  private long size;

  /** Uses half of {@code bufferBytes} at all times, and all of them more while shuffling. */
  ExampleStore(long bufferBytes) {
    this.bufferBytes = bufferBytes;
    blocks = new Spool(bufferBytes / 2);
  }

  long size() {
    return size;
  }

  void add(Example example) {
    long bytes = EXAMPLE_HEAP_BYTES + (long) FEATURE_BYTES * example.size();
    pending.add(example);
    pendingHeapBytes += bytes;
    heapBytes += bytes;
    size++;
    if (pendingHeapBytes >= BLOCK_HEAP_BYTES) {
      packPending();
    }
  }

  @Override
  public void forEach(Consumer<Example> action) {
    packPending();
    for (int block = 0; block < blocks.size(); block++) {
      unpack(block, action);
    }
  }

  Examples shuffled(Random random) {
    return action -> forEachShuffled(random, action);
  }

  /** Passes every example to {@code action} once, in an order that {@code random} decides. */
  void forEachShuffled(Random random, Consumer<Example> action) {
    packPending();
    int fills = Math.toIntExact(heapBytes / bufferBytes + 1);
    List<Integer> firstBlocks = new ArrayList<>(IntStream.range(0, fills).boxed().toList());
    Collections.shuffle(firstBlocks, random);
    for (int firstBlock : firstBlocks) {
      List<Example> buffer = new ArrayList<>();
      for (int block = firstBlock; block < blocks.size(); block += fills) {
        unpack(block, buffer::add);
      }
      Collections.shuffle(buffer, random);
      buffer.forEach(action);
    }
  }

  @Override
  public void close() {
    blocks.close();
  }

  private void packPending() {
    if (pending.isEmpty()) {
      return;
    }
    int features = pending.stream().mapToInt(Example::size).sum();
    ByteBuffer block =
        ByteBuffer.allocate(HEADER_BYTES * pending.size() + FEATURE_BYTES * features);
    for (Example example : pending) {
      block.putFloat(example.label()).putInt(example.size());
      for (int i = 0; i < example.size(); i++) {
        block.put((byte) example.field(i)).putLong(example.key(i)).putFloat(example.value(i));
      }
    }
    blocks.add(block.array());
    pending.clear();
    pendingHeapBytes = 0;
  }

  private void unpack(int index, Consumer<Example> action) {
    Example.Builder example = new Example.Builder();
    for (ByteBuffer block = blocks.get(index); block.hasRemaining(); ) {
      float label = block.getFloat();
      for (int features = block.getInt(); features > 0; features--) {
        example.add(block.get(), block.getLong(), block.getFloat());
      }
      action.accept(example.build(label));
    }
  }
}
