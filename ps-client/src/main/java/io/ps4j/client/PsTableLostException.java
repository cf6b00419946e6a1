package io.ps4j.client;

/**
 * A server no longer has a table that it had: the table was dropped, or the server restarted empty.
 * Calls fail instead of passing off fresh rows as the trained ones. To start again, call {@link
 * PsClient#dropTable} and create the table anew.
 */
public final class PsTableLostException extends PsException {
  private static final long serialVersionUID = 1;

  /** Makes one with this message. */
  public PsTableLostException(String message) {
    super(message);
  }
}
