package io.ps4j.table.internal;

import static io.ps4j.table.internal.KeyIndex.ABSENT;

import io.ps4j.table.Admission;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.internal.RowBlock.Plane;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** All that a {@link SparseStore} holds, and the work on it as a whole. Not thread-safe. */
public final class SparseContents {
  final RowFormat format;
  final Rows rows;
  final @Nullable Sightings sightings;

  /** The rows, then the sightings if the table counts them. */
  final List<Rows> planes;

  private final @Nullable CtrFormat ctr;

  /** The planes and the embeddings. */
  private final List<Rows> all;

  private long evictions;

  public SparseContents(SparseSpec spec, MemoryBudget budget) {
    format = RowFormat.of(spec, budget);
    ctr = format instanceof CtrFormat clicks ? clicks : null;
    rows = new Rows(format.storedFloats(), spec.keepAges(), budget, budget.rows());
    sightings = spec.admission().equals(Admission.always()) ? null : new Sightings(spec, budget);
    planes = sightings == null ? List.of(rows) : List.of(rows, sightings.rows);
    all = ctr == null ? planes : List.of(rows, ctr.embeddings);
    if (ctr != null) {
      rows.setDependents(ctr.embeddings);
    }
  }

  /** The CTR rows that have their embedding. */
  public long embeddings() {
    return ctr == null ? 0 : ctr.embeddings.size();
  }

  /** The keys that have been seen and not admitted. */
  public long awaitingAdmission() {
    return sightings == null ? 0 : sightings.rows.size();
  }

  /** The rows that have been evicted since the last call. */
  public long takeEvictions() {
    long count = evictions;
    evictions = 0;
    return count;
  }

  /** What it would charge to the budget with these counts. */
  public long bytesFor(long rowCount, long embeddingCount, long sightingCount) {
    return rows.pages.bytesFor(rowCount)
        + (ctr == null ? 0 : ctr.embeddings.pages.bytesFor(embeddingCount))
        + (sightings == null ? 0 : sightings.rows.pages.bytesFor(sightingCount));
  }

  public boolean has(Plane plane) {
    return plane == Plane.ROWS || sightings != null;
  }

  public boolean hasAges(Plane plane) {
    return rowsOf(plane).pages.hasAges();
  }

  /** The floats of a row in a checkpoint. */
  public int savedFloats(Plane plane, boolean extended) {
    return rowsOf(plane).floats + (extended && ctr != null ? ctr.embeddings.floats : 0);
  }

  /** Prepares for this many rows, or for about as many if that is not certain. */
  public void expect(int rowCount, boolean isCertain) {
    rows.expect(rowCount, isCertain);
  }

  /** Adds or replaces rows [from, to) of a checkpoint's block. False if memory is lacking. */
  public boolean restore(RowBlock block, int from, int to, boolean overdraw) {
    Rows plane = rowsOf(block.plane);
    for (int i = from; i < to; i++) {
      i = ctr == null ? plane.append(block, i, to) : i;
      if (i < to && !restoreOne(block, i, overdraw)) {
        return false;
      }
    }
    return true;
  }

  /** Does nothing if the key is not there. */
  public void remove(Plane plane, long key) {
    if (plane == Plane.ROWS) {
      int row = rows.find(key);
      if (row != ABSENT) {
        removeRow(key, row);
      }
    } else if (sightings != null) {
      sightings.forget(key);
    }
  }

  /**
   * Paddle's shrink. CTR rows decay, and go by their own thresholds. Other rows, and counts of
   * sightings, go if this is at least the {@code unseenShrinks}th shrink since they were last used.
   */
  public List<Sweep> shrink(int unseenShrinks, LongAdder removed) {
    Rows.Visitor remover =
        (key, row) -> {
          removeRow(key, row);
          removed.increment();
        };
    if (ctr != null) {
      CtrFormat clicks = ctr;
      return List.of(
          rows.sweep(
              (key, row) -> {
                rows.willChange(key, row);
                if (!clicks.shrink(rows.pages.page(row), rows.pages.offset(row))) {
                  remover.visit(key, row);
                }
              }));
    }
    return planes.stream()
        .filter(plane -> plane.pages.hasAges())
        .map(plane -> ageing(plane, unseenShrinks, plane == rows ? remover : plane::remove))
        .toList();
  }

  /** Adds a day to the time for which each CTR row has gone unseen. */
  public List<Sweep> passingOfDay() {
    if (ctr == null) {
      return List.of();
    }
    CtrFormat clicks = ctr;
    return List.of(
        rows.sweep(
            (key, row) -> {
              rows.willChange(key, row);
              clicks.passDay(rows.pages.page(row), rows.pages.offset(row));
            }));
  }

