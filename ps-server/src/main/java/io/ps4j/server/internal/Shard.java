package io.ps4j.server.internal;

import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PushIdentity;
import java.util.HashMap;
import java.util.Map;

/**
 * The unit of locking and of applying once. Its lock guards its part of every table together with
 * the ledgers, so a change and its record are one step, and can be saved or moved as one.
 */
final class Shard {
  final int number;

  /** By client incarnation. */
  private final Map<Long, PushLedger> ledgers = new HashMap<>();

  Shard(int number) {
    this.number = number;
  }

  /** Runs work that is safe to repeat. */
  synchronized void access(Runnable work) {
    work.run();
  }

  /** Runs the change, unless the request has an identity that this shard has applied before. */
  synchronized void applyOnce(PsRequestMessage request, Runnable change) {
    if (!request.hasIdentity()) {
      change.run();
      return;
    }
    PushIdentity identity = request.getIdentity();
    PushLedger ledger = ledgers.computeIfAbsent(identity.getIncarnation(), any -> new PushLedger());
    if (ledger.isNew(identity)) {
      change.run();
      ledger.record(identity);
    }
  }

  synchronized void forget(long incarnation) {
    ledgers.remove(incarnation);
  }
}
