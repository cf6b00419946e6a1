package io.ps4j.client.internal;

import io.ps4j.client.PsException;
import io.ps4j.client.PsReplacedException;
import io.ps4j.client.PsTableLostException;
import io.ps4j.table.Admission;
import io.ps4j.table.SparseSpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Paddle's geo mode: this worker trains local copies, and exchanges deltas every few steps. */
final class GeoStrategy extends Strategy {
  /** A server that misses the release forgets the worker by itself, so close waits only briefly. */
  private static final long RELEASE_MILLIS = 1000;

  private final ModeSettings.Geo settings;
  private final Map<Long, GeoTable> tables = new ConcurrentHashMap<>();

  /** Each async read takes a thread, so they are bounded as calls in flight are. */
  private final Semaphore readers;

  private final Object stepping = new Object();
  private volatile boolean closing;

  GeoStrategy(Cluster cluster, Membership membership, ModeSettings.Geo settings) {
    super(cluster, membership);
    this.settings = settings;
    readers = new Semaphore(cluster.settings().maxCallsInFlight());
  }

  @Override
  boolean takesNamedPushes() {
    return false;
  }

  @Override
  public void opened(TableRef table) {
    if (table.spec() instanceof SparseSpec spec
        && (spec.ctr().isPresent() || !spec.admission().equals(Admission.always()))) {
      throw table.misuse(
          "CTR rows and admission need the servers to see every push and pull, which they do not"
              + " in geo mode; open it in another mode");
    }
  }

  @Override
  public void pull(TableRef table, long[] keys, int count, float[] into) {
    sparse(table).pull(keys, count, into);
  }

  @Override
  public <T extends @Nullable Object> CompletableFuture<T> pullAsync(
      TableRef table, long[] keys, int count, float[] into, Supplier<T> result) {
    long[] own = Arrays.copyOf(keys, count);
    return startReading(
        () -> {
          pull(table, own, count, into);
          return result.get();
        });
  }

  @Override
  public float[] lookup(TableRef table, long[] keys, float[] into) {
    return sparse(table).overlay(keys, super.lookup(table, keys, into));
  }

  @Override
  public CompletableFuture<float[]> lookupAsync(TableRef table, long[] keys, float[] into) {
    long[] own = keys.clone();
    return startReading(() -> lookup(table, own, into));
  }

  @Override
  public void push(TableRef table, long[] keys, int count, float[] gradients) {
    SparseWrite.checkPush(cluster, table, keys, count, gradients);
    train(sparse(table), copy -> copy.push(keys, count, gradients));
  }

  @Override
  public CompletableFuture<Void> pushAsync(
      TableRef table, long[] keys, int count, float[] gradients) {
    return asFuture(() -> push(table, keys, count, gradients));
  }

  @Override
  public void pull(DenseTransfers table, Regions into) {
    table.checkTarget(into);
    dense(table).pull(into);
  }

  @Override
  public CompletableFuture<Void> pullAsync(DenseTransfers table, Regions into) {
    table.checkTarget(into);
    return startReading(
        () -> {
          dense(table).pull(into);
          return Operation.nothing();
        });
  }

  @Override
  public void push(DenseTransfers table, Regions gradients) {
    table.checkValues(gradients);
    train(dense(table), copy -> copy.push(gradients));
  }

  @Override
  public CompletableFuture<Void> pushAsync(DenseTransfers table, Regions gradients) {
    return asFuture(() -> push(table, gradients));
  }

  @Override
  public void beforeChange(@Nullable TableRef changed) {
    Calls.Promise promise = calls.promise(false);
    List<RuntimeException> failures = List.of();
    try {
      failures = forEachTable(changed, GeoTable::settle);
    } finally {
      var kept = failures.stream().filter(Strategy::outlastsChange);
      promise.settle(kept.reduce(Failures::attach).orElse(null));
    }
  }

  @Override
  public void afterChange(@Nullable TableRef changed) {
    tables.values().stream().filter(table -> affects(changed, table.ref)).forEach(GeoTable::expire);
  }

