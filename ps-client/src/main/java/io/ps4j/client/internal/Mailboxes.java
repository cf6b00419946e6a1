package io.ps4j.client.internal;

import com.google.protobuf.ByteString;
import io.ps4j.proto.v1.RowChunk;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Where rows wait for the call that they belong to. A mailbox lives only while a call or a handle
 * holds it, so a dispatch that is never combined leaves nothing behind. Thread-safe.
 */
final class Mailboxes {
  private record Key(long ticket, RowChunk.Phase phase) {}

  private final Map<Key, WeakReference<Mailbox>> open = new WeakHashMap<>();

  synchronized Mailbox open(long ticket, RowChunk.Phase phase) {
    var mailbox = new Mailbox(new Key(ticket, phase));
    open.put(mailbox.key, new WeakReference<>(mailbox));
    return mailbox;
  }

  /** Rows that nobody waits for any more are dropped. */
  synchronized void put(RowChunk chunk, ByteString rows) {
    Parcel.check(chunk, rows);
    WeakReference<Mailbox> held = open.get(new Key(chunk.getTicket(), chunk.getPhase()));
    Mailbox mailbox = held == null ? null : held.get();
    if (mailbox != null) {
      mailbox.from(chunk.getIncarnation()).add(chunk, rows);
    }
  }

  /** The parcels of one dispatch, or of its combine. */
  final class Mailbox implements AutoCloseable {
    private final Key key;
    private final Map<Long, Parcel> parcels = new ConcurrentHashMap<>();

    private Mailbox(Key key) {
      this.key = key;
    }

    /** By incarnation, so that nobody ever reads what a replaced worker still sends. */
    Parcel from(long incarnation) {
      return parcels.computeIfAbsent(incarnation, any -> new Parcel());
    }

    @Override
    public void close() {
      synchronized (Mailboxes.this) {
        open.remove(key);
        parcels.clear();
      }
    }
  }
}
