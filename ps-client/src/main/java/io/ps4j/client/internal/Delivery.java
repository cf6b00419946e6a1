package io.ps4j.client.internal;

import io.ps4j.proto.v1.Holder;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** What a dispatch has brought, and what its combine needs to know of it. */
public final class Delivery {
  /** A worker that attended, and where its rows lie among those that came. */
  record Source(Holder holder, long ticket, int firstRow, int count) {}

  final AllToAll owner;
  final Targets destinations;
  final Mailboxes.Mailbox results;
  final List<Source> sources;

  /** Set while a combine runs, and for good once one has succeeded. */
  final AtomicBoolean combined = new AtomicBoolean();

  private final int dim;
  private final float[] rows;
  private final int[] sourceRows;
  private final int[] sourceRanks;

  /** With room for the sources' rows, which the dispatch fills in. */
  Delivery(
      AllToAll owner,
      Targets destinations,
      Mailboxes.Mailbox results,
      List<Source> sources,
      int dim) {
    this.owner = owner;
    this.destinations = destinations;
    this.results = results;
    this.sources = sources;
    this.dim = dim;
    rows = new float[Targets.floatsIn(sources.stream().mapToLong(Source::count).sum(), dim)];
    sourceRows = new int[rows.length / dim];
    sourceRanks = new int[sourceRows.length];
    for (Source source : sources) {
      Arrays.fill(
          sourceRanks, source.firstRow, source.firstRow + source.count, source.holder.getRank());
    }
  }

  void fill(Source source, Parcel parcel) {
    parcel.copyRows(rows, source.firstRow);
    parcel.copySourceRows(sourceRows, source.firstRow);
  }

  void fillOwn(Source self, float[] dispatched) {
    int[] picks = destinations.rowsFor(self.holder.getRank());
    System.arraycopy(picks, 0, sourceRows, self.firstRow, picks.length);
    for (int i = 0; i < picks.length; i++) {
      System.arraycopy(dispatched, picks[i] * dim, rows, (self.firstRow + i) * dim, dim);
    }
  }

  public int count() {
    return sourceRows.length;
  }

  public int dim() {
    return dim;
  }

  public float[] rows() {
    return rows;
  }

  public int sourceRank(int row) {
    return sourceRanks[row];
  }

  public int sourceRow(int row) {
    return sourceRows[row];
  }
}
