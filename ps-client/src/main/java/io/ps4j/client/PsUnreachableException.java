package io.ps4j.client;

/**
 * A server or another worker could not be reached, or its connection broke more often than the
 * retries allow. The message names it. Each shard has applied its part of the call once or not at
 * all.
 */
public final class PsUnreachableException extends PsException {
  private static final long serialVersionUID = 1;

  /** Makes one with this message. */
  public PsUnreachableException(String message) {
    super(message);
  }
}
