package io.ps4j.client;

/**
 * A server has no memory for a new table or for new rows. The rows that exist keep their values.
 * Each shard has applied its part of the call once or not at all.
 */
public final class PsFullException extends PsException {
  private static final long serialVersionUID = 1;

  /** Makes one with this message. */
  public PsFullException(String message) {
    super(message);
  }
}
