package io.ps4j.client.internal;

import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.internal.config.DurationText;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** The bounds on calls and bytes in flight. Callers wait in the order of their arrival. */
final class Window {
  /** It reads the replies that make room. */
  final Poller poller;

  /** Empty unless the client has metrics. */
  final List<CallListener> listeners = new CopyOnWriteArrayList<>();

  private final int maxCalls;
  private final ClientSettings settings;
  private final Supplier<String> busyServers;
  private final Supplier<String> outage;
  private final Semaphore calls;
  private final Semaphore bytes;

  /** For calls that no framed connection carries. */
  Window(ClientSettings settings, Supplier<String> busyServers) {
    this(settings, busyServers, () -> "", new Poller());
  }

  Window(
      ClientSettings settings,
      Supplier<String> busyServers,
      Supplier<String> outage,
      Poller poller) {
    this(settings, busyServers, outage, poller, settings.maxCallsInFlight());
  }

  private Window(
      ClientSettings settings,
      Supplier<String> busyServers,
      Supplier<String> outage,
      Poller poller,
      int maxCalls) {
    this.maxCalls = maxCalls;
    this.outage = outage;
    this.settings = settings;
    this.busyServers = busyServers;
    this.poller = poller;
    calls = new Semaphore(maxCalls, true);
    bytes = new Semaphore(settings.maxBytesInFlight(), true);
  }

  /** For small calls on the control lanes, of which there are never many. */
  static Window unbounded(ClientSettings settings) {
    return new Window(settings, () -> "the servers", () -> "", new Poller(), Integer.MAX_VALUE);
  }

  int callsInFlight() {
    return maxCalls - calls.availablePermits();
  }

  int bytesInFlight() {
    return settings.maxBytesInFlight() - bytes.availablePermits();
  }

  void acquireCall(Call call) {
    acquire(call, calls, 1);
  }

  void releaseCall() {
    calls.release();
  }

  void acquireBytes(Call call, int count) {
    acquire(call, bytes, Math.min(count, settings.maxBytesInFlight()));
  }

  void releaseBytes(int count) {
    bytes.release(Math.min(count, settings.maxBytesInFlight()));
  }

  private void acquire(Call call, Semaphore room, int permits) {
    try {
      if (!room.tryAcquire(permits, 0, TimeUnit.NANOSECONDS) && !await(call, room, permits)) {
        throw new PsTimeoutException(
            "%s timed out after %s behind requests that %s had not answered%s"
                .formatted(
                    call.name,
                    DurationText.describe(settings.timeout()),
                    busyServers.get(),
                    outage.get()));
      }
    } catch (InterruptedException interrupt) {
      throw Call.interrupted(call.name);
    }
  }

  private boolean await(Call call, Semaphore room, int permits) throws InterruptedException {
    poller.beginUnattended();
    try {
      return room.tryAcquire(permits, call.deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
    } finally {
      poller.endUnattended();
    }
  }
}
