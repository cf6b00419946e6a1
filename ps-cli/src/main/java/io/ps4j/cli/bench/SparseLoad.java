package io.ps4j.cli.bench;

import io.ps4j.cli.bench.Workload.Call;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsException;
import io.ps4j.client.SparseTable;
import io.ps4j.table.SparseSpec;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** A full sparse table, and the timed calls on it. */
final class SparseLoad {
  private static final int SWEEP_FLOATS = 1 << 18;
  private static final int SAMPLE_BATCHES = 16;

  private final SparseTable table;
  private final Settings settings;
  private final Batches batches;
  private final SparseModel model;

  /** Fills the table, so that no timed call makes a row. */
  SparseLoad(SparseTable table, Settings settings) {
    this.table = table;
    this.settings = settings;
    batches = new Batches(settings.rows(), settings.keys());
    model = new SparseModel(settings.rows(), settings.dim());
    sweep(rows -> table.set(Batches.keysOf(rows), model.initialRows(rows)));
  }

  static SparseTable createTable(PsClient ps, String name, int dim) {
    return ps.sparseTable(SparseSpec.builder(name, dim).optimizer(SparseModel.OPTIMIZER).build());
  }

  static void checkRowCount(SparseTable table, int expected) {
    long rows = table.stats().rows();
    if (rows != expected) {
      throw new WrongResultException(
          "the table should have %d rows, got %d".formatted(expected, rows));
    }
  }

  /** The calls of a workload. Check them before making those of another. */
  Target.Checked calls(Workload workload) {
    return workload.kind == Workload.Kind.LATENCY ? new OneKeyPulls() : new BatchCalls(workload);
  }

  /** Checks a loaded copy by its row count and a sample. Pushes once to both tables. */
  void checkCopy(SparseTable copy) {
    checkRowCount(copy, settings.rows());
    // The size of a step shows whether the optimizer's state came along.
    float[] gradients = SparseModel.gradients(settings.keys(), settings.dim());
    table.push(batches.keys(0), gradients);
    copy.push(batches.keys(0), gradients);
    model.pushed(batches.rows(0), 1);
    for (int batch = 0; batch < SAMPLE_BATCHES; batch++) {
      model.check(batches.rows(batch), copy.lookup(batches.keys(batch)), 0);
    }
  }

  private void sweep(Consumer<int[]> action) {
    int stride = Math.max(1, SWEEP_FLOATS / settings.dim());
    for (int from = 0; from < settings.rows(); from += stride) {
      action.accept(IntStream.range(from, Math.min(settings.rows(), from + stride)).toArray());
    }
  }

  /** A buffer that fails the check unless a pull has filled it. */
  private float[] unfilled(int keys) {
    float[] rows = new float[keys * settings.dim()];
    Arrays.fill(rows, Float.NaN);
    return rows;
  }

  private final class BatchCalls implements Target.Checked {
    private final Workload workload;
    private final Call firstCall;
    private final float[] gradients = SparseModel.gradients(settings.keys(), settings.dim());
    private final int[] pushesByBatch = new int[Batches.COUNT];
    private final int[] batchBySlot;
    private final float[][] pulled;
    private final CompletableFuture<?>[] futures;
    private int nextBatch;

    BatchCalls(Workload workload) {
      this.workload = workload;
      firstCall = workload.calls.get(0);
      batchBySlot = new int[workload.inFlight];
      pulled = new float[workload.inFlight][];
      futures = new CompletableFuture<?>[workload.inFlight];
      Arrays.setAll(pulled, slot -> unfilled(settings.keys()));
    }

    @Override
    public void start(int slot, Call call) {
      if (call == firstCall) {
        batchBySlot[slot] = nextBatch;
        nextBatch = (nextBatch + 1) % Batches.COUNT;
      }
      long[] keys = batches.keys(batchBySlot[slot]);
      if (call == Call.PUSH) {
        pushesByBatch[batchBySlot[slot]]++;
      }
      if (workload.inFlight > 1) {
        futures[slot] =
            call == Call.PULL
                ? table.pullAsync(keys, pulled[slot])
                : table.pushAsync(keys, gradients);
      } else if (call == Call.PULL) {
        table.pull(keys, pulled[slot]);
      } else {
        table.push(keys, gradients);
      }
    }

    @Override
    public void await(int slot) {
      if (workload.inFlight > 1) {
        try {
          futures[slot].join();
        } catch (CompletionException wrapped) {
          throw wrapped.getCause() instanceof PsException failure ? failure : wrapped;
        }
      }
    }

    @Override
    public void check() {
      boolean pushes = workload.calls.contains(Call.PUSH);
      if (pushes) {
        for (int batch = 0; batch < Batches.COUNT; batch++) {
          model.pushed(batches.rows(batch), pushesByBatch[batch]);
        }
        Arrays.fill(pushesByBatch, 0);
        sweep(rows -> model.check(rows, table.lookup(Batches.keysOf(rows)), 0));
      }
      if (firstCall == Call.PULL) {
        // A step's pull precedes every slot's last push, and overlaps the others' one before it.
        int lag = pushes ? 2 * workload.inFlight - 1 : 0;
        for (int slot = 0; slot < workload.inFlight; slot++) {
          model.check(batches.rows(batchBySlot[slot]), pulled[slot], lag);
        }
      }
      checkRowCount(table, settings.rows());
    }
  }

  /** Takes the batches' keys one by one, so that the row is seldom in a cache. */
  private final class OneKeyPulls implements Target.Checked {
    private final long[] key = new long[1];
    private final float[] pulled = unfilled(1);
    private int batch;
    private int place = -1;

    @Override
    public void start(int slot, Call call) {
      if (++place == settings.keys()) {
        place = 0;
        batch = (batch + 1) % Batches.COUNT;
      }
      key[0] = batches.keys(batch)[place];
      table.pull(key, pulled);
    }

    @Override
    public void check() {
      model.check(new int[] {batches.rows(batch)[place]}, pulled, 0);
    }
  }
}
