package io.ps4j.examples.train;

import io.ps4j.examples.data.Example;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Examples dealt to the workers in turn, each class apart. It counts every worker's share, and
 * keeps those of the ranks in this process. Once dealt, each share may go to a thread of its own.
 */
final class Shares implements AutoCloseable {
  private final Map<Integer, ExampleStore> kept = new HashMap<>();
  private final long[] sizes;
  private final long[] dealtByClass = new long[2];

  Shares(int workers, List<Integer> keptRanks, long bufferBytes) {
    sizes = new long[workers];
    keptRanks.forEach(rank -> kept.put(rank, new ExampleStore(bufferBytes)));
  }

  void add(Example example, int itsClass) {
    int rank = (int) (dealtByClass[itsClass]++ % sizes.length);
    sizes[rank]++;
    ExampleStore store = kept.get(rank);
    if (store != null) {
      store.add(example);
    }
  }

  ExampleStore of(int rank) {
    return Objects.requireNonNull(kept.get(rank));
  }

  /** Over all workers. */
  long size() {
    return Arrays.stream(sizes).sum();
  }

  long largest() {
    return Arrays.stream(sizes).max().orElseThrow();
  }

  @Override
  public void close() {
    kept.values().forEach(ExampleStore::close);
  }
}
