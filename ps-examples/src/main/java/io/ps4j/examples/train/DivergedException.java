package io.ps4j.examples.train;

/** A model's scores have left the range of a float. */
public final class DivergedException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  DivergedException() {
    super("training has diverged; give a lower --rate");
  }
}
