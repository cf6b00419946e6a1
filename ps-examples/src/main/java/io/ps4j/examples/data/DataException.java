package io.ps4j.examples.data;

/** Data that is missing, broken or ambiguous. The message gives the file, line and cause. */
public final class DataException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Reports a fault of a file as a whole. */
  public DataException(String file, String cause) {
    super(file + ": " + cause);
  }

  /** Reports a fault on a line, counted from 1. */
  public DataException(String file, long line, String cause) {
    super(file + ", line " + line + ": " + cause);
  }
}
