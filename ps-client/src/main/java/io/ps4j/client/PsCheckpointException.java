package io.ps4j.client;

/**
 * A checkpoint cannot be written or read: it is missing or damaged, the disk is full, or the
 * servers do not share its directory. The message names the file. Earlier checkpoints are unharmed.
 */
public final class PsCheckpointException extends PsException {
  private static final long serialVersionUID = 1;

  /** Makes one with this message. */
  public PsCheckpointException(String message) {
    super(message);
  }
}
