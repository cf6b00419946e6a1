package io.ps4j.table.internal;

import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One shard's part of a table. Not thread-safe: the shard's lock guards it. */
public abstract sealed class Store permits SparseStore, DenseStore {
  private final Sources sources;
  private float learningRate;

  Store(TableSpec spec, MemoryBudget budget) {
    sources = new Sources(this, budget);
    learningRate = specRate(spec);
  }

  /** The rate, if the table can have it. Otherwise throws {@link IllegalArgumentException}. */
  public static float checkLearningRate(TableSpec spec, float rate) {
    if (spec instanceof SparseSpec sparse && sparse.ctr().isPresent()) {
      var rule = sparse.ctr().get().weightRule().withLearningRate(rate);
      return Objects.requireNonNull(rule.settings().get("rate"));
    }
    return spec.optimizer().withLearningRate(rate).learningRate();
  }

  static float specRate(TableSpec spec) {
    if (spec instanceof SparseSpec sparse && sparse.ctr().isPresent()) {
      return Objects.requireNonNull(sparse.ctr().get().weightRule().settings().get("rate"));
    }
    return spec.optimizer().learningRate();
  }

  public final Sources sources() {
    return sources;
  }

  public final float learningRate() {
    return learningRate;
  }

  public final void setLearningRate(float rate) {
    if (rate != learningRate) {
      applyLearningRate(rate);
      learningRate = rate;
      Journal journal = journal();
      if (journal != null) {
        journal.touch();
      }
    }
  }

  abstract void applyLearningRate(float rate);

  /** Forgets weights, optimizer state, sources and the last checkpoint. The learning rate stays. */
  public final void clear() {
    sources.release(any -> true);
    clearContents();
  }

  abstract void clearContents();

  /** Gives its memory back to the budget. Only a capture that is under way may use it after. */
  public abstract void release();

  /** Rows of a sparse table, or elements of a dense one. */
  public abstract long rows();

  /** What it has charged to the budget. */
  public abstract long bytes();

  /** Starts to write the store as it is now. A delta needs {@link #knowsChanges()}. */
  public final List<Capture> capture(Capture.Kind kind, Capture.Sink sink) {
    if (!kind.isServing()) {
      sources.saveTo(sink);
    }
    return captureContents(kind, sink);
  }

  abstract List<Capture> captureContents(Capture.Kind kind, Capture.Sink sink);

  /** Takes the store as it is now for equal to a checkpoint, as a full or delta capture does. */
  public final void markSaved() {
    sources.markSaved();
    markContentsSaved();
  }

  abstract void markContentsSaved();

  /** Whether it can tell what has changed since it was last equal to a checkpoint. */
  public abstract boolean knowsChanges();

  /** Whether it is still equal to that checkpoint. */
  public final boolean isUnchanged() {
    return sources.isUnchanged() && contentsAreUnchanged();
  }

  abstract boolean contentsAreUnchanged();

  /** Starts a new journal. Null keeps none. */
  public abstract void keepJournal(Journal.@Nullable Keeper keeper);

  public abstract @Nullable Journal journal();

  /**
   * Makes the changes that a copy's journal has written, whether the budget has room or not. False
   * if it has had to pass over gradients for which it has no row.
   */
  public final boolean replay(ByteBuffer written) {
    byte kind = written.get();
    if (kind == Journal.STEPS) {
      return replaySteps(written);
    }
    if (kind == Journal.CLEARED) {
      clear();
    }
    setLearningRate(written.getFloat());
    sources.replay(written);
    replayEntries(written);
    return true;
  }

  abstract void replayEntries(ByteBuffer written);

  boolean replaySteps(ByteBuffer written) {
    throw new IllegalArgumentException("only a sparse table takes steps");
  }

  /** A hash of every bit that its copies share. */
  public final long digest() {
    return Hashing.mix(
        digestOfContents() + sources.digest() + Float.floatToRawIntBits(learningRate));
  }

  abstract long digestOfContents();
}
