package io.ps4j.client.internal;

import io.ps4j.table.internal.Kernels;
import io.ps4j.table.internal.Updater;
import java.nio.FloatBuffer;

/** The local copy of a dense table. */
final class GeoDense extends GeoTable {
  private final DenseTransfers table;
  private final DenseCopy transfer;

  /** For each part: its weights with their optimizer state, then their bases. */
  private final Run[] runs;

  private boolean fetched;
  private boolean unsent;
  private boolean pushedSinceExchange;

  GeoDense(Cluster cluster, DenseTransfers table, boolean mean) {
    super(cluster, table.ref(), mean);
    this.table = table;
    transfer = new DenseCopy(ref);
    Updater layout = new Updater(ref.spec().optimizer(), Kernels.best());
    runs = new Run[transfer.parts.length];
    for (int i = 0; i < runs.length; i++) {
      int width = transfer.parts[i].length;
      runs[i] =
          new Run(new float[layout.rowFloats(width) + width], 0, width, layout.rowFloats(width));
      layout.resetState(runs[i].floats(), 0, width);
    }
  }

  synchronized void pull(Regions into) {
    fetchIfNeeded();
    for (int i = 0; i < runs.length; i++) {
      into.fill(DenseCopy.startOf(i), runs[i].width(), FloatBuffer.wrap(runs[i].floats()));
    }
  }

  synchronized void push(Regions gradients) {
    fetchIfNeeded();
    Updater updater = updater();
    transfer.readFrom(gradients);
    for (int i = 0; i < runs.length; i++) {
      updater.step(runs[i].floats(), 0, runs[i].width(), transfer.parts[i], 0);
    }
    unsent = true;
    pushedSinceExchange = true;
  }

  @Override
  synchronized void exchange() {
    boolean inUse = isInUse();
    send(!pushedSinceExchange);
    expire();
    Updater unused = updater(); // it also finds out whether an idle table has been dropped
    if (inUse) {
      fetchIfNeeded();
    }
  }

  @Override
  synchronized void settle() {
    expire();
    send(true);
  }

  @Override
  synchronized void expire() {
    fetched = false;
    forgetRate();
  }

  @Override
  synchronized boolean isInUse() {
    return fetched || unsent;
  }

  private void send(boolean all) {
    pushedSinceExchange = false;
    if (unsent) {
      for (int i = 0; i < runs.length; i++) {
        takeDelta(runs[i], all, transfer.parts[i], 0);
      }
      unsent = leavesSome(all);
      sendDeltas(table.push(transfer.regions()));
    }
  }

  private void fetchIfNeeded() {
    if (!fetched) {
      Updater unused = updater();
      calls.run(table.pull(transfer.regions()));
      for (int i = 0; i < runs.length; i++) {
        rebase(runs[i], transfer.parts[i], 0);
      }
      fetched = true;
    }
  }
}
