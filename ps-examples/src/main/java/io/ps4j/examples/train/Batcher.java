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
  private static final int MAX_FEATURES = 1 << 16;

  private final List<Example> examples = new ArrayList<>();
  private int features;

  private Batcher() {}

  static void forEachBatch(Examples source, int batchSize, Consumer<Batch> action) {
    Batcher batcher = new Batcher();
    source.forEach(
        example -> {
          batcher.examples.add(example);
          batcher.features += example.size();
          if (batcher.examples.size() == batchSize || batcher.features >= MAX_FEATURES) {
            action.accept(batcher.take());
          }
        });
    if (!batcher.examples.isEmpty()) {
      action.accept(batcher.take());
    }
  }

  private Batch take() {
    Batch batch = new Batch(examples);
    examples.clear();
    features = 0;
    return batch;
  }
}
