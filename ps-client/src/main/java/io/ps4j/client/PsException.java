package io.ps4j.client;

/**
 * A call failed in the cluster or on the way there. The subclass says what to do about it. Misuse
 * that the client sees at once is an {@link IllegalArgumentException} instead, and sends nothing.
 */
public class PsException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Makes one with this message. */
  public PsException(String message) {
    super(message);
  }
}
