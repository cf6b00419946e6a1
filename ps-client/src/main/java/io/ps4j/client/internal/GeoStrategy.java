package io.ps4j.client.internal;

import io.ps4j.client.PsTableLostException;
import io.ps4j.table.SparseSpec;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Paddle's geo mode: this worker trains local copies, and exchanges deltas every few steps. */
final class GeoStrategy extends Strategy {
  private final ModeSettings.Geo settings;
  private final Map<Long, GeoTable> tables = new ConcurrentHashMap<>();

  GeoStrategy(Cluster cluster, Membership membership, ModeSettings.Geo settings) {
    super(cluster, membership);
    this.settings = settings;
  }

  @Override
  public void opened(TableRef table) {
    if (table.spec() instanceof SparseSpec spec) {
      if (spec.ctr().isPresent()) {
        throw table.misuse("CTR rows cannot be trained in geo mode; open it in another mode");
      }
      sparse(table).track();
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
    return calls.startReadingSteps(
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
    return calls.startReadingSteps(() -> lookup(table, own, into));
  }

  @Override
  public void push(TableRef table, long[] keys, int count, float[] gradients) {
    SparseWrite.checkPush(cluster, table, keys, count, gradients);
    sparse(table).push(keys, count, gradients);
  }

  @Override
  public CompletableFuture<Void> pushAsync(
      TableRef table, long[] keys, int count, float[] gradients) {
    push(table, keys, count, gradients);
    return CompletableFuture.allOf();
  }

  @Override
  public void pull(DenseTransfers table, Regions into) {
    table.checkTarget(into);
    dense(table).pull(into);
  }

  @Override
  public CompletableFuture<Void> pullAsync(DenseTransfers table, Regions into) {
    table.checkTarget(into);
    return calls.startReadingSteps(
        () -> {
          dense(table).pull(into);
          return Operation.nothing();
        });
  }

  @Override
  public void push(DenseTransfers table, Regions gradients) {
    table.checkValues(gradients);
    dense(table).push(gradients);
  }

  @Override
  public CompletableFuture<Void> pushAsync(DenseTransfers table, Regions gradients) {
    push(table, gradients);
    return CompletableFuture.allOf();
  }

  @Override
  public void beforeChange(@Nullable TableRef changed) {
    settle(table -> changed == null || table.ref.uid() == changed.uid());
  }

  @Override
  public void sendHeldPushes() {
    settle(any -> true);
  }

  @Override
  void step() {
    synchronized (this) {
      if ((membership.round() + 1) % settings.steps() == 0) {
        forEachTable(GeoTable::exchange);
      }
      countStep();
    }
  }

  private void settle(Predicate<GeoTable> chosen) {
    forEachTable(
        table -> {
          if (chosen.test(table)) {
            table.settle();
          }
        });
  }

  /** One table's failure does not keep the others' updates from the servers. */
  private void forEachTable(Consumer<GeoTable> action) {
    RuntimeException first = null;
    for (GeoTable table : List.copyOf(tables.values())) {
      try {
        action.accept(table);
      } catch (RuntimeException failure) {
        if (failure instanceof PsTableLostException) {
          tables.remove(table.ref.uid());
        }
        first = first == null ? failure : first;
      }
    }
    if (first != null) {
      throw first;
    }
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
