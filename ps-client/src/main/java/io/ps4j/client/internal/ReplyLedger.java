package io.ps4j.client.internal;

import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.PushIdentity;
import java.util.ArrayDeque;
import java.util.NavigableMap;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The replies to one sender's messages, for as long as it may ask for them again. Its inbox's lock
 * guards it.
 */
final class ReplyLedger {
  /** One slow handler holds the watermark back, and the replies after it must not pile up. */
  private static final long MAX_KEPT_BYTES = 2L * Inbox.MAX_PAYLOAD_BYTES;

  private static final int ENTRY_BYTES = 256;

  private record Kept(long sequence, int bytes) {}

  private final NavigableMap<Long, CompletableFuture<PsResponseMessage>> replies = new TreeMap<>();

  /** Those that are complete, oldest first. */
  private final Queue<Kept> kept = new ArrayDeque<>();

  private long keptBytes;

  /** A sequence below this that is not in the map may have run. */
  private long forgottenBelow;

  private long watermark;

  /** The reply that the message has, or is going to have. Null for a new message. */
  @Nullable CompletableFuture<PsResponseMessage> find(PushIdentity identity) {
    watermark = Math.max(watermark, identity.getWatermark());
    forgottenBelow = Math.max(forgottenBelow, watermark);
    trim();
    CompletableFuture<PsResponseMessage> reply = replies.get(identity.getSequence());
    if (reply == null && identity.getSequence() < forgottenBelow) {
      return CompletableFuture.completedFuture(
          Answers.error(
              ErrorKind.EXPIRED, "it no longer knows whether it has handled this message"));
    }
    return reply;
  }

  void begin(PushIdentity identity, CompletableFuture<PsResponseMessage> reply) {
    replies.put(identity.getSequence(), reply);
  }

  void end(PushIdentity identity, PsResponseMessage reply) {
    var entry = new Kept(identity.getSequence(), ENTRY_BYTES + reply.getSerializedSize());
    kept.add(entry);
    keptBytes += entry.bytes;
    trim();
  }

  private void trim() {
    while (!kept.isEmpty() && (keptBytes > MAX_KEPT_BYTES || kept.element().sequence < watermark)) {
      Kept oldest = kept.remove();
      keptBytes -= oldest.bytes;
      replies.remove(oldest.sequence);
      forgottenBelow = Math.max(forgottenBelow, oldest.sequence + 1);
    }
  }
}
