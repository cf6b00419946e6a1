package io.ps4j.client.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.function.Predicate;

/** Runs a client's operations, and keeps track of those that are open for flush and close. */
public final class Calls {
  /** More would only repeat the same trouble, and fill the heap of a caller that never flushes. */
  private static final int MAX_KEPT_FAILURES = 16;

  private record Failure(RuntimeException cause, CallFuture<?> future) {}

  private final ClientSettings settings;
  private final Window window;

  /** Each open call, with the step that hands its outcome to its future once it has settled. */
  private final Map<Call, Runnable> open = new ConcurrentHashMap<>();

  /** The async changes that have failed since the last flush. Guards itself. */
  private final List<Failure> failures = new ArrayList<>();

  private volatile boolean closed;

  Calls(ClientSettings settings, Window window) {
    this.settings = settings;
    this.window = window;
  }

  /** Blocks until the operation is done. */
  public <T> T run(Operation<T> operation) {
    return finish(operation, begin(operation));
  }

  /** Sends the operation. {@link #finish} waits for it. */
  Call begin(Operation<?> operation) {
    Call call = newCall(operation);
    register(call, () -> {});
    CompletableFuture<?> unused = call.settled.thenRun(() -> open.remove(call));
    send(call, operation);
    return call;
  }

  <T> T finish(Operation<T> operation, Call call) {
    try {
      awaitSettled(call, call.name);
    } catch (RuntimeException interrupted) {
      call.fail(interrupted);
    }
    RuntimeException failure = call.failure();
    if (failure != null) {
      failure.fillInStackTrace(); // it was made on a connection's thread, which tells nothing
      throw failure;
    }
    return operation.result.get();
  }

  /** Returns once the operation's inputs have been copied. */
  public <T> CompletableFuture<T> start(Operation<T> operation) {
    Call call = newCall(operation);
    var future = new CallFuture<T>();
    CompletableFuture<T> outcome =
        call.settled.thenApply(done -> conclude(operation, done, future));
    Runnable publish = () -> publish(call, outcome, future);
    register(call, publish);
    CompletableFuture<?> unused =
        outcome.whenCompleteAsync((value, error) -> publish.run(), Threads.CALLBACKS);
    send(call, operation);
    return future;
  }

  public void flush() {
    awaitOpenCalls();
    reportFailures(failure -> true);
  }

  public CompletableFuture<Void> flushAsync() {
    Map<Call, Runnable> earlier = Map.copyOf(open);
    return Threads.run(
        () -> {
          await(earlier);
          reportFailures(failure -> true);
        });
  }

  public void awaitOpenCalls() {
    await(Map.copyOf(open));
  }

  /** Refuses new calls, waits for the open ones, and throws a failure that nobody has seen. */
  void close() {
    closed = true;
    awaitOpenCalls();
    reportFailures(failure -> !failure.future.isWatched());
  }

  private Call newCall(Operation<?> operation) {
    return new Call(operation, System.nanoTime() + settings.timeout().toNanos(), window);
  }

  /** In this order, so that {@link #close} either sees the call or makes it fail. */
  private void register(Call call, Runnable publish) {
    open.put(call, publish);
    if (closed) {
      open.remove(call);
      var refusal = new IllegalStateException("the client is closed");
      call.fail(refusal);
      call.release(0);
      throw refusal;
    }
  }

  private void send(Call call, Operation<?> operation) {
    try {
      window.acquireCall(call);
      CompletableFuture<?> unused = call.settled.thenRun(window::releaseCall);
      operation.sender.accept(call);
    } catch (RuntimeException failure) {
      call.fail(failure);
    } catch (Error fatal) {
      call.fail(new IllegalStateException(call.name + " was only partly sent", fatal));
      throw fatal;
    } finally {
      call.release(0);
    }
  }

  private <T> T conclude(Operation<T> operation, Call call, CallFuture<T> future) {
    RuntimeException failure = call.failure();
    if (failure == null) {
      return operation.result.get();
    }
    if (call.changesState && open.containsKey(call)) {
      keep(new Failure(failure, future));
    }
    throw failure;
  }

  /** May run twice: a flush does not wait for the callback thread. */
  private <T> void publish(Call call, CompletableFuture<T> outcome, CallFuture<T> future) {
    try {
      future.complete(outcome.join());
    } catch (CompletionException failed) {
      future.completeExceptionally(failed.getCause());
    }
    open.remove(call);
  }

  private void keep(Failure failure) {
    synchronized (failures) {
      if (failures.size() == MAX_KEPT_FAILURES) {
        // Close reports only what nobody has seen, so that kind is dropped last.
        failures.remove(
            failures.stream()
                .skip(1)
                .filter(kept -> kept.future.isWatched())
                .findFirst()
                .orElse(failures.get(MAX_KEPT_FAILURES - 1)));
      }
      failures.add(failure);
    }
  }

  private void reportFailures(Predicate<Failure> due) {
    List<RuntimeException> causes;
    synchronized (failures) {
      causes = failures.stream().filter(due).map(Failure::cause).toList();
      failures.clear();
    }
    if (!causes.isEmpty()) {
      causes.stream().skip(1).forEach(causes.get(0)::addSuppressed);
      throw causes.get(0);
    }
  }

  private static void await(Map<Call, Runnable> calls) {
    calls.forEach(
        (call, publish) -> {
          awaitSettled(call, "the wait for " + call.name);
          publish.run();
        });
  }

  /** Needs no timeout of its own: the lanes fail every request at its call's deadline. */
  private static void awaitSettled(Call call, String name) {
    try {
      call.settled.get();
    } catch (InterruptedException interrupt) {
      throw Call.interrupted(name);
    } catch (ExecutionException impossible) {
      throw new AssertionError(impossible);
    }
  }
}
