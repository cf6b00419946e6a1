package io.ps4j.client.internal;

import io.ps4j.client.PsCheckpointException;
import io.ps4j.client.PsException;
import io.ps4j.client.PsFullException;
import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.PsReplacedException;
import io.ps4j.client.PsSecurityException;
import io.ps4j.client.PsTableLostException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.PsUnreachableException;
import io.ps4j.proto.v1.ErrorKind;
import java.util.Optional;

/** Makes the exceptions that callers get, and joins several into one. */
public final class Failures {
  private Failures() {}

  /** The one place where a server's refusal becomes an exception. */
  public static PsException of(ErrorKind kind, String text) {
    return switch (kind) {
      case INVALID, NOT_SERVED, WRONG_ROUTE -> new PsInvalidCallException(text);
      case TABLE_GONE -> new PsTableLostException(text);
      case EXPIRED -> new PsTimeoutException(text);
      case FULL -> new PsFullException(text);
      case CHECKPOINT -> new PsCheckpointException(text);
      case UNREACHABLE -> new PsUnreachableException(text);
      case REPLACED -> new PsReplacedException(text);
      case UNAUTHENTICATED, DENIED -> new PsSecurityException(text);
      case INTERNAL, BUSY -> new PsException(text);
    };
  }

  static RuntimeException attach(RuntimeException first, RuntimeException further) {
    first.addSuppressed(further);
    return first;
  }

  static void throwIfAny(Optional<RuntimeException> failure) {
    if (failure.isPresent()) {
      throw failure.get();
    }
  }
}
