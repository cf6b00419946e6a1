package io.ps4j.client;

/**
 * Fix the call: the cluster refused it, and will refuse it again. The table is unknown, say, or its
 * spec differs. Nothing has changed.
 */
public final class PsInvalidCallException extends PsException {
  private static final long serialVersionUID = 1;

  /** Makes one with this message. */
  public PsInvalidCallException(String message) {
    super(message);
  }
}
