package io.ps4j.cli.checkpoint;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** Threads that each repeat a call until this is closed. A call that fails fails the test. */
final class Traffic implements AutoCloseable {
  private final AtomicLongArray done;
  private final List<CompletableFuture<Void>> threads;
  private volatile boolean closed;

  /** The call is given its thread's number. Returns once every thread has made one. */
  Traffic(int count, IntConsumer call) {
    done = new AtomicLongArray(count);
    threads =
        IntStream.range(0, count)
            .mapToObj(
                thread ->
                    CompletableFuture.runAsync(
                        () -> repeat(thread, call), task -> new Thread(task).start()))
            .toList();
    awaitMore(1);
  }

  /** Waits until every thread has finished this many further calls. */
  void awaitMore(int calls) {
    for (int number = 0; number < threads.size(); number++) {
      int thread = number;
      long wanted = done.get(thread) + calls;
      Models.eventually().until(() -> done.get(thread) >= wanted || threads.get(thread).isDone());
    }
  }

  int calls() {
    return Math.toIntExact(IntStream.range(0, done.length()).mapToLong(done::get).sum());
  }

  @Override
  public void close() {
    closed = true;
    threads.forEach(CompletableFuture::join);
  }

  private void repeat(int thread, IntConsumer call) {
    while (!closed) {
      call.accept(thread);
      done.incrementAndGet(thread);
    }
  }
}
