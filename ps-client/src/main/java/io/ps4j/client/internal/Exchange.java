package io.ps4j.client.internal;

import io.ps4j.client.PsException;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.internal.Payloads;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A request on its way through a {@link Lane}. The lane's lock guards it until the lane lets go of
 * it. A {@link Rerouter} may then give it to another, and in the end exactly one of {@link #answer}
 * and {@link #fail} ends it.
 */
final class Exchange {
  /** After this long without a reply, its server may have been replaced. */
  static final long SLOW_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  /** Half of the time for which an elastic cluster's shards keep an idle client's ledger. */
  static final Duration LONGEST_RESEND = Duration.ofMinutes(15);

  final Call call;
  final Request request;
  final long submittedNanos = System.nanoTime();

  /** Those of its body and of the reply's. */
  final int windowBytes;

  /**
   * Built at the first send, so that every retry has the same bytes. A new route changes its head.
   */
  private @Nullable PsRequestMessage message;

  private @Nullable Incarnation numberedBy;

  long id;
  int sends;
  long sentNanos;

  /** The tries that have come to nothing. */
  int setbacks;

  /** Why the server has put the request off, if it has since the last send. */
  @Nullable String putOffFor;

  /** When to send it again then. */
  long resendNanos;

  /** How often a lane has given it to a {@link Rerouter}. */
  int reroutes;

  /** Whether the last of those times was because its server was busy. */
  boolean wasPutOff;

  /** When it next counts as slow. */
  long slowNanos;

  Exchange(Call call, Request request, int windowBytes) {
    this.call = call;
    this.request = request;
    this.windowBytes = windowBytes;
    slowNanos = submittedNanos + SLOW_NANOS + TimeUnit.MILLISECONDS.toNanos(request.waitMillis);
  }

  void enter(long idOnLane) {
    id = idOnLane;
    message = null;
    putOffFor = null;
  }

  void stamp(long epoch) {
    if (request.atAnyEpoch) {
      request.message.clearEpoch();
    } else if (epoch != request.message.getEpoch()) {
      request.message.setEpoch(epoch);
      message = null;
    }
  }

  /** Between two lanes. */
  void relay() {
    if (request.aim == Request.Aim.SHARDS) {
      request.message.setRelay(true);
    }
  }

  boolean isTooOldToResend(long nowNanos) {
    return numberedBy != null && nowNanos - submittedNanos >= LONGEST_RESEND.toNanos();
  }

  /** What an error should add if it is given up now. */
  String outcome() {
    return call.changesState && sends > 0 ? "; its outcome is unknown" : "";
  }

  /**
   * Counts one more send. A change is numbered only now, when the server has a session for it, so
   * that a new session refuses only what may really have been sent before.
   */
  Frame<PsRequestMessage> prepareSend(Incarnation incarnation, long nowNanos) {
    if (message == null) {
      if (numberedBy == null && (call.changesState || request.isCounted())) {
        request.message.setIdentity(incarnation.next(request.sequences));
        numberedBy = incarnation;
      }
      message = request.message.setRequestId(id).build();
    }
    sends++;
    putOffFor = null;
    sentNanos = nowNanos;
    Frame<PsRequestMessage> frame = request.frame(message);
    if (call.tally != null) {
      call.tally.sent(frame, sends > 1);
    }
    return frame;
  }

  void answer(Frame<PsResponseMessage> frame, String server) {
    PsResponseMessage reply = frame.head();
    try {
      if (call.tally != null && sends > 0) { // a bundle has counted its parts' bytes
        call.tally.received(request.message, frame);
      }
      if (reply.getErrorKind() == ErrorKind.FULL && reply.hasAttachment()) {
        call.leaveOut(
            Payloads.keysIn(frame.message().getAttachment()),
            server + " says " + reply.getErrMsg());
      } else if (reply.getErrCode() < 0) {
        String text = call.name + " was refused by " + server + ": " + reply.getErrMsg();
        call.fail(Failures.of(reply.getErrorKind(), text));
      } else {
        call.read(request, frame);
      }
    } catch (RuntimeException unreadable) {
      call.fail(new PsException(call.name + " got a bad reply from " + server + ": " + unreadable));
    } finally {
      end();
    }
  }

  void fail(RuntimeException cause) {
    call.fail(cause);
    end();
  }

  private void end() {
    request.recycle();
    if (numberedBy != null) {
      numberedBy.settle(request.message.getIdentity());
    }
    call.release(windowBytes);
  }
}