  /** Gives the memory of removed rows back to the budget, where that is worth the work. */
  public List<Sweep> compaction() {
    return all.stream().filter(Rows::wantsCompaction).map(Rows::compaction).toList();
  }

  /** What a plane has charged to the budget, with any embeddings. */
  public long bytes(Plane plane) {
    return rowsOf(plane).heldBytes();
  }

  /** Evicts the coldest eighth or so of a plane that has ages, and gives its memory back. */
  public Sweep yielding(Plane plane) {
    Rows source = rowsOf(plane);
    return source.yielding(source == rows ? this::evictRow : source::remove);
  }

  List<Sweep> removalOfOlder(long age) {
    List<Sweep> sweeps = new ArrayList<>();
    for (Rows plane : planes) {
      Rows.Visitor remover = plane == rows ? this::removeRow : plane::remove;
      sweeps.add(
          plane.sweep(
              (key, row) -> {
                if (plane.pages.age(row) < age) {
                  remover.visit(key, row);
                }
              }));
    }
    return sweeps;
  }

  boolean hasCtrRows() {
    return ctr != null;
  }

  /** Adds a row of the block's plane to it, as {@link #restore} takes it. The block has room. */
  void copyRow(int row, RowBlock block) {
    Rows plane = rowsOf(block.plane);
    float[] page = plane.pages.page(row);
    int at = plane.pages.offset(row);
    long key = RowPages.keyBefore(page, at);
    int width = plane.floats;
    if (ctr == null) {
      Floats.copy(page, at, block.floats, block.floatCount(), width);
    } else {
      width = ctr.save(key, page, at, block.floats, block.floatCount());
    }
    long age = plane.pages.hasAges() ? plane.pages.age(row) : 0;
    block.add(key, age, width > plane.floats ? RowBlock.EXTENDED : 0, width);
  }

  void removeRow(long key, int row) {
    rows.remove(key, row); // first, so that a capture still finds the embedding
    if (ctr != null) {
      ctr.removeEmbedding(key);
    }
  }

  void evictRow(long key, int row) {
    evictions++;
    removeRow(key, row);
  }

  List<Capture> capture(Capture.Kind kind, Capture.Sink sink) {
    if (kind == Capture.Kind.FULL) {
      sink.expect(rows.size());
    }
    List<Capture> captures = new ArrayList<>();
    for (Rows source : planes) {
      Plane plane = source == rows ? Plane.ROWS : Plane.SIGHTINGS;
      RowCapture.Copier copier = ctr == null ? null : ctrCopier(ctr, kind);
      captures.add(new RowCapture(source, plane, kind, savedFloats(plane, true), copier, sink));
    }
    return captures;
  }

  long bytes() {
    return rows.heldBytes() + (sightings == null ? 0 : sightings.rows.heldBytes());
  }

  void release() {
    all.forEach(Rows::release);
  }

  private boolean restoreOne(RowBlock block, int i, boolean overdraw) {
    Rows plane = rowsOf(block.plane);
    long key = block.keys[i];
    int row = plane.find(key);
    if (row == ABSENT) {
      row = plane.add(key, Claim.ofLoad(overdraw));
      if (row == ABSENT) {
        return false;
      }
    } else {
      plane.willChange(key, row);
    }
    if (plane.pages.hasAges()) {
      plane.pages.setAge(row, block.ages[i]);
    }
    float[] page = plane.pages.page(row);
    int at = plane.pages.offset(row);
    if (ctr != null) {
      boolean extended = block.starts[i + 1] - block.starts[i] > plane.floats;
      return ctr.restore(
          key, page, at, block.floats, block.starts[i], extended, Claim.ofLoad(overdraw));
    }
    System.arraycopy(block.floats, block.starts[i], page, at, plane.floats);
    return true;
  }

  private Rows rowsOf(Plane plane) {
    return planes.get(plane == Plane.ROWS ? 0 : 1);
  }

  private RowCapture.Copier ctrCopier(CtrFormat clicks, Capture.Kind kind) {
    return (key, row, into, to) -> {
      float[] page = rows.pages.page(row);
      int at = rows.pages.offset(row);
      if (!kind.isServing()) {
        return clicks.save(key, page, at, into, to);
      }
      int floats = clicks.saveForServing(key, page, at, kind.isDelta(), into, to);
      if (floats > 0) {
        rows.markChanged(row);
      }
      return floats;
    };
  }

  private static Sweep ageing(Rows plane, int unseenShrinks, Rows.Visitor remover) {
    return plane.sweep(
        (key, row) -> {
          long age = Ages.afterShrink(plane.pages.age(row));
          if (Ages.shrinks(age) >= unseenShrinks) {
            remover.visit(key, row);
          } else {
            plane.willChange(key, row);
            plane.pages.setAge(row, age);
          }
        });
  }
}
