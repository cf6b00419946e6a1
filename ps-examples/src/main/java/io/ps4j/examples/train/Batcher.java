package io.ps4j.examples.train;

import io.ps4j.examples.data.Example;
import io.ps4j.examples.data.Examples;
import io.ps4j.examples.model.Batch;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Groups examples into batches. */
final class Batcher {
  /** Ends a batch of very wide examples early, since a model holds several floats a feature. */
  static final int MAX_FEATURES = 1 << 16;

  private final List<Example> examples = new ArrayList<>();
  private int features;
  private long seen;
  private long steps;

  private Batcher() {}

  static void forEachBatch(Examples source, int batchSize, Consumer<Batch> action) {
    forEachStep(source, batchSize, 0, action, () -> {});
  }

  /**
   * Ends a step after every {@code batchSize} examples, however many batches they took. A share
   * smaller than the largest is followed by empty steps, since the other workers wait for them.
   */
  static void forEachStep(
      Examples share, int batchSize, long largestShare, Consumer<Batch> action, Runnable endStep) {
    Batcher batcher = new Batcher();
    share.forEach(
        example -> {
          batcher.examples.add(example);
          batcher.features += example.size();
          boolean endsStep = ++batcher.seen % batchSize == 0;
          if (endsStep || batcher.features >= MAX_FEATURES) {
            action.accept(batcher.take());
          }
          if (endsStep) {
            batcher.steps++;
            endStep.run();
          }
        });
    if (!batcher.examples.isEmpty()) {
      action.accept(batcher.take());
    }
    for (; batcher.steps * batchSize < largestShare; batcher.steps++) {
      endStep.run();
    }
  }

  private Batch take() {
    Batch batch = new Batch(examples);
    examples.clear();
    features = 0;
    return batch;
  }
}
