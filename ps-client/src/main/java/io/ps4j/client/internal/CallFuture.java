package io.ps4j.client.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;

/** A user's future that knows whether anyone has asked for its failure, here or further on. */
final class CallFuture<T> extends CompletableFuture<T> {
  final Thread caller = Thread.currentThread();

  /** Shared with the futures that depend on this one, to which its failure passes. */
  private final AtomicBoolean watched;

  CallFuture() {
    this(new AtomicBoolean());
  }

  private CallFuture(AtomicBoolean watched) {
    this.watched = watched;
  }

  /** If false, a failure would go unnoticed unless the client reports it. */
  boolean isWatched() {
    return watched.get();
  }

  @Override
  public <U> CompletableFuture<U> newIncompleteFuture() {
    return new CallFuture<>(watched);
  }

  @Override
  public T join() {
    watched.set(true);
    return super.join();
  }

  @Override
  public T get() throws InterruptedException, ExecutionException {
    watched.set(true);
    return super.get();
  }

  @Override
  public T get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    try {
      return super.get(timeout, unit);
    } catch (ExecutionException seen) {
      watched.set(true);
      throw seen;
    }
  }

  @Override
  public <U> CompletableFuture<U> handle(BiFunction<? super T, Throwable, ? extends U> handler) {
    return super.handle(watching(handler));
  }

  @Override
  public <U> CompletableFuture<U> handleAsync(
      BiFunction<? super T, Throwable, ? extends U> handler) {
    return super.handleAsync(watching(handler));
  }

  @Override
  public <U> CompletableFuture<U> handleAsync(
      BiFunction<? super T, Throwable, ? extends U> handler, Executor executor) {
    return super.handleAsync(watching(handler), executor);
  }

  @Override
  public CompletableFuture<T> whenComplete(BiConsumer<? super T, ? super Throwable> handler) {
    return super.whenComplete(watching(handler));
  }

  @Override
  public CompletableFuture<T> whenCompleteAsync(BiConsumer<? super T, ? super Throwable> handler) {
    return super.whenCompleteAsync(watching(handler));
  }

  @Override
  public CompletableFuture<T> whenCompleteAsync(
      BiConsumer<? super T, ? super Throwable> handler, Executor executor) {
    return super.whenCompleteAsync(watching(handler), executor);
  }

  @Override
  public CompletableFuture<T> exceptionally(Function<Throwable, ? extends T> handler) {
    return super.exceptionally(watching(handler));
  }

  @Override
  public CompletableFuture<T> exceptionallyAsync(Function<Throwable, ? extends T> handler) {
    return super.exceptionallyAsync(watching(handler));
  }

  @Override
  public CompletableFuture<T> exceptionallyAsync(
      Function<Throwable, ? extends T> handler, Executor executor) {
    return super.exceptionallyAsync(watching(handler), executor);
  }

  @Override
  public CompletableFuture<T> exceptionallyCompose(
      Function<Throwable, ? extends CompletionStage<T>> handler) {
    return super.exceptionallyCompose(watching(handler));
  }

  @Override
  public CompletableFuture<T> exceptionallyComposeAsync(
      Function<Throwable, ? extends CompletionStage<T>> handler) {
    return super.exceptionallyComposeAsync(watching(handler));
  }

  @Override
  public CompletableFuture<T> exceptionallyComposeAsync(
      Function<Throwable, ? extends CompletionStage<T>> handler, Executor executor) {
    return super.exceptionallyComposeAsync(watching(handler), executor);
  }

  private <H> H watching(H handler) {
    watched.set(true);
    return handler;
  }
}
