package io.ps4j.examples.train;

import io.ps4j.client.PsException;
import java.io.UncheckedIOException;
import org.jspecify.annotations.Nullable;

/** Training cannot go on, though the data and the servers are sound. The message gives the cure. */
public final class TrainingException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private TrainingException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }

  static TrainingException diverged(@Nullable Throwable cause) {
    return new TrainingException("training has diverged; give a lower --rate", cause);
  }

  static TrainingException refused(String message) {
    return new TrainingException(message, null);
  }

  static TrainingException notAssembled(PsException cause) {
    return new TrainingException(
        cause.getMessage() + "; start every rank with the same options, or raise --timeout", cause);
  }

  static TrainingException workerFailed(int rank, Throwable cause) {
    boolean explained =
        cause instanceof TrainingException
            || cause instanceof PsException
            || cause instanceof UncheckedIOException;
    return new TrainingException(
        "worker " + rank + " failed: " + (explained ? cause.getMessage() : cause), cause);
  }

  /** For a model on servers that share the heap of this process. */
  public static TrainingException heapFull() {
    return new TrainingException(
        "the model has outgrown the heap of %d MiB; raise it with JAVA_OPTS=-Xmx..., or keep the model on --servers"
            .formatted(Runtime.getRuntime().maxMemory() >> 20),
        null);
  }
}
