package io.ps4j.client;

/**
 * Another process has taken this worker's rank. This client can change nothing any more, and its
 * process should end.
 */
public final class PsReplacedException extends PsException {
  private static final long serialVersionUID = 1;

  /** Makes one with this message. */
  public PsReplacedException(String message) {
    super(message);
  }
}
