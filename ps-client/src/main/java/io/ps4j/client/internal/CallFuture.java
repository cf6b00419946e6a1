package io.ps4j.client.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A user's future that knows whether anyone has asked for its outcome. */
final class CallFuture<T> extends CompletableFuture<T> {
  private volatile boolean watched;

  /** If false, a failure would go unnoticed unless the client reports it. */
  boolean isWatched() {
    return watched;
  }

  @Override
  public T join() {
    watched = true;
    return super.join();
  }

  @Override
  public T get() throws InterruptedException, ExecutionException {
    watched = true;
    return super.get();
  }

  @Override
  public T get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    try {
      return super.get(timeout, unit);
    } catch (ExecutionException seen) {
      watched = true;
      throw seen;
    }
  }

  /** Every method that attaches a callback calls this. */
  @Override
  public <U> CompletableFuture<U> newIncompleteFuture() {
    watched = true;
    return super.newIncompleteFuture();
  }
}