  @Override
  public void sendHeldPushes() {
    if (!closing) {
      CompletableFuture<?> unused =
          calls.startChangingSteps(
              () -> {
                onAllTables(GeoTable::settle);
                return Operation.nothing();
              });
    }
  }

  @Override
  void step() {
    synchronized (stepping) {
      checkNotClosing();
      calls.reportFailures();
      if ((membership.round() + 1) % settings.steps() == 0) {
        onAllTables(GeoTable::exchange);
      }
      countStep();
    }
  }

  @Override
  void finish() {
    synchronized (stepping) {
      closing = true;
      try {
        onAllTables(GeoTable::settle);
      } finally {
        release();
      }
    }
  }

  private void release() {
    try {
      calls.checkUsable();
    } catch (PsReplacedException replaced) {
      return; // the sets are the new process's now
    }
    List<CompletableFuture<?>> releases = new ArrayList<>();
    for (GeoTable table : tables.values()) {
      if (table instanceof GeoSparse sparse) {
        releases.add(sparse.release());
      }
    }
    CompletableFuture.allOf(releases.toArray(CompletableFuture<?>[]::new))
        .handle((any, failure) -> true)
        .completeOnTimeout(false, RELEASE_MILLIS, TimeUnit.MILLISECONDS)
        .join();
  }

  /** Under the copy's lock, so that close either sends the push or makes it fail. */
  private <T extends GeoTable> void train(T copy, Consumer<T> push) {
    synchronized (copy) {
      checkNotClosing();
      push.accept(copy);
    }
  }

  private void checkNotClosing() {
    if (closing) {
      throw new IllegalStateException("the client is closed");
    }
  }

  private CompletableFuture<Void> asFuture(Runnable push) {
    try {
      push.run();
      return CompletableFuture.allOf();
    } catch (PsException unfetched) {
      return failedPush(unfetched);
    }
  }

  @Override
  boolean readsLocally() {
    return true;
  }

  /** A prefetch only fills the local copy, which is where pushes show. */
  @Override
  boolean outdates(long round) {
    return true;
  }

  @Override
  <T extends @Nullable Object> CompletableFuture<T> startReading(Supplier<T> steps) {
    readers.acquireUninterruptibly(); // the calls of those who hold one have deadlines
    try {
      return calls.startReadingSteps(
          () -> {
            try {
              return steps.get();
            } finally {
              readers.release();
            }
          });
    } catch (RuntimeException unstarted) {
      readers.release();
      throw unstarted;
    }
  }

  private void onAllTables(Consumer<GeoTable> action) {
    Failures.throwIfAny(forEachTable(null, action).stream().reduce(Failures::attach));
  }

  /**
   * Returns the failures, so that one table's does not keep the others' updates from the servers.
   * The copy of a lost table is dropped, silently if it was idle.
   */
  private List<RuntimeException> forEachTable(
      @Nullable TableRef chosen, Consumer<GeoTable> action) {
    List<RuntimeException> failures = new ArrayList<>();
    for (GeoTable table : List.copyOf(tables.values())) {
      if (affects(chosen, table.ref)) {
        boolean inUse = table.isInUse();
        try {
          action.accept(table);
        } catch (PsTableLostException lost) {
          tables.remove(table.ref.uid(), table);
          if (inUse) {
            failures.add(lost);
          }
        } catch (RuntimeException failure) {
          failures.add(failure);
        }
      }
    }
    return failures;
  }

  private GeoSparse sparse(TableRef table) {
    return (GeoSparse) copyOf(table, () -> new GeoSparse(cluster, table, settings.mean()));
  }

  private GeoDense dense(DenseTransfers table) {
    return (GeoDense) copyOf(table.ref(), () -> new GeoDense(cluster, table, settings.mean()));
  }

  /** A handle that was opened after a server's restore takes the place of the older ones. */
  private GeoTable copyOf(TableRef table, Supplier<GeoTable> fresh) {
    membership.checkOpen();
    return tables.compute(
        table.uid(),
        (uid, known) ->
            known != null && known.ref.restoredAtMillis() >= table.restoredAtMillis()
                ? known
                : fresh.get());
  }
}
