package io.ps4j.examples.data;

import java.util.function.Consumer;

/** A sequence of examples that can be read many times and need not fit in memory. */
@FunctionalInterface
public interface Examples {
  /** Passes every example to {@code action}, in the same order each time. */
  void forEach(Consumer<Example> action);

  /** Returns the same without the first {@code count}. */
  default Examples skip(long count) {
    return action -> {
      long[] passed = {0};
      forEach(
          example -> {
            if (passed[0]++ >= count) {
              action.accept(example);
            }
          });
    };
  }
}
