package io.ps4j.client;

/**
 * A server no longer has a table as it had it: the table was dropped, a load of it failed midway,
 * every copy of a shard was lost, or the server restarted, empty or from an older checkpoint. Calls
 * fail instead of passing off other rows as the trained ones. To go on, load a checkpoint, or call
 * {@code PsClient.dropTable} and create the table anew.
 */
public final class PsTableLostException extends PsException {
  private static final long serialVersionUID = 1;

  /** Makes one with this message. */
  public PsTableLostException(String message) {
    super(message);
  }
}
