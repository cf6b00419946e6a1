package io.ps4j.table.internal;

import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;

/**
 * What has changed in a store since its copies were last told. They get results and not calls, so
 * they make none of its decisions again, and repeat only its {@link Steps}. The shard's lock guards
 * it.
 */
public abstract sealed class Journal permits SparseJournal, DenseJournal {
  /** Where a journal is written. */
  public interface Room {
    /** A little-endian buffer that takes this many more bytes, and replaces any earlier one. */
    ByteBuffer take(long bytes);
  }

  /** Whoever writes the journal, and then restarts it. */
  public interface Keeper {
    /** It is no longer empty. */
    void onFirstEntry();

    /** Writes the journal if it has entries, and then this record for the same store. */
    void writeNow(Consumer<Room> record);
  }

  /** A record's first byte: entries, entries that follow a clear, or {@link Steps}. */
  static final byte ENTRIES = 0;

  static final byte CLEARED = 1;
  static final byte STEPS = 2;

  /** One step of a retelling notes about this many floats. */
  static final int RETOLD_FLOATS = 1 << 16;

  /** Scratch space for the record that this thread replays. */
  static final ThreadLocal<RowBatch> REPLAYED = ThreadLocal.withInitial(RowBatch::new);

  final Keeper keeper;
  private final Store store;
  private final Set<String> changedSources = new HashSet<>();
  private boolean hasEntries;
  private boolean wasCleared;

  Journal(Store store, Keeper keeper) {
    this.store = store;
    this.keeper = keeper;
  }

  /** Writes what {@link Store#replay} reads. */
  public final void write(Room room) {
    room.take(1 + Float.BYTES).put(wasCleared ? CLEARED : ENTRIES).putFloat(store.learningRate());
    store.sources().write(changedSources, room);
    writeEntries(room);
  }

  /** Call once what was written is safely on its way. */
  public final void restart() {
    hasEntries = false;
    wasCleared = false;
    changedSources.clear();
    forgetEntries();
  }

  /** Each step notes some of the contents as changed, so that an empty copy gets them all. */
  public final Sweep retelling() {
    Sweep sources =
        () -> {
          store.sources().names().forEach(this::noteSource);
          return false;
        };
    return sources.then(retellingOfContents());
  }

  abstract Sweep retellingOfContents();

  /** The same for copies that hold something else, which they are first told to forget. */
  public final Sweep retellingAfresh() {
    noteClear();
    return retelling();
  }

  final void touch() {
    if (!hasEntries) {
      keeper.onFirstEntry();
      hasEntries = true;
    }
  }

  final void noteSource(String source) {
    touch();
    changedSources.add(source);
  }

  final void noteClear() {
    touch();
    wasCleared = true;
    forgetEntries();
  }

  abstract void writeEntries(Room room);

  abstract void forgetEntries();

  /** Reads a count of things that follow, and refuses one that the bytes cannot hold. */
  static int countIn(ByteBuffer in, int bytesEach) {
    int count = in.getInt();
    if (count < 0 || count > in.remaining() / bytesEach) {
      throw new IllegalArgumentException("a record is longer than its journal");
    }
    return count;
  }

  static void putLongs(ByteBuffer into, long[] values, int count) {
    into.asLongBuffer().put(values, 0, count);
    into.position(into.position() + count * Long.BYTES);
  }

  static void putFloats(ByteBuffer into, float[] values, int count) {
    into.asFloatBuffer().put(values, 0, count);
    into.position(into.position() + count * Float.BYTES);
  }

  static void getLongs(ByteBuffer from, long[] into, int count) {
    from.asLongBuffer().get(into, 0, count);
    from.position(from.position() + count * Long.BYTES);
  }

  static void getFloats(ByteBuffer from, float[] into, int count) {
    from.asFloatBuffer().get(into, 0, count);
    from.position(from.position() + count * Float.BYTES);
  }

  static long digest(long seed, float[] values, int from, int to) {
    long hash = Hashing.mix(seed);
    for (int i = from; i < to; i++) {
      hash = (hash + Float.floatToRawIntBits(values[i])) * Hashing.GOLDEN_GAMMA;
      hash ^= hash >>> 32;
    }
    return Hashing.mix(hash);
  }
}
