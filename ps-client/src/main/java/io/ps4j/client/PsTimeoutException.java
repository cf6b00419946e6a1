package io.ps4j.client;

/**
 * The call timed out, and its outcome is unknown. The message names the server that did not answer.
 * Each shard applies its part once or not at all, so do not push the same batch again.
 */
public final class PsTimeoutException extends PsException {
  private static final long serialVersionUID = 1;

  /** Makes one with this message. */
  public PsTimeoutException(String message) {
    super(message);
  }
}
