package io.ps4j.cli.bench;

/** The timed calls did not do their work, so their figures mean nothing. */
final class WrongResultException extends RuntimeException {
  private static final long serialVersionUID = 1;

  WrongResultException(String difference) {
    super("the servers gave a wrong result, so no figure is reported: " + difference);
  }
}
