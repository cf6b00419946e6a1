package io.ps4j.server.contract;

import io.ps4j.client.DenseTable;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntFunction;
import java.util.stream.LongStream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Specs, arrays and waits that the contract tests share. */
final class Fixtures {
  static final int DIM = 4;

  /** For waits that should end at once. Only a failing test sits it out. */
  static final Duration LONG_WAIT = Duration.ofSeconds(60);

  private Fixtures() {}

  /** Zeros and SGD at rate 1, so that a weight is minus the sum of its gradients. */
  static SparseSpec.Builder sparse(String name) {
    return SparseSpec.builder(name, DIM).optimizer(Optimizer.sgd(1));
  }

  /** As {@link #sparse}. */
  static DenseSpec.Builder dense(String name, long length) {
    return DenseSpec.builder(name, length).optimizer(Optimizer.sgd(1));
  }

  static long[] keysBelow(int count) {
    return LongStream.range(0, count).toArray();
  }

  static float[] filled(int length, float value) {
    float[] values = new float[length];
    Arrays.fill(values, value);
    return values;
  }

  /** One row of {@link #DIM} equal floats for each value. */
  static float[] rowsOf(float... values) {
    float[] rows = new float[values.length * DIM];
    for (int i = 0; i < rows.length; i++) {
      rows[i] = values[i / DIM];
    }
    return rows;
  }

  static float[] counting(int from, int length) {
    float[] values = new float[length];
    for (int i = 0; i < length; i++) {
      values[i] = from + i;
    }
    return values;
  }

  static float[] affine(float[] values, float factor, float shift) {
    float[] result = new float[values.length];
    for (int i = 0; i < result.length; i++) {
      result[i] = factor * values[i] + shift;
    }
    return result;
  }

  static float[] gaussians(Random random, int length) {
    float[] values = new float[length];
    for (int i = 0; i < length; i++) {
      values[i] = (float) random.nextGaussian();
    }
    return values;
  }

  /** Starts from NaN, so that an element which the pull skips cannot pass for a zero. */
  static float[] weightsOf(DenseTable table) {
    float[] weights = filled((int) table.length(), Float.NaN);
    table.pull(weights);
    return weights;
  }

  static ConditionFactory eventually() {
    return Awaitility.await().atMost(LONG_WAIT).pollInterval(Duration.ofMillis(5));
  }

  static CompletableFuture<Void> inThread(Runnable work) {
    return CompletableFuture.runAsync(work, Fixtures::startThread);
  }

  /** Returns once the work has ended, or has come to wait for something. */
  static CompletableFuture<Void> awaitBlocked(Runnable work) {
    var thread = new AtomicReference<Thread>();
    var done = CompletableFuture.runAsync(work, task -> thread.set(startThread(task)));
    var waiting = Set.of(Thread.State.WAITING, Thread.State.TIMED_WAITING);
    eventually().until(() -> done.isDone() || waiting.contains(thread.get().getState()));
    return done;
  }

  /** Runs the work on threads that start together, and returns the results by thread. */
  static <T> List<T> inParallel(int threads, IntFunction<T> work) {
    var start = new Phaser(threads);
    List<CompletableFuture<T>> results = new ArrayList<>();
    for (int i = 0; i < threads; i++) {
      int thread = i;
      results.add(
          CompletableFuture.supplyAsync(
              () -> {
                start.arriveAndAwaitAdvance();
                return work.apply(thread);
              },
              Fixtures::startThread));
    }
    return results.stream().map(CompletableFuture::join).toList();
  }

  private static Thread startThread(Runnable task) {
    Thread thread = new Thread(task, "contract-test");
    thread.setDaemon(true);
    thread.start();
    return thread;
  }
}
