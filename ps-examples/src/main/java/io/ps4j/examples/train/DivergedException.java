package io.ps4j.examples.train;

import org.jspecify.annotations.Nullable;

/** A model's scores or gradients have left the range of a float. */
public final class DivergedException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  DivergedException(@Nullable Throwable cause) {
    super("training has diverged; give a lower --rate", cause);
  }
}
